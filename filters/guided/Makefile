$(eval $(call cf_family,guided,GUIDED))
