# SPDX-License-Identifier: LGPL-2.1-or-later
# Included by FFmpeg's libavfilter/Makefile, with filters/ and cuda/ in libavfilter/clearframe/.

CF_DIR := libavfilter/clearframe
CF_SRC := $(SRC_PATH)/$(CF_DIR)

# Objects, relative to libavfilter/, for the sources that match the patterns in $(1).
cf_objects = $(patsubst $(CF_SRC)/%,clearframe/%.o,$(basename \
                 $(wildcard $(foreach type,c cpp,$(1:%=$(CF_SRC)/filters/%.$(type))))))
cf_objects_but = $(filter-out $(call cf_objects,$(1:%=%/$(2)*)),$(call cf_objects,$(1:%=%/*)))
# FFmpeg names embedded PTX after its file, so cuda/FAMILY/STEM.cu becomes cf_FAMILY_STEM.ptx.
cf_kernels = $(foreach family,$(1),\
    $(patsubst $(CF_SRC)/cuda/$(family)/%.cu,clearframe/cuda/$(family)/cf_$(family)_%.ptx.o,\
               $(wildcard $(CF_SRC)/cuda/$(family)/*.cu)))

# FAMILY, and the families whose algorithms it uses; their filters stay out.
cf_side = $(call cf_objects_but,$(1) avfilter,$(3)) framesync.o \
          $(filter-out $(call cf_objects,$(2:%=%/vf_*)),$(call cf_objects_but,$(2),$(3)))
# With no cpu*.cpp, a filter called FAMILY is FFmpeg's own.
cf_cpu  = $(if $(call cf_objects,$(1)/cpu*),$(call cf_side,$(1),$(2),cuda) $(call cf_objects,cpu/*))
cf_cuda = $(call cf_side,$(1),$(2),cpu) $(call cf_objects,gpu/*) $(call cf_kernels,$(1) $(2) common)

# For each family's Makefile: its name, that in capitals, and the families that it uses.
define cf_family
CF_OBJS-$(CONFIG_$(2)_FILTER)      += $(call cf_cpu,$(1),$(3))
CF_OBJS-$(CONFIG_$(2)_CUDA_FILTER) += $(call cf_cuda,$(1),$(3))
endef

CF_OBJS-yes :=
include $(wildcard $(CF_SRC)/filters/*/Makefile)
OBJS += $(CF_OBJS-yes)

CF_BUILT := $(sort $(addprefix libavfilter/,$(filter clearframe/%,$(CF_OBJS-yes))))
CF_HOST  := $(filter-out %.ptx.o,$(CF_BUILT))
CF_PTX   := $(patsubst %.o,%,$(filter %.ptx.o,$(CF_BUILT)))

# Host code. With no exceptions, RTTI or guarded statics, libavfilter needs no libstdc++.
# -isystem keeps -Wextra out of the C headers, and -MD still tracks them. The loops need -O3 to
# be vectorised, but under a sanitizer -O1 compiles three times as fast. A function that might be
# interposed is not inlined, and so misses the AVX2 of its caller.
$(CF_HOST): CXXFLAGS := $(filter-out -Wno-pointer-sign %missing-prototypes,$(CXXFLAGS)) \
    -I$(SRC_LINK)/$(CF_DIR) -isystem $(SRC_LINK) \
    $(patsubst -I%,-isystem %,$(filter -I%,$(CFLAGS))) \
    $(if $(filter -fsanitize=%,$(CXXFLAGS)),$(or $(filter -Og,$(CXXFLAGS)),-O1),-O3 -ftree-vectorize) \
    -std=c++20 -fno-exceptions -fno-threadsafe-statics -Wall -Wextra \
    @$(SRC_LINK)/$(CF_DIR)/filters/compiler.args
$(CF_HOST): CXX_DEPFLAGS = -MD -MF $(@:.o=.d) -MT $@
$(CF_HOST): $(CF_SRC)/filters/Makefile $(CF_SRC)/filters/compiler.args
# An object that was copied has no list of its headers.
$(filter-out $(patsubst %.d,%.o,$(wildcard $(CF_HOST:.o=.d))),$(CF_HOST)): \
    $(wildcard $(CF_SRC)/filters/*/*.h $(CF_SRC)/filters/*/math/*.h)

# Device code. These flags replace FFmpeg's, which say C++11 and bring in its compat header.
cf_compute = $(or $(strip $(foreach n,$(2),$(if $(filter %_sm$(n).ptx,$@),$(n)))),$(1))
ifdef CONFIG_CUDA_NVCC
CF_NVCCFLAGS = -ptx -arch=compute_$(call cf_compute,75,80)
else
CF_NVCCFLAGS = @$(SRC_LINK)/$(CF_DIR)/cuda/clang.args \
    --cuda-gpu-arch=sm_$(call cf_compute,60,61 75 80) \
    $(if $(call cf_compute,,75 80),-Xclang -target-feature -Xclang +ptx70)
endif

cf_family_of = $(notdir $(patsubst %/,%,$(dir $(1))))
cf_source_of = $(CF_SRC)/cuda/$(2)/$(patsubst cf_$(2)_%.ptx,%.cu,$(notdir $(1)))

# config.h changes with the choice of compiler, and of compression.
$(CF_PTX): $(CF_SRC)/filters/Makefile $(CF_SRC)/cuda/clang.args config.h

# $(1) is a copy of $(2). With no such file, it is compiled as usual.
define cf_copy
$(1): $(2) | $(dir $(1))
	$$(Q)cp $(2) $$@
endef
cf_take = $(if $(wildcard $(2)),$(eval $(call cf_copy,$(1),$(wildcard $(2)))))

# CF_LIBRARY is a Meson folder that has compiled the algorithms and the kernels already.
-include clearframe.mak
ifdef CF_LIBRARY
CF_ARCHIVES := $(CF_LIBRARY)/filters/lib?pu_algorithms.a.p
$(foreach name,$(CF_HOST:$(CF_DIR)/filters/%.o=%),\
    $(call cf_take,$(CF_DIR)/filters/$(name).o,$(CF_ARCHIVES)/$(subst /,_,$(name)).cpp.o))
$(foreach ptx,$(CF_PTX),\
    $(call cf_take,$(ptx),$(patsubst cf_%,$(CF_LIBRARY)/cuda/%,$(notdir $(ptx)))))
ifndef CONFIG_SHADER_COMPRESSION
$(foreach ptx,$(CF_PTX),$(eval $(ptx).o: $(ptx))\
    $(call cf_take,$(ptx).o,$(patsubst cf_%,$(CF_ARCHIVES)/*_cuda_%.c.o,$(notdir $(ptx)))))
endif
else
$(foreach ptx,$(CF_PTX),\
    $(eval $(ptx): $(call cf_source_of,$(ptx),$(call cf_family_of,$(ptx))) | $(dir $(ptx))))

$(CF_PTX):
	$(NVCC) $(CF_NVCCFLAGS) -std=c++20 -O3 -I$(SRC_LINK)/$(CF_DIR) -MD -MF $@.dep -MT $@ -o $@ \
	    $(firstword $(filter %.cu,$^))

-include $(wildcard $(CF_PTX:=.dep))
endif

clean::
	$(RM) $(foreach suffix,$(CLEANSUFFIXES) *.dep,$(addsuffix $(suffix),$(sort $(dir $(CF_BUILT)))))
