// SPDX-License-Identifier: LGPL-2.1-or-later
// Single samples of any format, for kernels whose time goes elsewhere.
#pragma once

#include "filters/core/layout.h"

namespace cf {

// x and y count the samples of component c.
template <class Sample>
CF_INLINE Sample& sample_at(const Image& image, int c, int x, int y) {
    return image.row<Sample>(c, y)[x * image.format.step(c) + image.format.position[c]];
}

template <class Sample>
CF_INLINE int code_of(Sample sample, const Format& format) {
    return sizeof(Sample) == 1 ? sample : sample >> format.shift & format.max_code();
}

// Rounds and clamps, unless the sample is a float.
template <class Sample>
CF_INLINE Sample sample_of(float code, const Format& format) {
    if constexpr (sizeof(Sample) == sizeof(float))
        return code;
    const int rounded = round_small(clamp(code, 0.0f, static_cast<float>(format.max_code())));
    return static_cast<Sample>(sizeof(Sample) == 1 ? rounded : rounded << format.shift);
}

} // namespace cf
