# Included by FFmpeg's libavfilter/Makefile, with filters/ and cuda/ in libavfilter/clearframe/.

CF_DIR := libavfilter/clearframe
CF_SRC := $(SRC_PATH)/$(CF_DIR)

# Objects, relative to libavfilter/, for the sources that match the patterns in $(1).
cf_objects = $(patsubst $(CF_SRC)/%.cpp,clearframe/%.o,$(wildcard $(1:%=$(CF_SRC)/filters/%.cpp)))
# FFmpeg names embedded PTX after its file; cf_ keeps ours apart from its own.
cf_kernels = $(patsubst $(CF_SRC)/cuda/$(1)/%.cu,clearframe/cuda/$(1)/cf_$(1)_%.ptx.o,\
                        $(wildcard $(CF_SRC)/cuda/$(1)/*.cu))

# A family NAME is the CPU filter NAME and the GPU filter NAME_cuda, or either one.
cf_without = $(filter-out $(call cf_objects,$(1)/$(2)* avfilter/$(2)*), \
                          $(call cf_objects,$(1)/* avfilter/*)) framesync.o
# With no cpu*.cpp, a filter called NAME is FFmpeg's own.
cf_cpu  = $(if $(call cf_objects,$(1)/cpu*),$(call cf_without,$(1),cuda) $(call cf_objects,cpu/*))
cf_cuda = $(call cf_without,$(1),cpu) $(call cf_objects,gpu/*) $(call cf_kernels,$(1)) cuda/load_helper.o
define cf_family
CF_OBJS-$(CONFIG_$(2)_FILTER)      += $(call cf_cpu,$(1))
CF_OBJS-$(CONFIG_$(2)_CUDA_FILTER) += $(call cf_cuda,$(1))
endef

CF_OBJS-yes :=
$(eval $(call cf_family,bilateral,BILATERAL))
$(eval $(call cf_family,blockmatch,BLOCKMATCH))
$(eval $(call cf_family,dehaze,DEHAZE))
$(eval $(call cf_family,gaussgrad,GAUSSGRAD))
$(eval $(call cf_family,grayscale,GRAYSCALE))
$(eval $(call cf_family,guided,GUIDED))

OBJS += $(CF_OBJS-yes)

CF_BUILT := $(sort $(addprefix libavfilter/,$(filter clearframe/%,$(CF_OBJS-yes))))
CF_HOST  := $(filter-out %.ptx.o,$(CF_BUILT))
CF_PTX   := $(patsubst %.o,%,$(filter %.ptx.o,$(CF_BUILT)))

# Host code. With no exceptions, RTTI or guarded statics, libavfilter needs no libstdc++.
# -isystem keeps -Wextra out of the C headers, and -MD still tracks them.
$(CF_HOST): CXXFLAGS := $(filter-out -Wno-pointer-sign %missing-prototypes,$(CXXFLAGS)) \
    -I$(SRC_LINK)/$(CF_DIR) -isystem $(SRC_LINK) \
    $(patsubst -I%,-isystem %,$(filter -I%,$(CFLAGS))) \
    -std=c++20 -O3 -ftree-vectorize -fno-math-errno -fno-trapping-math -fopenmp-simd \
    -ffp-contract=off -fno-exceptions -fno-rtti -fno-threadsafe-statics \
    -Wall -Wextra -Wno-missing-field-initializers
$(CF_HOST): CXX_DEPFLAGS = -MD -MF $(@:.o=.d) -MT $@
$(CF_HOST): $(CF_SRC)/filters/Makefile

# Device code. These flags replace FFmpeg's, which say C++11 and bring in its compat header.
ifdef CONFIG_CUDA_NVCC
CF_NVCCFLAGS := -ptx -arch=compute_75
else
CF_NVCCFLAGS := -S --cuda-device-only -nocudainc -nocudalib --cuda-path=/nonexistent \
    --cuda-gpu-arch=sm_61 -Xclang -target-feature -Xclang +ptx63 -Wall -Wextra \
    -mllvm -inline-threshold=100000 # a lambda that stays a call moves its captures to local memory
endif

# config.h changes with the choice of compiler.
cf_source = $(CF_SRC)/cuda/$(2)/$(patsubst cf_$(2)_%.ptx,%.cu,$(notdir $(1)))
$(foreach ptx,$(CF_PTX),$(eval $(ptx): $(call cf_source,$(ptx),$(notdir $(patsubst %/,%,$(dir $(ptx))))) | $(dir $(ptx))))
$(CF_PTX): $(CF_SRC)/filters/Makefile config.h
	$(NVCC) $(CF_NVCCFLAGS) -std=c++20 -O3 -I$(SRC_LINK)/$(CF_DIR) -MD -MF $@.dep -MT $@ -o $@ $(filter %.cu,$^)

-include $(wildcard $(CF_PTX:=.dep))

clean::
	$(RM) $(foreach suffix,$(CLEANSUFFIXES) *.dep,$(addsuffix $(suffix),$(sort $(dir $(CF_BUILT)))))
