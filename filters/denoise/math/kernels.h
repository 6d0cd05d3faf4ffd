// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "filters/core/team.h"
#include "filters/denoise/math/merge.h"
#include "filters/denoise/math/pack.h"

namespace cf::denoise {

// A thread for each row of coefficients of each block of a strip.
constexpr int merge_threads = strip_quads * block_side;
// Each source's columns, transformed. The padding spreads the rows over the banks.
constexpr int staged_stride = strip_columns + quad;
constexpr int staged_floats = block_side * staged_stride;

// A thread block takes a band of one strip.
struct MergeBands {
    Merge merge;
    int band_quads;
    int first_block[max_sheets]; // of each sheet
};

CF_DECLARE_PASS(denoise_passes, denoise_unpack, Unpack);
CF_DECLARE_PASS(denoise_passes, denoise_warp, Warp);
CF_DECLARE_PASS(denoise_passes, denoise_compare_sizes, CompareSizes);
CF_DECLARE_PASS(denoise_passes, denoise_pack, Pack);
CF_DECLARE_PASS(denoise_noise, denoise_take_probes, TakeProbes);
CF_DECLARE_PASS(denoise_noise, denoise_decide, Decide);
CF_DECLARE_TEAM_JOB(denoise_noise, denoise_compare, Compare);
CF_DECLARE_TEAM_JOB(denoise_noise, denoise_measure_noise, MeasureNoise);
CF_DECLARE_KERNEL(denoise_merge, denoise_merge_first, Kernel<MergeBands>);
CF_DECLARE_KERNEL(denoise_merge, denoise_merge_second, Kernel<MergeBands>);

} // namespace cf::denoise
