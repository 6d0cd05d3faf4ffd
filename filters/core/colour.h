// SPDX-License-Identifier: LGPL-2.1-or-later
// What the codes of a frame mean.
#pragma once

#include "filters/core/image.h"

namespace cf {

enum class Transfer : int { sdr, pq, hlg };

struct Rgb {
    float value[3];
};

// What a frame's codes mean. A code is a sample at the format's own depth: 0 to 1023 for P010.
struct Colour {
    float zero[3];        // the codes of black
    float lowest[3];      // the least nominal code of each component
    float highest[3];     // the greatest
    float weight[3];      // of R, G and B in luma
    float to_rgb[3][3];   // from codes less `zero`, to RGB from 0 to 1
    float from_rgb[3][3]; // the inverse
    Transfer transfer;
    bool wide_gamut; // BT.2020 primaries

    // Clamped to 0..1.
    CF_INLINE Rgb rgb(float code0, float code1, float code2) const {
        Rgb result;
        CF_UNROLL
        for (int c = 0; c < 3; c++)
            result.value[c] =
                saturate(to_rgb[c][0] * (code0 - zero[0]) + to_rgb[c][1] * (code1 - zero[1]) +
                         to_rgb[c][2] * (code2 - zero[2]));
        return result;
    }
    // How far a component's code moves when this colour is added.
    CF_INLINE float codes_in(int c, const Rgb& colour) const {
        return from_rgb[c][0] * colour.value[0] + from_rgb[c][1] * colour.value[1] +
               from_rgb[c][2] * colour.value[2];
    }
    CF_INLINE float code(int c, const Rgb& colour) const { return zero[c] + codes_in(c, colour); }
    CF_INLINE float luma(const Rgb& colour) const {
        return weight[0] * colour.value[0] + weight[1] * colour.value[1] +
               weight[2] * colour.value[2];
    }
};

CF_INLINE void set_yuv_matrices(Colour& colour, float luma_range, float chroma_range) {
    const auto [red, green, blue] = colour.weight;
    const float u_to_blue = 2 * (1 - blue) / chroma_range;
    const float v_to_red = 2 * (1 - red) / chroma_range;
    const float chroma_to_rgb[3][2] = {
        {0, v_to_red}, {-u_to_blue * blue / green, -v_to_red * red / green}, {u_to_blue, 0}};
    for (int c = 0; c < 3; c++) {
        colour.to_rgb[c][0] = 1 / luma_range;
        colour.to_rgb[c][1] = chroma_to_rgb[c][0];
        colour.to_rgb[c][2] = chroma_to_rgb[c][1];
        colour.from_rgb[0][c] = colour.weight[c] * luma_range;
        colour.from_rgb[1][c] = ((c == 2 ? 1.0f : 0.0f) - colour.weight[c]) / u_to_blue;
        colour.from_rgb[2][c] = ((c == 0 ? 1.0f : 0.0f) - colour.weight[c]) / v_to_red;
    }
}

constexpr Rgb bt601_weights{{0.299f, 0.587f, 0.114f}};

// Of SDR with BT.709's primaries. `weights` are those of R, G and B in luma.
CF_INLINE Colour colour_of(const Format& format, const Rgb& weights, bool limited) {
    Colour colour{.weight = {weights.value[0], weights.value[1], weights.value[2]}};
    const float peak = format.peak();
    const float step8 = (peak + 1) / 256;
    for (int c = 0; c < 3; c++) {
        colour.lowest[c] = limited ? 16 * step8 : 0;
        colour.highest[c] = limited ? (format.is_chroma(c) ? 240.0f : 235.0f) * step8 : peak;
        colour.zero[c] = format.is_chroma(c) ? 128 * step8 : colour.lowest[c];
    }

    const float luma_range = colour.highest[0] - colour.lowest[0];
    if (format.model == Model::yuv) {
        set_yuv_matrices(colour, luma_range, colour.highest[1] - colour.lowest[1]);
        return colour;
    }
    const bool gray = format.model == Model::gray;
    for (int c = 0; c < 3; c++) {
        colour.to_rgb[c][gray ? 0 : c] = 1 / luma_range;
        colour.from_rgb[gray ? 0 : c][c] = gray ? colour.weight[c] * luma_range : luma_range;
    }
    return colour;
}

} // namespace cf
