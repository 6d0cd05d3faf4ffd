// SPDX-License-Identifier: LGPL-2.1-or-later
// Writes rows of any format as neutral gray. Call these inside Cpu::parallel.
#pragma once

#include <algorithm>
#include <cstring>

#include "filters/core/gray.h"

namespace cf {

// From a stored sample.
template <class Sample>
Sample as_sample(uint32_t stored) {
    if constexpr (sizeof(Sample) == sizeof stored)
        return bit_cast<Sample>(stored);
    else
        return static_cast<Sample>(stored);
}

// Fills the chroma that starts at this row of pixels, if any does.
template <class Sample>
void write_neutral_chroma_row(const Image& image, int y) {
    const Format& format = image.format;
    if (format.model != Model::yuv || (y & format.log2_chroma_h) != 0)
        return;
    for (int c = 1; c < 3 && format.owns_plane(c); c++)
        std::fill_n(image.row<Sample>(c, y >> format.log2_chroma_h),
                    image.component_width(c) * format.step(c),
                    as_sample<Sample>(stored_neutral_chroma(format)));
}

// `gray` and `alpha` are stored samples. `alpha` fills padding too.
inline void write_gray_row(const Image& image, int y, const uint32_t* gray, const uint32_t* alpha) {
    with_luma_layout(image.format, [&](auto layout) {
        using L = decltype(layout);
        using Sample = typename L::Sample;
        constexpr int samples = L::pixel_samples;
        const ptrdiff_t width = image.width;
        Sample* first = image.row<Sample>(0, y);
        if constexpr (samples == 4 && !L::is_float) {
            const int alpha_position = image.format.position[alpha_component];
#pragma omp simd
            for (ptrdiff_t x = 0; x < width; x++) {
                const uint32_t pixel = packed_gray(alpha_position, gray[x], alpha[x]);
                std::memcpy(first + 4 * x, &pixel, sizeof pixel);
            }
        } else {
#pragma omp simd
            for (ptrdiff_t x = 0; x < width; x++)
                for (int i = 0; i < samples; i++)
                    first[samples * x + i] = as_sample<Sample>(i == 3 ? alpha[x] : gray[x]);
        }
        if constexpr (samples == 1) {
            for (int c = 1; L::is_rgb && c < 3; c++)
                std::copy_n(first, width, image.row<Sample>(c, y));
            write_neutral_chroma_row<Sample>(image, y);
            if (image.format.has_alpha)
                std::transform(alpha, alpha + width, image.row<Sample>(alpha_component, y),
                               [](uint32_t stored) { return as_sample<Sample>(stored); });
        }
    });
}

} // namespace cf
