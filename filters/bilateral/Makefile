$(eval $(call cf_family,bilateral,BILATERAL))
