// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/gaussgrad/cpu_taps.h"

#include <algorithm>

#include "filters/cpu/streaming.h"
#include "filters/cpu/unaligned.h"
#include "filters/cpu/vectorised.h"

namespace cf::gaussgrad {
namespace {

struct Sums {
    const Axis& axis;
    const Neighbours& rows;
    int width;
    float* smooth;
    float* derivative;
    Traffic traffic;

    // With the radius of the default sigma known, its taps and rows stay in registers.
    template <bool smooths, bool derives, int vector_bytes>
    void run() const {
        constexpr std::integral_constant<int, 4> usual_radius;
        const int radius = derives ? axis.radius : axis.smooth_radius;
        if (radius == usual_radius)
            run<smooths, derives, vector_bytes>(usual_radius);
        else
            run<smooths, derives, vector_bytes>(radius);
    }

    // Smoothing is summed as a change to the centre, so that its rounding does not grow with the
    // samples' offset.
    template <bool smooths, bool derives, int vector_bytes, class Radius>
    void run(Radius radius) const {
        // Given plain loops, g++ interleaves the taps and leaves the samples scalar.
        using Lanes [[gnu::vector_size(vector_bytes)]] = float;
        constexpr int vectors = plane_alignment * sizeof(float) / vector_bytes;
        for (ptrdiff_t x = 0; x < width; x += plane_alignment) {
            for (const Upcoming& next : traffic.upcoming)
                if (next.row)
                    next.prefetch(x, plane_alignment);
            const auto at = [&](int k) {
                return reinterpret_cast<const Unaligned<float, vector_bytes>*>(rows[k] + x);
            };
            Lanes changes[vectors] = {}, slopes[vectors] = {};
            for (int k = 1; k <= radius; k++) {
                for (int i = 0; i < vectors; i++) {
                    const Lanes before = at(-k)[i].lanes, after = at(k)[i].lanes;
                    if constexpr (smooths)
                        changes[i] += axis.smooth[k] * (after + before - 2 * at(0)[i].lanes);
                    if constexpr (derives)
                        slopes[i] += axis.derivative[k] * (after - before);
                }
            }
            const auto put = [&](float* result, const Lanes(&sums)[vectors]) {
                float own[plane_alignment];
                const bool is_whole = x + plane_alignment <= width;
                const bool is_direct = is_whole && !traffic.streams;
                for (int i = 0; i < vectors; i++)
                    reinterpret_cast<Unaligned<float, vector_bytes>*>(is_direct ? result + x
                                                                                : own)[i]
                        .lanes = sums[i];
                if (!is_whole)
                    std::copy_n(own, width - x, result + x);
                else if (!is_direct)
                    stream<plane_alignment>(own, result + x);
            };
            if (traffic.filling.row) {
                Lanes values[vectors] = {};
                for (Lanes& each : values)
                    each += traffic.filling.value;
                put(traffic.filling.row, values);
            }
            if constexpr (smooths) {
                for (int i = 0; i < vectors; i++)
                    changes[i] += at(0)[i].lanes;
                put(smooth, changes);
            }
            if constexpr (derives)
                put(derivative, slopes);
        }
    }
};

template <bool smooths, bool derives>
void sum_taps(const Sums& sums) {
    with_widest_vectors([sums](auto bytes) { sums.run<smooths, derives, bytes>(); });
}

} // namespace

void smooth_row(const Axis& axis, const Neighbours& rows, int width, float* result,
                const Traffic& traffic) {
    sum_taps<true, false>({axis, rows, width, result, nullptr, traffic});
}

void derive_row(const Axis& axis, const Neighbours& rows, int width, float* result,
                const Traffic& traffic) {
    sum_taps<false, true>({axis, rows, width, nullptr, result, traffic});
}

void smooth_and_derive_row(const Axis& axis, const Neighbours& rows, int width, float* smooth,
                           float* derivative, const Traffic& traffic) {
    if (axis.smooth_radius > 0)
        return sum_taps<true, true>({axis, rows, width, smooth, derivative, traffic});
    std::copy_n(rows[0], width, smooth);
    derive_row(axis, rows, width, derivative, traffic);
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
