$(eval $(call cf_family,gaussgrad,GAUSSGRAD))
