// SPDX-License-Identifier: LGPL-2.1-or-later
// Defines the kernels that filters/core/kernel.h has declared. Each sees its arguments as `args`.
// After the name come the most threads of a block, and optionally the least blocks that a
// multiprocessor must hold.
#pragma once

#include "cuda/common/thread_intrinsics.h"
#include "filters/core/kernel.h"

#ifdef __NVCC__
#define CF_ENTRY(name, Args, ...)                                                                  \
    extern "C" __global__ __launch_bounds__(__VA_ARGS__) void name(const Args args)
#elif CF_GPU
#define CF_ENTRY(name, Args, ...)                                                                  \
    extern "C" __attribute__((global, launch_bounds(__VA_ARGS__))) void name(const Args args)
#endif

#define CF_ARGS_OF(name) decltype(kernel::name)::Args

#define CF_KERNEL(name, ...) CF_ENTRY(name, CF_ARGS_OF(name), __VA_ARGS__)

// One kernel for each layout, which the bounds and the body know as `L`.
#define CF_COLOUR_KERNELS(name, ...) CF_KERNEL_VARIANTS(CF_COLOUR_LAYOUTS, name, __VA_ARGS__)
#define CF_LUMA_KERNELS(name, ...) CF_KERNEL_VARIANTS(CF_LUMA_LAYOUTS, name, __VA_ARGS__)

#define CF_KERNEL_VARIANTS(FOR_EACH_LAYOUT, name, ...)                                             \
    template <class L>                                                                             \
    CF_DEVICE void name##_in(const CF_ARGS_OF(name) & args);                                       \
    FOR_EACH_LAYOUT(CF_KERNEL_VARIANT, name, __VA_ARGS__)                                          \
    template <class L>                                                                             \
    CF_DEVICE void name##_in(const CF_ARGS_OF(name) & args)
#define CF_KERNEL_VARIANT(Variant, name, ...)                                                      \
    namespace in_##Variant {                                                                       \
        using L = layout::Variant;                                                                 \
        CF_ENTRY(name##_##Variant, CF_ARGS_OF(name), __VA_ARGS__) {                                \
            name##_in<L>(args);                                                                    \
        }                                                                                          \
    }

// A thread for each call of the pass.
#define CF_PASS_KERNEL(name)                                                                       \
    CF_KERNEL(name, pass_threads) {                                                                \
        const int x = block_x() * warp_size + thread_x();                                          \
        const int y = block_y() * pass_rows + thread_y();                                          \
        if (x < args.width && y < args.height)                                                     \
            args.pass(x, y);                                                                       \
    }
