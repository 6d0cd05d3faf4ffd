# SPDX-License-Identifier: LGPL-2.1-or-later
# Included by FFmpeg's tests/Makefile. Each NAME.mak in this folder holds a filter family's tests.
#
# The filters use float, whose last bit varies with the compiler and the processor. So a reference
# is raw video, not a checksum, and every sample must be within FUZZ of it.

CF_FATE_DIR := $(SRC_PATH)/libavfilter/clearframe/fate

# Each of these makes fate-filter-FILTER-CASE, which is checked against ref/FAMILY-CASE.raw:
#   $(call cf_fate_cpu,FAMILY,CASE,OPTIONS,FORMAT,SOURCE)     FILTER is FAMILY
#   $(call cf_fate_cuda,…)                                    FILTER is FAMILY_cuda, under fate-hw
#   $(call cf_fate_pair,…)                                    both
# FORMAT is that of the input, and of the output unless a sixth argument names another. SOURCE is a
# graph of the filters in CF_FATE_NEEDS.
# Set CMP_UNIT = 2 for deep formats. These are compared as signed, so they must leave bit 15 clear.
cf_fate_cpu  = $(eval $(call cf_fate_test,$(1),$(1),$(2),CPU,\
    -lavfi $(call cf_fate_input,$(5),$(4))$(CF_COMMA)$(1)=$(3)))
cf_fate_cuda = $(eval $(call cf_fate_test,$(1),$(1)_cuda,$(2),CUDA,\
    -init_hw_device cuda=gpu:0$(CF_COMMA)native_formats=1 -filter_hw_device gpu \
    -lavfi $(call cf_fate_input,$(5),$(4))$(CF_COMMA)$(call cf_fate_on_gpu,$(1)_cuda=$(3),$(or $(6),$(4)))))
cf_fate_pair = $(cf_fate_cpu)$(cf_fate_cuda)

CF_FATE_NEEDS := TESTSRC2_FILTER LUTYUV_FILTER SCALE_FILTER FORMAT_FILTER \
                 RAWVIDEO_ENCODER RAWVIDEO_MUXER PIPE_PROTOCOL
CF_FATE_NEEDS_CUDA := HWUPLOAD_FILTER HWDOWNLOAD_FILTER
CF_COMMA := ,

cf_fate_input  = $(1),scale=flags=bitexact+accurate_rnd,format=$(2)
cf_fate_on_gpu = hwupload,$(1),hwdownload,format=$(2)
cf_fate_enabled = $(call ALLYES,$(shell echo $(1) | tr a-z A-Z)_FILTER $(CF_FATE_NEEDS) $(2))

# FAMILY, FILTER, CASE, CPU or CUDA, ffmpeg's arguments.
define cf_fate_test
ifeq ($(call cf_fate_enabled,$(2),$(CF_FATE_NEEDS_$(4))),yes)
CF_FATE_$(4) += fate-filter-$(2)-$(3)
fate-filter-$(2): fate-filter-$(2)-$(3)
fate-filter-$(2)-$(3): CMD = ffmpeg $(strip $(5)) -f rawvideo pipe:1
fate-filter-$(2)-$(3): REF = $(CF_FATE_DIR)/ref/$(1)-$(3).raw
fate-filter-$(2)-$(3): CMP = oneoff
fate-filter-$(2)-$(3): CMP_UNIT = 1
fate-filter-$(2)-$(3): FUZZ = 1
endif
endef

include $(wildcard $(CF_FATE_DIR)/*.mak)

FATE_FFMPEG += $(CF_FATE_CPU)
FATE_HW-$(CONFIG_FFMPEG) += $(CF_FATE_CUDA)
$(CF_FATE_CUDA): ffmpeg$(PROGSSUF)$(EXESUF)

fate-clearframe: $(CF_FATE_CPU)
fate-clearframe-hw: $(CF_FATE_CUDA)
