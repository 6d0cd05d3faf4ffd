// SPDX-License-Identifier: LGPL-2.1-or-later
// Arrays with any strides, to and from the layouts that the algorithms are compiled for.
#pragma once

#include "filters/core/kernel.h"

namespace cf {

// Where each component's samples lie. Strides are in bytes.
struct Strided {
    uint8_t* first[4];
    ptrdiff_t across[4];
    ptrdiff_t down[4];

    template <class Sample>
    CF_INLINE Sample& at(int c, int x, int y) const {
        return *reinterpret_cast<Sample*>(first[c] + y * down[c] + x * across[c]);
    }
};

CF_INLINE int components_of(const Format& format) {
    return format.has_alpha ? 4 : format.colour_components();
}

CF_INLINE Strided strided(const Image& image) {
    const Format& format = image.format;
    Strided result{};
    for (int c = 0; c < components_of(format); c++) {
        result.first[c] = image.data[c] + format.position[c] * format.sample_bytes;
        result.across[c] = format.step(c) * format.sample_bytes;
        result.down[c] = image.pitch[c];
    }
    return result;
}

// A pass over the pixels.
struct CopyStrided {
    Strided from;
    Strided to;
    Format format;

    CF_INLINE void operator()(int x, int y) const {
        with_sample_type(format, [&](auto sample) {
            using Sample = decltype(sample);
            CF_UNROLL
            for (int c = 0; c < 4; c++) {
                const int column = x >> format.log2_w(c);
                const int row = y >> format.log2_h(c);
                const bool is_first =
                    column << format.log2_w(c) == x && row << format.log2_h(c) == y;
                if (c < components_of(format) && is_first)
                    to.at<Sample>(c, column, row) = from.at<Sample>(c, column, row);
            }
        });
    }
};

CF_DECLARE_PASS(common_strided, copy_strided, CopyStrided);

} // namespace cf
