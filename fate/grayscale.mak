# SPDX-License-Identifier: LGPL-2.1-or-later
grayscale_scene = testsrc2=s=48x32:r=1:d=1

$(call cf_fate_pair,grayscale,video,matrix=auto,nv12,$(grayscale_scene))
$(call cf_fate_pair,grayscale,rgb,format=gray,rgb24,$(grayscale_scene),gray)
$(call cf_fate_pair,grayscale,bt709-10bit,format=yuv420p10le:matrix=bt709,bgra,$(grayscale_scene),yuv420p10le)
$(call cf_fate_pair,grayscale,range,format=rgba:in_min=9000:in_max=50000,gray16le,$(grayscale_scene),rgba)

fate-filter-grayscale-bt709-10bit fate-filter-grayscale_cuda-bt709-10bit: CMP_UNIT = 2
