# SPDX-License-Identifier: LGPL-2.1-or-later
$(eval $(call cf_family,denoise,DENOISE,tracker))
