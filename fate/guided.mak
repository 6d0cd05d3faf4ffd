# SPDX-License-Identifier: LGPL-2.1-or-later
guided_source = testsrc2=s=72x40:r=1:d=1

$(call cf_fate_cuda,guided,nv12,radius=4:planes=7,nv12,$(guided_source))
$(call cf_fate_cuda,guided,12bit,radius=30:eps=0.05,gray12le,$(guided_source))
$(call cf_fate_cuda,guided,fast,radius=8:mode=fast:planes=7,yuv420p,$(guided_source))

fate-filter-guided_cuda-12bit: CMP_UNIT = 2
