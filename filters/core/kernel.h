// SPDX-License-Identifier: LGPL-2.1-or-later
// Typed handles of kernels. A family declares each once, and both the launch and the definition
// (cuda/common/entry.h) take their argument's type from there.
#pragma once

#include "filters/core/layout.h"

namespace cf {

// The PTX of one .cu file, as the build has embedded it.
struct EmbeddedPtx {
    const unsigned char* data;
    const unsigned* size;
};

struct KernelName {
    EmbeddedPtx file;
    const char* stem;
    const char* variant = "";
};

template <class ArgsType>
struct Kernel : KernelName {
    using Args = ArgsType;
};

#if !CF_GPU
#define CF_VARIANT_OF(Variant, unused)                                                             \
    inline const char* variant_of(layout::Variant /*layout*/) {                                    \
        return "_" #Variant;                                                                       \
    }
CF_COLOUR_LAYOUTS(CF_VARIANT_OF, 0)
CF_LUMA_LAYOUTS(CF_VARIANT_OF, 0)
#undef CF_VARIANT_OF
#endif

// A kernel with a variant for each Layout, or for each LumaLayout.
template <class ArgsType, bool by_luma>
struct KernelsByLayout : private KernelName {
    using Args = ArgsType;

    constexpr explicit KernelsByLayout(const KernelName& name) : KernelName(name) {}

#if !CF_GPU
    Kernel<Args> operator[](const Format& format) const {
        Kernel<Args> kernel{*this};
        const auto choose = [&](auto layout) { kernel.variant = variant_of(layout); };
        by_luma ? with_luma_layout(format, choose) : with_colour_layout(format, choose);
        return kernel;
    }
#endif
};
template <class Args>
using ColourKernels = KernelsByLayout<Args, false>;
template <class Args>
using LumaKernels = KernelsByLayout<Args, true>;

// A pass is called once for each (x, y) of some grid, in any order, by a kernel or by the CPU's
// threads.
template <class Pass>
struct PassArgs {
    Pass pass;
    int width;
    int height;
};
constexpr int pass_rows = 8;
constexpr int pass_threads = warp_size * pass_rows;

} // namespace cf

// Declares kernel::name, which cuda/FAMILY/STEM.cu defines. `file` is FAMILY_STEM, and the rest is
// the handle's type.
#if CF_GPU
#define CF_DECLARE_KERNEL(file, name, ...)                                                         \
    namespace kernel {                                                                             \
    extern const __VA_ARGS__ name;                                                                 \
    }                                                                                              \
    static_assert(true)
#else
#define CF_DECLARE_KERNEL(file, name, ...)                                                         \
    extern "C" const unsigned char ff_cf_##file##_ptx_data[];                                      \
    extern "C" const unsigned ff_cf_##file##_ptx_len;                                              \
    namespace kernel {                                                                             \
    inline constexpr __VA_ARGS__ name{                                                             \
        KernelName{{ff_cf_##file##_ptx_data, &ff_cf_##file##_ptx_len}, #name}};                    \
    }                                                                                              \
    static_assert(true)
#endif

// The same for a pass, which Gpu::each then finds by its type.
#define CF_DECLARE_PASS(file, name, ...)                                                           \
    CF_DECLARE_KERNEL(file, name, Kernel<PassArgs<__VA_ARGS__>>);                                  \
    inline const auto& kernel_for(const __VA_ARGS__& /*pass*/) {                                   \
        return kernel::name;                                                                       \
    }                                                                                              \
    static_assert(true)
