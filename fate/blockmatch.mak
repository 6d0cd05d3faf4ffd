# SPDX-License-Identifier: LGPL-2.1-or-later
# Two frames of fixed noise, the second moved by (-$(1), -1). Noise leaves no near ties, which
# rounding could break either way.
blockmatch_scene = testsrc2=s=64x48:r=1:d=2,format=yuv420p,noise=c0s=60:c0f=u,crop=48:32:n*$(1):n:exact=1

CF_FATE_NEEDS += NOISE_FILTER CROP_FILTER

$(call cf_fate_pair,blockmatch,color,block=7:radius=3,yuv420p,$(call blockmatch_scene,2))
$(call cf_fate_pair,blockmatch,sizes-10bit,block=9:min_block=5:radius=3:subpixel=none,yuv420p10le,$(call blockmatch_scene,2))
$(call cf_fate_pair,blockmatch,levels-step,block=7:radius=3:levels=2:step=2:subpixel=gaussian,rgb24,$(call blockmatch_scene,4))
$(call cf_fate_pair,blockmatch,clean,block=7:radius=3:clean=1:subpixel=none,nv12,$(call blockmatch_scene,2))
$(call cf_fate_pair,blockmatch,passes,block=7:radius=3:step=4:passes=2:outliers=3,rgb24,$(call blockmatch_scene,2))

fate-filter-blockmatch-sizes-10bit fate-filter-blockmatch_cuda-sizes-10bit: CMP_UNIT = 2
