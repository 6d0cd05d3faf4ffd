// SPDX-License-Identifier: LGPL-2.1-or-later
// The summed-area tables of two images: T(x, y) = Σ Entry::of(sample(i, j)) over i < x and j < y.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/blockmatch/math/tile.h"

namespace cf::blockmatch {

// A warp takes a row of an image. In the table's next row, every 32nd entry gets the sum of all the
// samples to the left of it.
template <class Entry>
CF_DEVICE void sum_rows(const IntegrateArgs& args) {
    const LumaPlane image = block_y() ? args.images[1] : args.images[0];
    const int y = block_x() * rows_per_block + thread_y();
    if (y >= image.height)
        return;
    Entry* const row = args.tables.of<Entry>(block_y()).table.row(y + 1);
    Entry before{};
    constexpr int run = 8;   // a lane's samples: more would spread a warp's loads over more lines
    constexpr int batch = 4; // runs whose loads are under way at once
    for (int left = 0; left <= image.width; left += batch * run * warp_size) {
        const auto start_of = [&](int i) { return left + (i * warp_size + lane()) * run; };
        uint32_t samples[batch][run];
        CF_UNROLL
        for (int i = 0; i < batch * run; i++)
            samples[i / run][i % run] =
                load<uint32_t>(&image.at(min(start_of(i / run) + i % run, image.width - 1), y));
        CF_UNROLL
        for (int i = 0; i < batch; i++) {
            if (left + i * run * warp_size > image.width)
                break;
            Entry own{}; // what it has from beyond the row reaches no entry
            CF_UNROLL
            for (const uint32_t sample : samples[i])
                own = own + Entry::of(sample);
            const Entry through = before + scan_warp(own);
            if (const int x = start_of(i); x % warp_size == 0 && x <= image.width)
                store(row + x, through - own);
            before = shuffle(through, warp_size - 1);
        }
    }
}

// A block takes 32 columns of the table, and each warp a segment of their rows: once for its total,
// and again with the totals of the segments above. The first lane has what sum_rows left.
template <class Entry>
CF_DEVICE void sum_columns(const IntegrateArgs& args) {
    CF_SHARED Entry totals[column_segments][warp_size];
    const LumaPlane image = block_y() ? args.images[1] : args.images[0];
    const Plane<Entry> table = args.tables.of<Entry>(block_y()).table;
    const int x = block_x() * warp_size + lane();
    const int rows = ceil_div(image.height, column_segments);
    // From a shuffle, the assembler knows that all lanes take the same branches.
    const int top = shuffle(thread_y(), 0) * rows;
    const int bottom = min(top + rows, image.height);
    const auto for_each_row = [&](const auto& take) {
        constexpr int batch = 6; // loads in flight
        for (int y = top; y < bottom; y += batch) {
            uint32_t samples[batch];
            Entry to_the_left[batch] = {};
            CF_UNROLL
            for (int i = 0; i < batch; i++) {
                const int row = min(y + i, bottom - 1);
                samples[i] = load<uint32_t>(&image.at(clamp(x - 1, 0, image.width - 1), row));
                if (lane() == 0)
                    to_the_left[i] = entry_of(table, x, row + 1);
            }
            CF_UNROLL
            for (int i = 0; i < batch; i++)
                if (y + i < bottom)
                    take(y + i, lane() == 0 ? to_the_left[i] : Entry::of(samples[i]));
        }
    };

    Entry sum{};
    for_each_row([&](int /*y*/, const Entry& moments) { sum = sum + moments; });
    totals[thread_y()][lane()] = sum;
    sync_block();
    sum = {};
    for (int segment = 0; segment < thread_y(); segment++)
        sum = sum + totals[segment][lane()];
    if (top == 0 && x <= image.width)
        table.row(0)[x] = {};
    for_each_row([&](int y, const Entry& moments) {
        sum = sum + moments;
        const Entry entry = scan_warp(sum);
        if (x <= image.width)
            store(&entry_of(table, x, y + 1), entry);
    });
}

} // namespace cf::blockmatch
