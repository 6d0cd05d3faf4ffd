# SPDX-License-Identifier: LGPL-2.1-or-later
stabilize_scene = testsrc2=s=80x64:r=25:d=0.16,noise=alls=40:allf=u:all_seed=1,crop=64:48:8+6*sin(2*n):8+4*cos(3*n)

$(call cf_fate_pair,stabilize,smooth,delay=2:crop=0.2,nv12,$(stabilize_scene))
$(call cf_fate_pair,stabilize,lock,mode=lock:crop=0.3,gray,$(stabilize_scene))
