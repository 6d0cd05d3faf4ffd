// SPDX-License-Identifier: LGPL-2.1-or-later
// The summed-area tables of two images: T(x, y) = Σ Entry::of(sample(i, j)) over i < x and j < y.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/blockmatch/math/tile.h"

namespace cf::blockmatch {

// The rows that sum_columns takes at once.
constexpr int table_batch = 12;

// Where sum_rows leaves the sum of row y's samples left of column x, a multiple of 32. Those of a
// batch lie side by side, in the entries that sum_columns then replaces first.
template <class Entry>
CF_DEVICE Entry& carry_of(const Plane<Entry>& table, int x, unsigned y) {
    static_assert(table_batch <= table_alignment);
    return entry_of(table, x + y % table_batch, y - y % table_batch + 1);
}

// A warp takes a row of an image.
template <class Entry>
CF_DEVICE void sum_rows(const IntegrateArgs& args) {
    const LumaPlane image = block_y() ? args.images[1] : args.images[0];
    const int y = block_x() * rows_per_block + shuffle(thread_y(), 0);
    if (y >= image.height)
        return;
    Entry* const carries = &carry_of(args.tables.of<Entry>(block_y()).table, 0, y);
    const uint32_t* const row = &image.at(0, y);
    constexpr int run = 8;   // a lane's samples: more would spread a warp's loads over more lines
    constexpr int batch = 4; // runs whose loads are under way at once
    using Run = Words<run>;
    const bool has_whole_runs =
        image.width % run == 0 && reinterpret_cast<uintptr_t>(image.data) % 16 == 0;
    Entry before{};
    CF_NO_UNROLL
    for (int left = 0; left <= image.width; left += batch * run * warp_size) {
        const auto start_of = [&](int i) { return left + (i * warp_size + lane()) * run; };
        // What a run has from beyond the row reaches no entry.
        Run runs[batch];
        if (has_whole_runs) {
            CF_UNROLL
            for (int i = 0; i < batch; i++)
                runs[i] = load<Run>(row + min(start_of(i), image.width - run));
        } else {
            CF_UNROLL
            for (int i = 0; i < batch * run; i++)
                runs[i / run].word[i % run] =
                    load<uint32_t>(row + min(start_of(i / run) + i % run, image.width - 1));
        }
        CF_UNROLL
        for (int i = 0; i < batch; i++) {
            Entry own{};
            CF_UNROLL
            for (const uint32_t sample : runs[i].word)
                own = own + Entry::of(sample);
            const Entry through = before + scan_warp(own);
            if (const int x = start_of(i); x % warp_size == 0 && x <= image.width)
                store(carries + x, through - own);
            before = shuffle(through, warp_size - 1);
        }
    }
}

// A block takes 32 columns of the table, and each warp a segment of their rows: once for its total,
// and again with the totals of the segments above. The first lane sums the carries.
template <class Entry>
CF_DEVICE void sum_columns(const IntegrateArgs& args) {
    CF_SHARED Entry totals[column_segments][warp_size];
    CF_SHARED Entry carries[column_segments][table_batch];
    const LumaPlane image = block_y() ? args.images[1] : args.images[0];
    const Plane<Entry> table = args.tables.of<Entry>(block_y()).table;
    const int left = block_x() * warp_size;
    const int x = left + lane();
    // From a shuffle, the assembler knows that all lanes take the same branches.
    const int segment = shuffle(thread_y(), 0);
    const int rows = align_up(ceil_div(image.height, column_segments), table_batch);
    const int top = segment * rows;
    const int bottom = min(top + rows, image.height);
    // What a batch has from below the image reaches no entry.
    struct Batch {
        uint32_t samples[table_batch];
        Entry carry; // of the lane's row
    };
    const uint32_t* const column = &image.at(clamp(x - 1, 0, image.width - 1), 0);
    const auto read = [&](int y) {
        Batch batch{};
        if (lane() < table_batch)
            batch.carry = (&carry_of(table, left, y))[lane()];
        CF_UNROLL
        for (int i = 0; i < table_batch; i++)
            batch.samples[i] = load<uint32_t>(
                column + static_cast<uint32_t>(min(y + i, image.height - 1) * image.width));
        return batch;
    };

    Entry sum{};
    Entry carried{};
    CF_NO_UNROLL
    for (int y = top; y < bottom; y += table_batch) {
        const Batch batch = read(y);
        carried = carried + batch.carry;
        CF_UNROLL
        for (const uint32_t sample : batch.samples)
            sum = sum + Entry::of(sample);
    }
    carried = reduce_warp<warp_size / 2>(carried, [](Entry a, Entry b) { return a + b; });
    if (lane() == 0)
        sum = carried;
    totals[segment][lane()] = sum;
    sync_block();
    if (top >= bottom)
        return;

    Batch batch = read(top);
    sum = {};
    CF_UNROLL_BY(4)
    for (int above = 0; above < segment; above++)
        sum = sum + totals[above][lane()];
    if (top == 0 && x <= image.width)
        table.row(0)[x] = {};
    CF_NO_UNROLL
    for (int y = top; y < bottom; y += table_batch) {
        const Batch now = batch;
        if (y + table_batch < bottom)
            batch = read(y + table_batch);
        sync_warp();
        if (lane() < table_batch)
            write_whole(&carries[segment][lane()], now.carry);
        sync_warp();
        CF_UNROLL
        for (int i = 0; i < table_batch; i++) {
            sum =
                sum + (lane() == 0 ? read_whole(&carries[segment][i]) : Entry::of(now.samples[i]));
            const Entry entry = scan_warp(sum);
            if (x <= image.width && y + i < bottom)
                store(&entry_of(table, x, y + i + 1), entry);
        }
    }
}

} // namespace cf::blockmatch
