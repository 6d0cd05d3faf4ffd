# SPDX-License-Identifier: LGPL-2.1-or-later
denoise_scene = testsrc2=s=64x48:r=25:d=0.12,noise=alls=20:allf=t+u:all_seed=1

CF_FATE_NEEDS += NOISE_FILTER

$(call cf_fate_pair,denoise,auto,temporal=4,nv12,$(denoise_scene))
$(call cf_fate_pair,denoise,given-10bit,sigma=6:chroma=2:temporal=1,yuv420p10le,$(denoise_scene))

fate-filter-denoise-given-10bit fate-filter-denoise_cuda-given-10bit: CMP_UNIT = 2
