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

CF_DECLARE_KERNEL(grayscale_convert, grayscale_any, LumaKernels<Job>); // by the input's layout
CF_DECLARE_KERNEL(grayscale_convert, grayscale_plain, Kernel<Job>);
CF_DECLARE_KERNEL(grayscale_convert_sm61, grayscale_plain_sm61, Kernel<Job>);

} // namespace cf::grayscale
