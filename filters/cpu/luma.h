// SPDX-License-Identifier: LGPL-2.1-or-later
// Rows of luma on the CPU. Call these inside Cpu::parallel, which vectorises them.
#pragma once

#include "filters/core/luma.h"

namespace cf {

template <class L, class T>
void read_luma_row(const LumaRow<L> row, int width, T* values) {
#pragma omp simd
    for (int x = 0; x < width; x++)
        values[x] = static_cast<T>(row.value(x));
}

// Writes the luma of a row of any format, image.width values in all. T must hold the codes.
template <class T>
void read_luma_row(const Image& image, int y, T* values) {
    with_luma_layout(image.format, [&](auto layout) {
        read_luma_row(LumaRow<decltype(layout)>(image, y), image.width, values);
    });
}

} // namespace cf
