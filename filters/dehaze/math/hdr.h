// SPDX-License-Identifier: LGPL-2.1-or-later
// PQ and HLG as the SDR signal of the same scene: light to the power 1/2.4, with the reference
// white of BT.2408 (203 cd/m²) at 1 and highlights above it.
#pragma once

#include "filters/core/colour.h"

namespace cf::dehaze {

#if CF_GPU
CF_INLINE float power_of_two(float x) {
    return fast_exp2(x);
}
CF_INLINE float logarithm(float x) {
    return fast_log2(x);
}
#else
// Series in place of libm's calls, which would keep a loop from being vectorised.
CF_INLINE float power_of_two(float x) {
    const float rest = (x - nearest_small(x)) * 0.69314718f;
    float series = 1;
    for (int n = 6; n > 0; n--)
        series = 1 + series * rest * (1 / static_cast<float>(n));
    return series * bit_cast<float>((round_small(x) + 127) << 23);
}
CF_INLINE float logarithm(float x) {
    const int exponent = (bit_cast<int>(x) - bit_cast<int>(0.70710678f)) >> 23;
    const auto mantissa = bit_cast<float>(bit_cast<int>(x) - exponent * (1 << 23));
    const float ratio = (mantissa - 1) / (mantissa + 1);
    const float square = ratio * ratio;
    return static_cast<float>(exponent) +
           2.88539008f * ratio * (1 + square * (1.0f / 3 + square * (0.2f + square * (1.0f / 7))));
}
#endif

// A line up to `knee`, then an exponential. It is within 0.02 of the true curves up to reference
// white, and takes one special function each way where they take five.
struct HdrCurve {
    float knee;
    float slope; // below the knee, and at it
    float rate;  // doublings above it, for each unit of signal
    float gain;

    CF_INLINE float to_sdr(float signal) const {
        return slope * min(signal, knee) +
               gain * (power_of_two(rate * max(signal - knee, 0.0f)) - 1);
    }
    CF_INLINE float to_signal(float sdr) const {
        return min(sdr * (1 / slope), knee) +
               logarithm(1 + max(sdr - slope * knee, 0.0f) * (1 / gain)) * (1 / rate);
    }
    CF_INLINE Rgb to_sdr(const Rgb& signal) const {
        return {{to_sdr(signal.value[0]), to_sdr(signal.value[1]), to_sdr(signal.value[2])}};
    }
};

CF_INLINE HdrCurve curve_of(Transfer transfer) {
    return transfer == Transfer::pq ? HdrCurve{0, 0.51f, 5.2f, 0.141f}
                                    : HdrCurve{0.5f, 1.122f, 4.76f, 0.34f};
}

// Mixes the light of an SDR signal. What falls outside the new gamut is clipped.
CF_INLINE Rgb with_primaries(const Rgb& colour, const float (&matrix)[3][3]) {
    const auto power = [](float base, float exponent) {
        return power_of_two(logarithm(max(base, 1e-10f)) * exponent);
    };
    const float light[] = {power(colour.value[0], 2.4f), power(colour.value[1], 2.4f),
                           power(colour.value[2], 2.4f)};
    Rgb result;
    CF_UNROLL
    for (int c = 0; c < 3; c++)
        result.value[c] = power(
            matrix[c][0] * light[0] + matrix[c][1] * light[1] + matrix[c][2] * light[2], 1 / 2.4f);
    return result;
}

// The dark channel depends on the primaries, so the estimates always see BT.709's (BT.2407).
CF_INLINE Rgb estimated_colour(const Colour& colour, const Rgb& signal) {
    if (colour.transfer == Transfer::sdr)
        return signal;
    const Rgb sdr = curve_of(colour.transfer).to_sdr(signal);
    return colour.wide_gamut ? with_primaries(sdr, {{1.6605f, -0.5876f, -0.0729f},
                                                    {-0.1246f, 1.1329f, -0.0083f},
                                                    {-0.0181f, -0.1006f, 1.1187f}})
                             : sdr;
}

// The haze model on an HDR pixel, which is not linear in its codes.
class HdrSolver {
public:
    CF_INLINE HdrSolver(const Colour& colour, const Rgb& airlight)
        : curve_(curve_of(colour.transfer)),
          airlight_(colour.wide_gamut ? with_primaries(airlight, {{0.6274f, 0.3293f, 0.0433f},
                                                                  {0.0691f, 0.9195f, 0.0114f},
                                                                  {0.0164f, 0.0880f, 0.8956f}})
                                      : airlight),
          white_(max(1.0f, 1.1f * colour.luma(airlight))) {}

    CF_INLINE Rgb to_sdr(const Rgb& signal) const { return curve_.to_sdr(signal); }

    // What is added to the signal. As SDR clips at white, nothing is pushed far past the airlight.
    CF_INLINE Rgb change(const Rgb& signal, const Rgb& sdr, float stretch, float lift) const {
        Rgb result;
        CF_UNROLL
        for (int c = 0; c < 3; c++) {
            const float from = sdr.value[c];
            const float to = clamp(from + (from - airlight_.value[c]) * stretch + from * lift, 0.0f,
                                   max(from, white_));
            result.value[c] = curve_.to_signal(to) - signal.value[c];
        }
        return result;
    }

private:
    HdrCurve curve_;
    Rgb airlight_;
    float white_;
};

} // namespace cf::dehaze
