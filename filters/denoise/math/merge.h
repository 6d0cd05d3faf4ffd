// SPDX-License-Identifier: LGPL-2.1-or-later
// Merges the stack block by block, and shrinks what noise is left. The first pass makes a pilot
// picture, and the second, on a shifted grid, shrinks by the pilot's power.
#pragma once

#include "filters/denoise/math/noise.h"

namespace cf::denoise {

// Both sides walk down strips of overlapping blocks. A strip's first and last quad of columns
// have only one block over them, and belong to its neighbours.
constexpr int strip_quads = 32;
constexpr int strip_columns = strip_quads * quad;
constexpr int strip_step = strip_columns - 2 * quad;

constexpr int second_shift = quad / 2;

CF_INLINE int mirrored(int at, int length) {
    return clamp(at < 0 ? -1 - at : at < length ? at : 2 * length - 1 - at, 0, length - 1);
}

// Kaiser's, with beta 2.
CF_INLINE float window_at(int i) {
    const int from_edge = min(i, block_side - 1 - i);
    return from_edge == 0   ? 0.43867628f
           : from_edge == 1 ? 0.68132426f
           : from_edge == 2 ? 0.87683991f
                            : 0.98582251f;
}

// `mean` is a block's first coefficient.
CF_INLINE float gain_at(const LevelGains& gains, float mean) {
    constexpr float bins_per_unit = level_bins / (256 * block_side * units_per_code);
    const float at = clamp(mean * bins_per_unit - 0.5f, 0.0f, level_bins - 1.0f);
    const int below = min(static_cast<int>(at), level_bins - 2);
    return lerp(gains[below], gains[below + 1], at - static_cast<float>(below));
}

// A mismatch is a squared difference, over twice the variance: noise alone gives 1 on average.
// This is how far a block's are beyond that, from their sum without the mean's.
CF_INLINE float excess_of(float mismatches) {
    return 1.2f * max(0.0f, mismatches * (1.0f / (block_side * block_side - 1)) - 1);
}

// One coefficient over the frames. This frame's has the weight 1.
struct Merged {
    float change = 0;
    float weights = 1;
    float squares = 1;

    CF_INLINE void add(float difference, float mismatch, float excess) {
        // The bound keeps weights and their squares clear of denormals, which are slow on a CPU.
        const float doubt = min(excess + mismatch * (1.0f / 6), 100.0f);
        const float weight = fast_reciprocal(1 + (doubt * doubt) * (doubt * doubt));
        change += weight * difference;
        weights += weight;
        squares += weight * weight;
    }
};

struct Estimate {
    float value;
    float variance;
};

CF_INLINE Estimate estimate_of(const Merged& merged, float own, float variance) {
    const float share = fast_reciprocal(merged.weights);
    return {own + merged.change * share, variance * merged.squares * share * share};
}

// A ramp, since with a hard threshold the last bit of a sum could change the picture.
CF_INLINE float pilot_gain(const Estimate& estimate) {
    const float ratio = estimate.value * estimate.value * fast_reciprocal(estimate.variance);
    return saturate((ratio - 4) * (1.0f / 13));
}

// `around` is the sum of the pilot's power at the four neighbouring frequencies, but the mean's.
CF_INLINE float wiener_gain(const Estimate& estimate, float power, float around, float share) {
    const float signal = power + around * share;
    return signal * fast_reciprocal(signal + 2 * estimate.variance);
}

// One over the number of those neighbours.
CF_INLINE float neighbour_share(int u, int v) {
    const int count = 4 - (u == 0) - (u == 7) - (v == 0) - (v == 7) - (u + v == 1);
    return count == 4 ? 0.25f : count == 3 ? 1.0f / 3 : 0.5f;
}

// Row `j` of a row of blocks, with what the row above has left there. Both are weighted already.
CF_INLINE uint16_t overlapped(int j, float value, float weight, float above, float above_weight) {
    const float own = window_at(j), other = window_at(j + quad);
    return to_unit((value * own + above * other) *
                   fast_reciprocal(weight * own + above_weight * other));
}

// One plane at one size, in one pass.
struct Sheet {
    static constexpr int pilot = 1 + max_temporal;

    int width;
    int height;
    int shift;
    bool is_half;
    const Treatment* treatment;
    const uint16_t* sources[pilot + 1]; // the Stack's frames, and the pilot
    uint16_t* destination;

    CF_INLINE int strips() const { return ceil_div(width + shift, strip_step); }
    CF_INLINE int quad_rows() const { return ceil_div(height + shift, quad); }

    // Half the size halves a block's frequencies, and quarters the variance.
    CF_INLINE float variance_at(int frequency) const {
        return treatment->variance[band_of(frequency >> is_half)] * (is_half ? 0.25f : 1);
    }

    // This frame, then the treatment's earlier ones, then the pilot.
    CF_INLINE const uint16_t* source(int index) const {
        const bool is_pilot = index > treatment->earlier_count;
        return sources[is_pilot ? pilot : index == 0 ? 0 : treatment->earlier[index - 1].frame];
    }
};

constexpr int max_sheets = 2 * max_planes;

struct Merge {
    Sheet sheets[max_sheets];
    int count;
    int earlier; // the most that a treatment may use
    bool is_second;
};

} // namespace cf::denoise
