# SPDX-License-Identifier: LGPL-2.1-or-later
bilateral_source = testsrc2=s=72x40:r=1:d=1

$(call cf_fate_cuda,bilateral,nv12,sigmaS=3:sigmaR=60:window_size=9,nv12,$(bilateral_source))
$(call cf_fate_cuda,bilateral,10bit,sigmaS=2:sigmaR=90:window_size=7,yuv422p10le,$(bilateral_source))
$(call cf_fate_cuda,bilateral,wide,sigmaS=12:sigmaR=120:window_size=41,rgb24,$(bilateral_source))

fate-filter-bilateral_cuda-10bit: CMP_UNIT = 2
