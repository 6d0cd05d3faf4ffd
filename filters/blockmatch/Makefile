$(eval $(call cf_family,blockmatch,BLOCKMATCH))
