// SPDX-License-Identifier: LGPL-2.1-or-later
// Exact sums over square windows, at a cost that does not grow with the radius.
//
// A block takes a strip of columns and walks down a band of rows. Each thread keeps running sums of
// its own columns; a prefix sum across the block then gives each window as one difference.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/core/box_shape.h"
#include "filters/core/vector.h"

namespace cf {

namespace detail {

// The sums of a row's columns from the first of a strip's halo on.
template <class Sums, int Threads, int Columns>
struct RowPrefix {
    struct alignas(8) Word : Words<2> {};
    struct alignas(8) Total {
        Sums sums;
    };
    static constexpr int words = sizeof(Sums) / sizeof(Word);
    using Split = Vector<Word, words>;
    static constexpr int empty = Columns * Threads; // the place of the sum of no columns

    Word through[words][empty + 1];
    Total of_warp[Threads / warp_size];

    // Neighbouring threads use neighbouring banks.
    static CF_DEVICE int place_of(int column) {
        const auto index = static_cast<unsigned>(column);
        return column < 0 ? empty : static_cast<int>(index % Columns * Threads + index / Columns);
    }
    CF_DEVICE Sums get(int place) const {
        Split split;
        CF_UNROLL
        for (int i = 0; i < words; i++)
            split[i] = read_whole(&through[i][place]);
        return bit_cast<Sums>(split);
    }
    CF_DEVICE void set(int place, const Sums& sums) {
        const auto split = bit_cast<Split>(sums);
        CF_UNROLL
        for (int i = 0; i < words; i++)
            write_whole(&through[i][place], split[i]);
    }

    // The whole block must call it.
    CF_DEVICE void sum_up(const Sums (&column)[Columns]) {
        Sums own = column[0];
        CF_UNROLL
        for (int i = 1; i < Columns; i++)
            own = own + column[i];
        Sums running = scan_warp(own);
        if (lane() == warp_size - 1)
            of_warp[thread_x() / warp_size].sums = running;
        sync_block();
        constexpr int warps = Threads / warp_size;
        const int other = lane() & (warps - 1);
        const Sums before = thread_x() >= (other + 1) * warp_size ? of_warp[other].sums : Sums{};
        running = running + reduce_warp<warps>(before, [](Sums a, Sums b) { return a + b; });
        CF_UNROLL
        for (int i = Columns - 1; i >= 0; i--) {
            set(i * Threads + thread_x(), running);
            running = running - column[i];
        }
        sync_block();
    }
};

// Calls add(read(y)) for each row in the window of the band's first one.
template <class Read, class Add>
CF_DEVICE void read_first_window(const BoxShape& shape, const Read& read, const Add& add) {
    // Loads go out in batches, since one at a time would wait for memory on every row. Where the
    // first windows of bands overlap, this order has them read a row at one time, from the cache.
    constexpr int batch = sizeof(read(0)) <= 16 ? 8 : 4;
    const int band_begin = block_y() * shape.band_rows;
    const int first_end = min(band_begin + shape.radius + 1, shape.height);
    int start = max(band_begin - shape.radius, 0), next = start;
    const auto read_next = [&] {
        const auto loaded = read(min(next, first_end - 1));
        next = next + shape.band_rows < first_end ? next + shape.band_rows : ++start;
        return loaded;
    };
    CF_NO_UNROLL
    for (int left = first_end - start; left > 0; left -= batch) {
        decltype(read(0)) loaded[batch];
        CF_UNROLL
        for (auto& row : loaded)
            row = read_next();
        load_here(loaded);
        CF_UNROLL
        for (int i = 0; i < batch; i++)
            if (i < left)
                add(loaded[i]);
    }
}

struct Unknown {};

} // namespace detail

// read(x, y) loads `Columns` neighbouring pixels, terms(loaded, i) gives what pixel i adds to the
// sums, and write(x, y, sums, own) takes the windows of those pixels. `own` is read_own(x, y),
// which has loaded while the sums were made. x is a multiple of `Columns`, so the last run of a row
// may pass its end: those pixels get the window of the row's last one. A caller that knows the
// columns' sums down the window of the band's first row may give them as first_window(x).
template <class Sums, int Threads, int Columns, Border border, class Read, class Terms,
          class ReadOwn, class Write, class First = detail::Unknown>
CF_DEVICE void box_sums(const BoxShape& shape, const Read& read, const Terms& terms,
                        const ReadOwn& read_own, const Write& write,
                        const First& first_window = {}) {
    constexpr bool repeats = border == Border::repeat;
    using Prefix = detail::RowPrefix<Sums, Threads, Columns>;
    CF_SHARED Prefix prefix;
    if (thread_x() == 0)
        prefix.set(Prefix::empty, {});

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
        return prefix.get(Prefix::place_of(image_x - origin));
    };

    if constexpr (requires { first_window(0); }) {
        const auto given = first_window(read_x);
        CF_UNROLL
        for (int i = 0; i < Columns; i++)
            column[i] = given[i];
    } else {
        detail::read_first_window(
            shape, [&](int y) { return read(read_x, y); }, add);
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
            const Sums last = prefix_through(shape.width - 1) - prefix_through(shape.width - 2);
            CF_UNROLL
            for (int i = 0; i < Columns; i++)
                window[i] = window[i] + last * max(centre(i) + shape.radius + 1 - shape.width, 0);
        }
    };

    int window_end[Columns], before_window[Columns];
    CF_UNROLL
    for (int i = 0; i < Columns; i++) {
        window_end[i] = Prefix::place_of(min(x + i + shape.radius, shape.width - 1) - origin);
        before_window[i] = Prefix::place_of(centre(i) - shape.radius - 1 - origin);
    }
    const bool is_near_edge = x < shape.radius || x + Columns + shape.radius > shape.width;

    CF_NO_UNROLL
    for (int y = band_begin; y < band_end; y++) {
        const auto own = read_own(read_x, y);
        const auto entering = read(read_x, min(y + shape.radius + 1, shape.height - 1));
        const auto leaving = read(read_x, max(y - shape.radius, 0));
        prefix.sum_up(column);

        if (x >= strip_begin && x < strip_end) {
            Sums window[Columns];
            CF_UNROLL
            for (int i = 0; i < Columns; i++)
                window[i] = prefix.get(window_end[i]) - prefix.get(before_window[i]);
            if (repeats && is_near_edge)
                repeat_columns(window);
            write(x, y, window, own);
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

// The same for a write(x, y, sums).
template <class Sums, int Threads, int Columns, Border border = Border::clip, class Read,
          class Terms, class Write>
CF_DEVICE void box_sums(const BoxShape& shape, const Read& read, const Terms& terms,
                        const Write& write) {
    box_sums<Sums, Threads, Columns, border>(
        shape, read, terms, [](int /*x*/, int /*y*/) { return 0; },
        [&](int x, int y, const Sums* sums, int /*own*/) { write(x, y, sums); });
}

} // namespace cf
