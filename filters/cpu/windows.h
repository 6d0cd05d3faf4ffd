// SPDX-License-Identifier: LGPL-2.1-or-later
// Sums and minima over square windows on the CPU. Windows are clipped at the border.
#pragma once

#include <algorithm>
#include <cmath>

#include "filters/core/box_shape.h"
#include "filters/cpu/cpu.h"

namespace cf {

// terms(x, y) gives what a pixel adds, and write(x, y, sums) takes each window of `rows`.
// `columns` is scratch memory for a row. The sums must be exact, or each stripe would round its own
// way.
template <class Sums, class Terms, class Write>
void box_sums(const BoxShape& shape, Stripe rows, Sums* columns, const Terms& terms,
              const Write& write) {
    const int width = shape.width;
    const int radius = shape.radius;
    const auto add_row = [&](int y) {
        for (int x = 0; x < width; x++)
            columns[x] = columns[x] + terms(x, y);
    };
    std::fill_n(columns, width, Sums{});
    for (int y = max(rows.begin - radius, 0); y < min(rows.begin + radius, shape.height); y++)
        add_row(y);

    for (int y = rows.begin; y < rows.end; y++) {
        if (y + radius < shape.height)
            add_row(y + radius);
        Sums window{};
        for (int x = 0; x < min(radius, width); x++)
            window = window + columns[x];
        for (int x = 0; x < width; x++) {
            if (x + radius < width)
                window = window + columns[x + radius];
            write(x, y, window);
            if (x >= radius)
                window = window - columns[x - radius];
        }
        if (y >= radius)
            for (int x = 0; x < width; x++)
                columns[x] = columns[x] - terms(x, y - radius);
    }
}

// The minimum around each pixel of row y, for `Channels` interleaved values. It is left at the
// start of `padded`, which has room for a row and a radius on each side.
template <int Channels>
void window_minima(const BoxShape& shape, Plane<const float> values, int y, float* padded) {
    const int count = shape.width * Channels;
    const int margin = shape.radius * Channels;
    std::fill_n(padded, count + 2 * margin, INFINITY);
    const auto lower = [](float* to, const float* from, int length) {
#pragma omp simd
        for (int i = 0; i < length; i++)
            to[i] = min(to[i], from[i]);
    };
    const int last = min(y + shape.radius, shape.height - 1);
    for (int row = max(y - shape.radius, 0); row <= last; row += 3) {
        const float* const three[] = {values.row(row), values.row(min(row + 1, last)),
                                      values.row(min(row + 2, last))};
        float* const to = padded + margin;
#pragma omp simd
        for (int i = 0; i < count; i++)
            to[i] = min(min(to[i], three[0][i]), min(three[1][i], three[2][i]));
    }

    // Each pass doubles the span that a value stands for.
    const int side = 2 * shape.radius + 1;
    for (int span = 1; span < side;) {
        const int reach = min(span, side - span);
        span += reach;
        lower(padded, padded + ptrdiff_t{reach} * Channels, count + (side - span) * Channels);
    }
}

} // namespace cf
