$(eval $(call cf_family,dehaze,DEHAZE))
