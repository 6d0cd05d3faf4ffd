# SPDX-License-Identifier: LGPL-2.1-or-later
# The test pattern at transmission 1/2, for $(2) frames. The arithmetic is exact.
dehaze_scene = testsrc2=s=$(1):r=1:d=$(2),format=yuv420p,lutyuv=y=val/2+108:u=val/2+66:v=val/2+63
# At 1/4. So small a drawing needs that much to be taken for hazy.
dehaze_fog = testsrc2=s=$(1):r=1:d=$(2),format=yuv420p,lutyuv=y=val/4+154:u=val/4+98:v=val/4+95

$(call cf_fate_pair,dehaze,auto,mode=auto,nv12,$(call dehaze_fog,64x48,2))
$(call cf_fate_pair,dehaze,auto-10bit,mode=auto,yuv420p10le,$(call dehaze_fog,64x48,1))
# Wide enough for the estimates to run on a shrunk copy.
$(call cf_fate_pair,dehaze,auto-wide,adapt=0,yuv420p,$(call dehaze_scene,330x18,1))
$(call cf_fate_pair,dehaze,add-haze,strength=-0.5:airlight=0xE3E4E9,nv12,$(call dehaze_scene,64x48,1))
# In RGB the dark channel is whole numbers, so that rounding cannot pick another airlight.
$(call cf_fate_pair,dehaze,classic,mode=classic:patch=5:radius=6,rgb24,$(call dehaze_scene,64x48,1))

fate-filter-dehaze-auto-10bit fate-filter-dehaze_cuda-auto-10bit: CMP_UNIT = 2
