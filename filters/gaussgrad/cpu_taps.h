// SPDX-License-Identifier: LGPL-2.1-or-later
// Sums of taps along any axis, a row at a time. row_at(k) gives the samples at the distance k.
// Those rows are padded to plane_alignment, so that a run of sums stays in registers.
#pragma once

#include <algorithm>

#include "filters/gaussgrad/volume.h"

namespace cf::gaussgrad {

// An explicit vector: given plain loops, g++ interleaves the taps and leaves the samples scalar.
using Lanes [[gnu::vector_size(32), gnu::aligned(alignof(float)), gnu::may_alias]] = float;
constexpr int lanes = sizeof(Lanes) / sizeof(float);

// Smoothing is summed as a change to the centre, so that its rounding does not grow with the
// samples' offset.
template <bool smooths, class RowAt>
void sum_taps(const float* taps, int radius, const RowAt& row_at, int width, float* result) {
    constexpr int vectors = plane_alignment / lanes;
    const float* rows[2 * max_radius + 1];
    for (int k = -radius; k <= radius; k++)
        rows[max_radius + k] = row_at(k);
    for (int x = 0; x < width; x += plane_alignment) {
        const Lanes* centre = reinterpret_cast<const Lanes*>(rows[max_radius] + x);
        Lanes sums[vectors] = {};
        for (int k = 1; k <= radius; k++) {
            const Lanes* before = reinterpret_cast<const Lanes*>(rows[max_radius - k] + x);
            const Lanes* after = reinterpret_cast<const Lanes*>(rows[max_radius + k] + x);
            for (int i = 0; i < vectors; i++)
                sums[i] += taps[k] *
                           (smooths ? after[i] + before[i] - 2 * centre[i] : after[i] - before[i]);
        }
        float tail[plane_alignment];
        const bool whole = x + plane_alignment <= width;
        for (int i = 0; i < vectors; i++)
            reinterpret_cast<Lanes*>(whole ? result + x : tail)[i] =
                smooths ? centre[i] + sums[i] : sums[i];
        if (!whole)
            std::copy_n(tail, width - x, result + x);
    }
}

template <class RowAt>
void smooth_row(const Axis& axis, const RowAt& row_at, int width, float* result) {
    sum_taps<true>(axis.smooth, axis.smooth_radius, row_at, width, result);
}

template <class RowAt>
void derive_row(const Axis& axis, const RowAt& row_at, int width, float* result) {
    sum_taps<false>(axis.derivative, axis.radius, row_at, width, result);
}

// Marks the pixels that have a sample below the threshold within the radius.
template <class RowAt>
void mark_row(const Axis& axis, const RowAt& row_at, int width, float threshold, float* state) {
    for (int k = -axis.radius; k <= axis.radius; k++) {
        const float* samples = row_at(k);
#pragma omp simd
        for (int x = 0; x < width; x++)
            state[x] = samples[x] < threshold ? unreliable : state[x];
    }
}

} // namespace cf::gaussgrad
