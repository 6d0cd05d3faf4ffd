// SPDX-License-Identifier: LGPL-2.1-or-later
// What mode=auto measures of a whole frame. It needs no other frame, so frames can be averaged.
#pragma once

#include "filters/dehaze/math/net.h"

namespace cf::dehaze {

// Over the cells of the view. The airlight's weight is too widely spread for a float.
// Paint has its own four terms.
enum Term {
    red_term,
    green_term,
    blue_term,
    weight_term,
    painted,
    white_term = 2 * painted,
    dim_term,
    paint_square_term,
    // Weighted by trust. Each of the last two is followed by that of its square.
    trust_term,
    dark_term,
    luma_term = dark_term + 2,
    terms = luma_term + 2
};
using Sums = Vector<double, terms>;

// `glow` is View::glow_at.
CF_INLINE Sums sums_of(const Colour& colour, const Mean& mean, const Patch& patch, float paint,
                       float glow) {
    const auto [red, green, blue] = scaled(mean.colour, glow).value;
    const float luma = colour.luma(mean.colour);
    // The airlight is the colour of the most veiled patches; a lamp is smaller than a patch.
    const float dark = least(patch.darkest);
    const float trust = patch.trust;
    double veiled = dark * trust + 1.0f / 255;
    CF_UNROLL
    for (int i = 0; i < 6; i++)
        veiled *= veiled;
    const double own = veiled * (1 - paint);
    const double flat = veiled * paint;
    return {{own * red, own * green, own * blue, own, flat * red, flat * green, flat * blue, flat,
             colour.transfer == Transfer::sdr ? whiteness(luma) : 0, dimness(luma), flat * flat,
             trust, trust * dark, trust * dark * dark, trust * luma, trust * luma * luma}};
}

struct Lighting {
    Rgb airlight;
    // White or darkness that fills much of the picture is no caption, but the sky or the night.
    float blown;
    float unlit;
    Spread dark; // of the dark channel
    Spread luma;
};

CF_INLINE Spread spread_of(const Sums& sums, int term) {
    const double share = fast_reciprocal(static_cast<float>(sums[trust_term]) + 1e-3f);
    const double mean = sums[term] * share;
    const auto variance = static_cast<float>(sums[term + 1] * share - mean * mean);
    return {static_cast<float>(mean), fast_sqrt(max(variance, 0.0f) + 1e-4f)};
}

// The power of two that brings a sum to between 1 and 2, so that floats can divide by it.
CF_INLINE double float_scale(double sum) {
    return bit_cast<double>(0x7FE0'0000'0000'0000 -
                            (bit_cast<uint64_t>(sum) & 0x7FF0'0000'0000'0000));
}

CF_INLINE Lighting lighting_from(const Sums& sums, const View& view) {
    const auto cells = static_cast<float>(view.width * view.height);
    const auto dim = static_cast<float>(sums[dim_term]);
    const float white =
        static_cast<float>(sums[white_term]) * fast_reciprocal(max(cells - dim, 1.0f));
    Lighting lighting{{},
                      linearstep(0.11f, 0.2f, white),
                      linearstep(0.1f, 0.2f, dim * fast_reciprocal(cells)),
                      spread_of(sums, dark_term),
                      spread_of(sums, luma_term)};
    // A little paint is a banner, however pale. Much of it is a sky that an encoder has smoothed.
    // Only the palest paint counts in that, so a logo shows against such a sky too.
    const double flat = sums[painted + weight_term];
    const auto ratio = [](double above, double below) {
        const double scale = float_scale(below);
        return static_cast<float>(above * scale) *
               fast_reciprocal(static_cast<float>(below * scale));
    };
    const float flat_cells = ratio(flat * flat, sums[paint_square_term] + 1e-300);
    const float is_logo = linearstep(0.18f, 0.12f, flat_cells * fast_reciprocal(cells));
    const double paint_weight = power_of_two(-120 * is_logo);
    const auto total = [&](int term) { return sums[term] + paint_weight * sums[painted + term]; };
    CF_UNROLL
    for (int c = 0; c < 3; c++)
        lighting.airlight.value[c] =
            lerp(max(ratio(total(c), total(weight_term)), 1.0f / 255), 1, lighting.blown);
    return lighting;
}

// The result's luma is foreseen at the amounts 0, 1/2, 1 and 2, since the gate and `strength` are
// applied only after the frames are averaged.
constexpr int amounts = 4;

// How far one frame's haze level lets the filter act, from 1 down to a little below 0. So a few
// doubtful frames among clear ones leave the mean at 0 or less, which gives the input.
CF_INLINE float own_gate(float level) {
    constexpr float shut = 0.16f;
    constexpr float open = 0.28f;
    return min(max((level - shut) * (1 / (open - shut)), -0.15f), 1.0f);
}

// Of one frame, or their mean. The view's white is not scaled to 1 here.
struct Measures {
    float gate; // see own_gate
    Steering steering;
    Rgb airlight;
    float luma[amounts];    // the result's mean
    float squares[amounts]; // its mean square

    static constexpr int gate_index = 0;
    static constexpr int ratios = 1 + sizeof(Steering) / sizeof(float);
    static constexpr int count = ratios + 3 + 2 * amounts;

    // How number i grows with the exposure.
    static CF_INLINE float growth(int i, float gain) {
        return i < ratios ? 1 : i < count - amounts ? gain : gain * gain;
    }
};

using Numbers = Vector<float, Measures::count>;

} // namespace cf::dehaze
