// SPDX-License-Identifier: LGPL-2.1-or-later
// All of blockmatch but the search: a kernel for each pass, with a thread for each call, and the
// summed-area tables, T(x, y) = Σ Moments::of(sample(i, j)) over i < x and j < y.
#include "cuda/common/entry.h"
#include "cuda/common/reduce.h"
#include "filters/blockmatch/math/kernels.h"

namespace cf::blockmatch {

CF_PASS_KERNEL(blockmatch_measure_range)
CF_PASS_KERNEL(blockmatch_fold_ranges)
CF_PASS_KERNEL(blockmatch_read_samples)
CF_PASS_KERNEL(blockmatch_halve)
CF_PASS_KERNEL(blockmatch_start_field)
CF_PASS_KERNEL(blockmatch_centre_cells)
CF_PASS_KERNEL(blockmatch_drop_fill_values)
CF_PASS_KERNEL(blockmatch_verify)
CF_PASS_KERNEL(blockmatch_count_dropped)
CF_PASS_KERNEL(blockmatch_find_outliers)
CF_PASS_KERNEL(blockmatch_drop_outliers)
CF_PASS_KERNEL(blockmatch_place_nodes)
CF_PASS_KERNEL(blockmatch_deform)
CF_PASS_KERNEL(blockmatch_refine)
CF_PASS_KERNEL(blockmatch_keep_backward)
CF_PASS_KERNEL(blockmatch_check_round_trip)
CF_PASS_KERNEL(blockmatch_flood_donors)
CF_PASS_KERNEL(blockmatch_fill)
CF_PASS_KERNEL(blockmatch_median)
CF_PASS_KERNEL(blockmatch_finish_numbers)
CF_PASS_KERNEL(blockmatch_paint_field)
CF_PASS_KERNEL(blockmatch_pick_vectors)
CF_PASS_KERNEL(blockmatch_measure_totals)
CF_PASS_KERNEL(blockmatch_fold_totals)

// A warp takes a row of an image. In the table's next row, every 32nd entry gets the sum of all the
// samples to the left of it.
CF_KERNEL(blockmatch_sum_rows, warp_size* rows_per_block) {
    const LumaPlane image = block_y() ? args.images[1] : args.images[0];
    const int y = block_x() * rows_per_block + thread_y();
    if (y >= image.height)
        return;
    Moments* const row = (block_y() ? args.tables[1] : args.tables[0]).row(y + 1);
    Moments before{};
    constexpr int run = 8; // a lane's samples: more would spread a warp's loads over more lines
    CF_UNROLL_OPEN(2)
    for (int left = 0; left <= image.width; left += run * warp_size) {
        const int x = left + lane() * run;
        Moments own{};
        if (x + run <= image.width) {
            CF_UNROLL
            for (int i = 0; i < run; i++)
                own = own + Moments::of(load<uint32_t>(&image.at(x, y) + i));
        }
        const Moments through = before + scan_warp(own);
        if (x % warp_size == 0 && x <= image.width)
            store(row + x, through - own);
        before = shuffle(through, warp_size - 1);
    }
}

// A block takes 32 columns of the table, and each warp a segment of their rows: once for its total,
// and again with the totals of the segments above. The first lane has what sum_rows left.
CF_KERNEL(blockmatch_sum_columns, warp_size* column_segments) {
    CF_SHARED Moments totals[column_segments][warp_size];
    const LumaPlane image = block_y() ? args.images[1] : args.images[0];
    const Plane<Moments> table = block_y() ? args.tables[1] : args.tables[0];
    const int x = block_x() * warp_size + lane();
    const int rows = ceil_div(image.height, column_segments);
    const int top = thread_y() * rows;
    const int bottom = min(top + rows, image.height);
    const auto for_each_row = [&](const auto& take) {
        constexpr int batch = 6; // loads in flight
        for (int y = top; y < bottom; y += batch) {
            uint32_t samples[batch];
            Moments to_the_left[batch] = {};
            CF_UNROLL
            for (int i = 0; i < batch; i++) {
                const int row = min(y + i, bottom - 1);
                samples[i] = image.at(clamp(x - 1, 0, image.width - 1), row);
                if (lane() == 0)
                    to_the_left[i] = table.row(row + 1)[x];
            }
            CF_UNROLL
            for (int i = 0; i < batch; i++)
                if (y + i < bottom)
                    take(y + i, lane() == 0 ? to_the_left[i] : Moments::of(samples[i]));
        }
    };

    Moments sum{};
    for_each_row([&](int /*y*/, const Moments& moments) { sum = sum + moments; });
    totals[thread_y()][lane()] = sum;
    sync_block();
    sum = {};
    for (int segment = 0; segment < thread_y(); segment++)
        sum = sum + totals[segment][lane()];
    if (top == 0 && x <= image.width)
        table.row(0)[x] = {};
    for_each_row([&](int y, const Moments& moments) {
        sum = sum + moments;
        const Moments entry = scan_warp(sum);
        if (x <= image.width)
            table.row(y + 1)[x] = entry;
    });
}

} // namespace cf::blockmatch
