// SPDX-License-Identifier: LGPL-2.1-or-later
// The arithmetic of the guided filter (He, Sun and Tang, 2010). In each window the input p is
// fitted by a line in the guide I: a = cov(I, p) / (var(I) + eps), b = mean(p) - a mean(I). The
// output is mean(a) I + mean(b).
//
// With a small eps the variance is a tiny difference of large sums, which float32 loses. So all is
// fixed point: sums are exact, wrap harmlessly, and do not depend on the order of adding.
#pragma once

#include "filters/core/vector.h"

namespace cf {

constexpr int guide_bits = 20;
constexpr float guide_one = 1 << guide_bits;
constexpr float input_one = 65535;

using JointMoments = Vector<uint64_t, 4>; // of I, p, I p and I I
using LineSums = Vector<uint64_t, 2>;     // of a and b

// Up to this radius the sums of I and p fit in 32 bits each, and share a word.
constexpr int max_narrow_radius = 31;
using NarrowJointMoments = Vector<uint64_t, 3>;

// In steps of the input: `slope` is its change as the guide goes from 0 to 1.
struct alignas(8) Line {
    int32_t slope;
    int32_t offset;
};

template <class Sums = JointMoments>
CF_INLINE Sums moments_of(uint32_t guide, uint32_t input) {
    if constexpr (sizeof(Sums) == sizeof(JointMoments))
        return {{guide, input, uint64_t{guide} * input, uint64_t{guide} * guide}};
    else
        return {{uint64_t{input} << 32 | guide, uint64_t{guide} * input, uint64_t{guide} * guide}};
}

CF_INLINE JointMoments widened(const NarrowJointMoments& sums) {
    return {{sums[0] & 0xFFFFFFFF, sums[0] >> 32, sums[1], sums[2]}};
}

CF_INLINE LineSums sums_of(const Line& line) {
    return {{static_cast<uint64_t>(line.slope), static_cast<uint64_t>(line.offset)}};
}

CF_INLINE float signed_float(uint64_t sum) {
    return static_cast<float>(static_cast<int64_t>(sum));
}

struct Fit {
    Line line;
    float guide_mean;
    float guide_variance;
    float input_mean;
};

// `eps` and the results are for a guide from 0 to 1. The sums of I and p fit in a `FirstSum`.
template <class FirstSum = int64_t>
CF_INLINE Fit fit_of(const JointMoments& sums, int count, float eps) {
    // JointMoments about whole numbers near the means are exact, and small enough for float32.
    const float share = fast_reciprocal(static_cast<float>(count));
    const uint32_t guide = round_small(static_cast<float>(static_cast<FirstSum>(sums[0])) * share);
    const uint32_t input = round_small(static_cast<float>(static_cast<FirstSum>(sums[1])) * share);
    const auto guide_rest = static_cast<int32_t>(static_cast<uint32_t>(sums[0]) - guide * count);
    const auto input_rest = static_cast<int32_t>(static_cast<uint32_t>(sums[1]) - input * count);
    const float guide_fraction = static_cast<float>(guide_rest) * share;
    const float input_fraction = static_cast<float>(input_rest) * share;
    const float variance = signed_float(sums[3] - guide * (sums[0] + guide_rest)) * share -
                           guide_fraction * guide_fraction;
    const float covariance =
        signed_float(sums[2] - guide * sums[1] - int64_t{guide_rest} * input) * share -
        guide_fraction * input_fraction;

    constexpr float steepest = 2.0e9f; // leaves the offset room in 32 bits
    const float spread = max(variance + eps * guide_one * guide_one, 1e-20f);
    const auto slope = static_cast<int32_t>(
        clamp(covariance * fast_reciprocal(spread) * guide_one, -steepest, steepest));

    // The offset follows from the slope as rounded, so a steep line still meets the means.
    const int64_t rise = int64_t{slope} * guide;
    const auto rise_rest = static_cast<int32_t>(rise & ((1 << guide_bits) - 1));
    const float fraction =
        input_fraction -
        (static_cast<float>(rise_rest) + static_cast<float>(slope) * guide_fraction) / guide_one;
    return {{slope, static_cast<int32_t>(input - (rise >> guide_bits)) + round_small(fraction)},
            static_cast<float>(static_cast<int32_t>(guide)) / guide_one,
            variance / (guide_one * guide_one),
            static_cast<float>(static_cast<int32_t>(input)) / input_one};
}

CF_INLINE Line fit_line(const JointMoments& sums, int count, float eps) {
    return fit_of(sums, count, eps).line;
}
CF_INLINE Line fit_line(const NarrowJointMoments& sums, int count, float eps) {
    return fit_of<uint32_t>(widened(sums), count, eps).line;
}

// The mean of the summed lines at `guide`, from 0 to 1.
CF_INLINE float mean_line_at(const LineSums& sums, int count, uint32_t guide) {
    return signed_float(sums[0] * guide + (sums[1] << guide_bits)) *
           fast_reciprocal(static_cast<float>(count) * (guide_one * input_one));
}

} // namespace cf
