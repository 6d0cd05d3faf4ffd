// SPDX-License-Identifier: LGPL-2.1-or-later
// The orthonormal DCT of eight numbers, and the bands of a block's coefficients.
#pragma once

#include "filters/core/vector.h"

namespace cf::denoise {

constexpr int block_side = 8;
using Line = Vector<float, block_side>;

// Half the cosines of k pi / 16.
namespace cosine {
constexpr float c1 = 0.49039264f, c2 = 0.46193977f, c3 = 0.41573481f, c4 = 0.35355339f;
constexpr float c5 = 0.27778512f, c6 = 0.19134172f, c7 = 0.09754516f;

// The odd half of the transform, which is its own transpose.
CF_INLINE Vector<float, 4> odd_half(float a, float b, float c, float d) {
    return {{c1 * a + c3 * b + c5 * c + c7 * d, c3 * a - c7 * b - c1 * c - c5 * d,
             c5 * a - c1 * b + c7 * c + c3 * d, c7 * a - c5 * b + c3 * c - c1 * d}};
}
} // namespace cosine

CF_INLINE Line dct(const Line& x) {
    using namespace cosine;
    const auto odd = odd_half(x[0] - x[7], x[1] - x[6], x[2] - x[5], x[3] - x[4]);
    const float a = x[0] + x[7], b = x[1] + x[6], c = x[2] + x[5], d = x[3] + x[4];
    return {{c4 * ((a + d) + (b + c)), odd[0], c2 * (a - d) + c6 * (b - c), odd[1],
             c4 * ((a + d) - (b + c)), odd[2], c6 * (a - d) - c2 * (b - c), odd[3]}};
}

CF_INLINE Line inverse_dct(const Line& x) {
    using namespace cosine;
    const auto odd = odd_half(x[1], x[3], x[5], x[7]);
    const float sum = c4 * (x[0] + x[4]), difference = c4 * (x[0] - x[4]);
    const float outer = c2 * x[2] + c6 * x[6], inner = c6 * x[2] - c2 * x[6];
    const float a = sum + outer, b = difference + inner, c = difference - inner, d = sum - outer;
    return {{a + odd[0], b + odd[1], c + odd[2], d + odd[3], d - odd[3], c - odd[2], b - odd[1],
             a - odd[0]}};
}

// Noise has a variance for each band of frequencies, which go by u + v.
constexpr int band_count = 4;
using Bands = Vector<float, band_count>;

CF_INLINE int band_of(int frequency) {
    return (frequency >= 3) + (frequency >= 5) + (frequency >= 8);
}

// A block's mean is in no band.
CF_INLINE float coefficients_in(int band) {
    return band == 0 ? 5.0f : band == 1 ? 9.0f : band == 2 ? 21.0f : 28.0f;
}

// Over the coefficients of this band and the finer ones.
CF_INLINE float mean_from(int first_band, const Bands& bands) {
    float sum = 0, count = 0;
    CF_UNROLL
    for (int band = first_band; band < band_count; band++) {
        sum += coefficients_in(band) * bands[band];
        count += coefficients_in(band);
    }
    return sum / count;
}

} // namespace cf::denoise
