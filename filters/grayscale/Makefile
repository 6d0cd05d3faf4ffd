$(eval $(call cf_family,grayscale,GRAYSCALE))
