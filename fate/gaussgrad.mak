# SPDX-License-Identifier: LGPL-2.1-or-later
gaussgrad_scene = testsrc2=s=48x32:r=1:d=$(1)

$(call cf_fate_pair,gaussgrad,magnitude,gain=4,nv12,$(call gaussgrad_scene,1))
$(call cf_fate_pair,gaussgrad,direction,output=direction:sigma=2:gain=12,gray,$(call gaussgrad_scene,1),rgb24)
$(call cf_fate_pair,gaussgrad,wide-10bit,sigma=8:gain=40,yuv420p10le,$(call gaussgrad_scene,1))
$(call cf_fate_pair,gaussgrad,ibis-volume,kernel=ibis:dims=3:spacing=0.7:gain=2,gray,$(call gaussgrad_scene,6))

fate-filter-gaussgrad-wide-10bit fate-filter-gaussgrad_cuda-wide-10bit: CMP_UNIT = 2

# Floats are compared in units of 2^-24, so this allows a difference of 1/256.
$(call cf_fate_pair,gaussgrad,field,output=field:dims=3:threshold=50,gray,testsrc2=s=24x16:r=1:d=3,gbrapf32le)
fate-filter-gaussgrad-field fate-filter-gaussgrad_cuda-field: CMP_UNIT = f32
fate-filter-gaussgrad-field fate-filter-gaussgrad_cuda-field: FUZZ = 65536
