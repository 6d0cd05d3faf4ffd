// SPDX-License-Identifier: LGPL-2.1-or-later
// The levels of the CPU's doubles, from pairs of floats that carry their own rounding errors.
#pragma once

#include "cuda/common/thread_intrinsics.h"
#include "filters/core/luma.h"
#include "filters/grayscale/math/kernels.h"

namespace cf::grayscale {

// a b + c, with one rounding. No compiler merges it with what follows.
CF_DEVICE float fused(float a, float b, float c) {
#if CF_GPU
    asm("fma.rn.f32 %0, %1, %2, %0;" : "+f"(c) : "f"(a), "f"(b));
    return c;
#else
    return __builtin_fmaf(a, b, c);
#endif
}

CF_DEVICE FloatPair exact_sum(float a, float b) {
    const float sum = a + b, of_b = sum - a;
    return {sum, (a - (sum - of_b)) + (b - of_b)};
}

// `a` is a multiple of the last place of `b`.
CF_DEVICE FloatPair exact_ordered_sum(float a, float b) {
    const float sum = a + b;
    return {sum, b - (sum - a)};
}

CF_DEVICE FloatPair plus_product(FloatPair pair, FloatPair factor, float value) {
    const float product = fused(factor.high, value, 0);
    const FloatPair sum = exact_sum(pair.high, product);
    return {sum.high,
            pair.low + sum.low + fused(factor.low, value, fused(factor.high, value, -product))};
}

// Whether a float holds a Luma's sum.
template <class L>
constexpr bool sums_to_one_float = !L::is_rgb || sizeof(typename L::Sample) != 2;

template <class L>
CF_DEVICE FloatPair pair_of(Luma<L> luma) {
    if constexpr (sums_to_one_float<L>)
        return {static_cast<float>(luma.sum), 0};
    else
        return exact_ordered_sum(static_cast<float>(luma.sum & ~0xFF),
                                 static_cast<float>(luma.sum & 0xFF));
}

// A value less the one that gives black, prescaled. A single float is for
// FloatLevels::has_whole_zero.
CF_DEVICE float above_black(const FloatLevels& levels, float value) {
    return fused(value, levels.prescale, -levels.zero.high);
}
CF_DEVICE FloatPair above_black(const FloatLevels& levels, FloatPair value) {
    const FloatPair rough = exact_sum(value.high * levels.prescale, -levels.zero.high);
    const FloatPair sum =
        exact_ordered_sum(rough.high, rough.low + (value.low * levels.prescale - levels.zero.low));
    // The errors of an infinity are NaN.
    return is_finite(rough.high) ? FloatPair{sum.high, sum.low - levels.zero_rest}
                                 : FloatPair{rough.high, 0};
}

CF_DEVICE float high_of(float value) {
    return value;
}
CF_DEVICE float high_of(FloatPair value) {
    return value.high;
}

// Adds all of the product but that of the high parts.
CF_DEVICE float plus_rest(float sum, float value, FloatPair scale) {
    return fused(value, scale.low, sum);
}
CF_DEVICE float plus_rest(float sum, FloatPair value, FloatPair scale) {
    return plus_rest(fused(value.low, scale.high, plus_rest(sum, value.high, scale)), value.low,
                     scale);
}

template <bool from_float, class Value>
CF_DEVICE float level_of(const FloatLevels& levels, Value above) {
    const float high = high_of(above);
    return !from_float || is_finite(high)
               ? fused(high, levels.scale.high, plus_rest(0, above, levels.scale))
               : high;
}

// A float finds the nearest tie, and the pairs tell on which side of it the level lies.
template <bool from_float, class Value>
CF_DEVICE int nearest_code(const FloatLevels& levels, Value above) {
    const float high = high_of(above);
    const float below =
        nearest_small(clamp(high * levels.scale.high - 0.5f, levels.lowest, levels.highest - 1));
    const float past_tie =
        plus_rest(fused(high, levels.scale.high, -0.5f - below), above, levels.scale);
    // At the top of 16 bits the error is under 5e-10, and the levels of integers lie 15e-10 apart.
    const float slack = static_cast<float>(tie_slack) + 1e-14f * abs(below);
    float code = below + is_at_least(past_tie, -slack);
    if (from_float && !is_finite(high))
        code = high > 0 ? levels.highest : high < 0 ? levels.lowest : 0;
    return levels.black + round_small(code);
}

} // namespace cf::grayscale
