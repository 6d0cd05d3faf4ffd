// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/gaussgrad/cpu_taps.h"

#include <algorithm>

#include "filters/cpu/vectorised.h"

namespace cf::gaussgrad {
namespace {

// An explicit vector: given plain loops, g++ interleaves the taps and leaves the samples scalar.
using Lanes [[gnu::vector_size(32), gnu::aligned(alignof(float)), gnu::may_alias]] = float;
constexpr int lanes = sizeof(Lanes) / sizeof(float);

// Smoothing is summed as a change to the centre, so that its rounding does not grow with the
// samples' offset.
template <bool smooths>
void sum_taps(const float* taps, int radius, const Neighbours& rows, int width, float* result,
              Upcoming first, Upcoming second) {
    constexpr int vectors = plane_alignment / lanes;
    vectorised([=, &rows] {
        for (ptrdiff_t x = 0; x < width; x += plane_alignment) {
            first.prefetch(x, plane_alignment);
            second.prefetch(x, plane_alignment);
            const Lanes* centre = reinterpret_cast<const Lanes*>(rows[0] + x);
            Lanes sums[vectors] = {};
            for (int k = 1; k <= radius; k++) {
                const Lanes* before = reinterpret_cast<const Lanes*>(rows[-k] + x);
                const Lanes* after = reinterpret_cast<const Lanes*>(rows[k] + x);
                for (int i = 0; i < vectors; i++)
                    sums[i] += taps[k] * (smooths ? after[i] + before[i] - 2 * centre[i]
                                                  : after[i] - before[i]);
            }
            float tail[plane_alignment];
            const bool whole = x + plane_alignment <= width;
            for (int i = 0; i < vectors; i++)
                reinterpret_cast<Lanes*>(whole ? result + x : tail)[i] =
                    smooths ? centre[i] + sums[i] : sums[i];
            if (!whole)
                std::copy_n(tail, width - x, result + x);
        }
    });
}

} // namespace

void smooth_row(const Axis& axis, const Neighbours& rows, int width, float* result, Upcoming first,
                Upcoming second) {
    sum_taps<true>(axis.smooth, axis.smooth_radius, rows, width, result, first, second);
}

void derive_row(const Axis& axis, const Neighbours& rows, int width, float* result, Upcoming first,
                Upcoming second) {
    sum_taps<false>(axis.derivative, axis.radius, rows, width, result, first, second);
}

void mark_row(const Axis& axis, const Neighbours& rows, int width, float threshold, float* state) {
    vectorised([=, &rows, radius = axis.radius] {
        for (int k = -radius; k <= radius; k++) {
            const float* samples = rows[k];
#pragma omp simd
            for (int x = 0; x < width; x++)
                state[x] = samples[x] < threshold ? unreliable : state[x];
        }
    });
}

} // namespace cf::gaussgrad
