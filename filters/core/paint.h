// SPDX-License-Identifier: LGPL-2.1-or-later
// Pictures of vector fields, painted into any colour format, for kernels and CPU loops alike.
#pragma once

#include "filters/core/colour.h"
#include "filters/core/sample.h"

namespace cf {

// The angle of (x, y) in turns from 0 to 1, within 2e-6 of a turn; 0 for no vector.
CF_INLINE float turns_of(float x, float y) {
    const float longer = max(abs(x), abs(y));
    const float ratio = longer > 0 ? saturate(min(abs(x), abs(y)) / longer) : 0;
    const float square = ratio * ratio;
    // Abramowitz and Stegun 4.4.47, over 2 pi.
    float turns =
        ratio *
        (0.15913362f +
         square * (-0.05256880f +
                   square * (0.02867033f + square * (-0.01354934f + square * 0.00331601f))));
    turns = abs(y) > abs(x) ? 0.25f - turns : turns;
    turns = x < 0 ? 0.5f - turns : turns;
    return y < 0 ? 1 - turns : turns;
}

// A direction as a saturated hue: red to the right, then clockwise (y is down) by yellow, green,
// cyan to the left, blue and magenta. `brightness` is clamped to 0..1, and NaN gives black.
CF_INLINE Rgb direction_colour(float x, float y, float brightness) {
    const float sixths = 6 * turns_of(x, y);
    const float value = saturate(brightness);
    return {{value * saturate(abs(sixths - 3) - 1), value * saturate(2 - abs(sixths - 2)),
             value * saturate(2 - abs(sixths - 4))}};
}

// Writes one code of any format at the pixel (x, y), rounded and clamped unless it is a float.
CF_INLINE void put_code(const Image& image, int c, int x, int y, float code) {
    const Format& format = image.format;
    with_sample_type(format, [&](auto sample) {
        using Sample = decltype(sample);
        sample_at<Sample>(image, c, x >> format.log2_w(c), y >> format.log2_h(c)) =
            sample_of<Sample>(code, format);
    });
}

CF_INLINE void put_opaque(const Image& image, int x, int y) {
    const Format& format = image.format;
    if (format.pixel_samples == 4 && !format.is_float()) // padding has no plane of its own
        image.row<uint8_t>(0, y)[4 * x + format.position[alpha_component]] = 255;
    else if (format.has_alpha)
        put_code(image, alpha_component, x, y, format.peak());
}

// Paints the pixels that share one chroma sample, the one at (chroma_x, chroma_y), with the Rgb
// that colour_at(x, y) gives. Chroma is their mean, and alpha is opaque. A whole picture takes
// component_width(1) by component_height(1) calls. `colour` describes `image`.
template <class ColourAt>
CF_INLINE void paint(const Image& image, const Colour& colour, int chroma_x, int chroma_y,
                     const ColourAt& colour_at) {
    const int log2_w = image.format.log2_chroma_w;
    const int log2_h = image.format.log2_chroma_h;
    const int left = chroma_x << log2_w;
    const int top = chroma_y << log2_h;
    const int right = min(left + (1 << log2_w), image.width);
    const int bottom = min(top + (1 << log2_h), image.height);
    const float share = (right - left == 2 ? 0.5f : 1.0f) * (bottom - top == 2 ? 0.5f : 1.0f);
    float second = 0;
    float third = 0;
    for (int y = top; y < bottom; y++) {
        for (int x = left; x < right; x++) {
            const Rgb rgb = colour_at(x, y);
            put_code(image, 0, x, y, colour.code(0, rgb));
            put_opaque(image, x, y);
            second += share * colour.code(1, rgb);
            third += share * colour.code(2, rgb);
        }
    }
    put_code(image, 1, left, top, second);
    put_code(image, 2, left, top, third);
}

} // namespace cf
