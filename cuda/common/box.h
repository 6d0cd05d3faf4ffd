// SPDX-License-Identifier: LGPL-2.1-or-later
// Exact sums over square windows, at a cost that does not grow with the radius.
//
// A block takes a strip of columns and walks down a band of rows. Each thread keeps running sums of
// its own columns; a prefix sum across the block then gives each window as one difference.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/core/box_shape.h"

namespace cf {

// read(x, y) loads `Columns` neighbouring pixels, terms(loaded, i) gives what pixel i adds to the
// sums, and write(x, y, sums) takes the windows of those pixels. x is a multiple of `Columns`, so
// the last run of a row may pass its end: those pixels get the window of the row's last one.
template <class Sums, int Threads, int Columns, Border border = Border::clip, class Read,
          class Terms, class Write>
CF_DEVICE void box_sums(const BoxShape& shape, const Read& read, const Terms& terms,
                        const Write& write) {
    constexpr int channels = sizeof(Sums) / sizeof(uint64_t);
    constexpr bool repeats = border == Border::repeat;
    // Laid out so that neighbouring threads use neighbouring banks.
    CF_SHARED uint64_t prefix[channels][Columns][Threads];
    CF_SHARED Sums warp_total[Threads / warp_size];

    const int strip_begin = block_x() * shape.strip_columns;
    const int strip_end = min(strip_begin + shape.strip_columns, shape.width);
    const int origin = max(strip_begin - shape.halo, 0);
    const int x = origin + thread_x() * Columns;
    const int read_x = min(x, (min(strip_end + shape.radius, shape.width) - 1) / Columns * Columns);
    const int band_begin = block_y() * shape.band_rows;
    const int band_end = min(band_begin + shape.band_rows, shape.height);

    // Columns past the edge or the halo sum garbage, which no window takes in.
    Sums column[Columns] = {};
    const auto add = [&](const auto& loaded) {
        CF_UNROLL
        for (int i = 0; i < Columns; i++)
            column[i] = column[i] + terms(loaded, i);
    };
    const auto centre = [&](int i) { return i == 0 ? x : min(x + i, shape.width - 1); };
    const auto prefix_through = [&](int image_x) {
        const auto index = static_cast<unsigned>(image_x - origin);
        Sums sums;
        CF_UNROLL
        for (int c = 0; c < channels; c++)
            sums[c] = prefix[c][index % Columns][index / Columns];
        return sums;
    };

    // Loads go out in batches, since one at a time would wait for memory on every row.
    constexpr int batch = sizeof(read(0, 0)) <= 16 ? 8 : 4;
    const int first_end = min(band_begin + shape.radius + 1, shape.height);
    for (int y = max(band_begin - shape.radius, 0); y < first_end; y += batch) {
        decltype(read(0, 0)) loaded[batch];
        CF_UNROLL
        for (int i = 0; i < batch; i++)
            loaded[i] = read(read_x, min(y + i, first_end - 1));
        CF_UNROLL
        for (int i = 0; i < batch; i++)
            if (y + i < first_end)
                add(loaded[i]);
    }
    if constexpr (repeats) {
        const auto repeat_row = [&](int y, int times) {
            if (times <= 0)
                return;
            const auto loaded = read(read_x, y);
            CF_UNROLL
            for (int i = 0; i < Columns; i++)
                column[i] = column[i] + terms(loaded, i) * times;
        };
        repeat_row(0, shape.radius - band_begin);
        repeat_row(shape.height - 1, band_begin + shape.radius + 1 - shape.height);
    }
    const auto repeat_columns = [&](auto& window) {
        if (x < shape.radius) {
            const Sums first = prefix_through(0);
            CF_UNROLL
            for (int i = 0; i < Columns; i++)
                window[i] = window[i] + first * max(shape.radius - centre(i), 0);
        }
        if (x + Columns + shape.radius > shape.width) {
            Sums last = prefix_through(shape.width - 1);
            if (shape.width > 1)
                last = last - prefix_through(shape.width - 2);
            CF_UNROLL
            for (int i = 0; i < Columns; i++)
                window[i] = window[i] + last * max(centre(i) + shape.radius + 1 - shape.width, 0);
        }
    };

    for (int y = band_begin; y < band_end; y++) {
        const auto entering = read(read_x, min(y + shape.radius + 1, shape.height - 1));
        const auto leaving = read(read_x, max(y - shape.radius, 0));

        Sums own = column[0];
        CF_UNROLL
        for (int i = 1; i < Columns; i++)
            own = own + column[i];
        Sums running = scan_warp(own);
        if (lane() == warp_size - 1)
            warp_total[thread_x() / warp_size] = running;
        sync_block();
        for (int warp = 0; warp < thread_x() / warp_size; warp++)
            running = running + warp_total[warp];
        CF_UNROLL
        for (int i = Columns - 1; i >= 0; i--) {
            CF_UNROLL
            for (int c = 0; c < channels; c++)
                prefix[c][i][thread_x()] = running[c];
            running = running - column[i];
        }
        sync_block();

        if (x >= strip_begin && x < strip_end) {
            Sums window[Columns];
            CF_UNROLL
            for (int i = 0; i < Columns; i++) {
                window[i] = prefix_through(min(x + i + shape.radius, shape.width - 1));
                if (centre(i) - shape.radius > origin)
                    window[i] = window[i] - prefix_through(centre(i) - shape.radius - 1);
            }
            if constexpr (repeats)
                repeat_columns(window);
            write(x, y, window);
        }

        if (repeats || y + shape.radius + 1 < shape.height)
            add(entering);
        if (repeats || y >= shape.radius) {
            CF_UNROLL
            for (int i = 0; i < Columns; i++)
                column[i] = column[i] - terms(leaving, i);
        }
    }
}

} // namespace cf
