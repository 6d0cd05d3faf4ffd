# SPDX-License-Identifier: LGPL-2.1-or-later
# Four frames of fixed noise. The window's left edge is at 12, 6, 6 and 12.
stabilize_scene = testsrc2=s=80x64:r=25:d=0.16,noise=alls=40:allf=u:all_seed=1,crop=64:48:3*n*n-9*n+12:4+2*n

CF_FATE_NEEDS += NOISE_FILTER CROP_FILTER

$(call cf_fate_pair,stabilize,smooth,delay=2:crop=0.2,nv12,$(stabilize_scene))
$(call cf_fate_pair,stabilize,lock,mode=lock:crop=0.3,gray,$(stabilize_scene))
