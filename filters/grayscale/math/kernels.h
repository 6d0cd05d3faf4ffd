// SPDX-License-Identifier: LGPL-2.1-or-later
// The kernels of cuda/grayscale/, and the shape of their thread blocks.
#pragma once

#include "filters/core/kernel.h"
#include "filters/grayscale/math/job.h"

namespace cf::grayscale {

// A block is this many threads wide and high, and a thread takes this many pixels of a row.
constexpr int block_columns = 64;
constexpr int block_rows = 4;
constexpr int block_threads = block_columns * block_rows;
constexpr int plain_pixels = 16;
constexpr int any_pixels = 8;
// A thread that only copies takes so many rows, since it has little else to wait with.
constexpr int copied_rows = 2;

// The sum of two floats, which has 48 bits.
struct FloatPair {
    float high;
    float low;
};

// Levels with no doubles, which most GPUs work out at a 32nd or a 64th of the rate of floats:
// black + (value prescale - zero - zero_rest) scale.
struct FloatLevels {
    float prescale; // a power of two, which keeps the rest within the range of floats
    FloatPair zero;
    float zero_rest;
    bool has_whole_zero; // so that a float holds any input less it
    FloatPair scale;
    int black;
    float lowest; // above black
    float highest;
};

struct FloatJob : Job {
    FloatLevels float_gray;
    FloatLevels float_alpha;
    FloatPair float_by_chroma[2];
};

CF_DECLARE_KERNEL(grayscale_convert, grayscale_any, LumaKernels<FloatJob>); // by the input's layout
CF_DECLARE_KERNEL(grayscale_convert, grayscale_copy_luma, Kernel<Job>);
CF_DECLARE_KERNEL(grayscale_convert, grayscale_plain, Kernel<Job>);
CF_DECLARE_KERNEL(grayscale_convert_sm61, grayscale_plain_sm61, Kernel<Job>);

} // namespace cf::grayscale
