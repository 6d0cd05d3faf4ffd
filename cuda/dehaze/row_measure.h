// SPDX-License-Identifier: LGPL-2.1-or-later
// What mode=auto measures on one row of the grid. With one block on a multiprocessor, the time is
// that of the longest thread, so each step is spread over many.
#pragma once

#include "cuda/common/reduce.h"
#include "cuda/dehaze/patch_column.h"

namespace cf::dehaze {

// Of term_at(i), for up to grid_side of them.
template <class TermAt>
CF_DEVICE double sum_over_warp(int count, const TermAt& term_at) {
    double parts[grid_side / warp_size];
    CF_UNROLL
    for (int i = 0; i < grid_side / warp_size; i++)
        parts[i] = i * warp_size + lane() < count ? term_at(i * warp_size + lane()) : 0;
    double sum = 0;
    CF_UNROLL
    for (const double part : parts)
        sum += part;
    return reduce_warp(sum, [](double a, double b) { return a + b; });
}

// A row's cells, in shared memory.
struct MeasuredRow {
    Mean means[grid_side];
    Patch patches[grid_side];
    float paints[grid_side];
};

// For some whole warps, which share out the rows of the lattice. A lane takes a column.
template <int Warps>
CF_DEVICE void add_to_lattice(const EstimateArgs& args, const View& view, const MeasuredRow& cells,
                              int y, int warp) {
    static_assert(lattice_side == warp_size && lattice_side % Warps == 0);
    Lattice& lattice = args.findings->lattice;
    const int x = lattice_line(view.columns(args.grid), lane());
    const int i = lane() % run_samples;
    CF_NO_UNROLL
    for (int first = 0; first < lattice_side; first += Warps) {
        if (lattice_line(view.rows(args.grid), first + warp) != y)
            continue;
        const int run = lane() / run_samples * lattice_side + first + warp;
        store(&lattice.means[i][run], read_whole(cells.means + x));
        store(&lattice.patches[i][run], read_whole(cells.patches + x));
        lattice.paints[i][run] = cells.paints[x];
    }
}

// A thread's first loads for a row, which need no view.
struct RowLoads {
    Cell cell{};
    PatchColumn column;

    CF_DEVICE RowLoads(const EstimateArgs& args, int y)
        : column(args, x_in(args.grid), y, thread_x() / grid_side) {}

    CF_DEVICE void start(const EstimateArgs& args, int y) {
        cell = read_cell(args.shrunk, y * args.grid.width + x_in(args.grid));
        load_here(cell);
        column.fetch();
    }

    static CF_DEVICE int x_in(const Grid& grid) {
        return min(thread_x() % grid_side, grid.width - 1);
    }
};

// Each cell's patch, and the row's part of the frame's sums.
CF_DEVICE void measure_row(const EstimateArgs& args, const View& view, RowLoads& loads, int y) {
    CF_SHARED Rgb columns[measure_groups][grid_side];
    CF_SHARED float trust[grid_side];
    CF_SHARED float glows[grid_side];
    CF_SHARED MeasuredRow cells;
    auto* const parts = static_cast<double(*)[grid_side]>(dynamic_shared());
    const Grid& grid = args.grid;
    const int group = thread_x() / grid_side;
    const int x = thread_x() % grid_side;
    const bool is_owner = thread_x() < grid.width;
    const int index = y * grid.width + x;
    const Cell& cell = loads.cell;
    columns[group][x] = loads.column.darkest(view, trust[x]);
    sync_block();
    if (is_owner) {
        CF_UNROLL
        for (int other = 1; other < measure_groups; other++)
            columns[0][x] = darker(columns[0][x], columns[other][x]);
    } else if (group == 1) {
        cells.paints[x] = screened(cell, args.colour, view.white).shade.paint;
    } else if (group == 2) {
        glows[x] = view.glow_at(grid, x, y);
    }
    sync_block();

    if (is_owner) {
        const Mean mean = screened_mean(cell.mean, view.white);
        Rgb darkest = scaled(cell.extremes.darkest, fast_reciprocal(view.white));
        const int radius = args.plan.patch_radius;
        CF_UNROLL_OPEN(4)
        for (int i = max(x - radius, 0); i <= min(x + radius, grid.width - 1); i++)
            darkest = darker(darkest, columns[0][i]);
        const Patch patch{darkest, trust[x]};
        store(args.means + index, mean);
        store(args.patches + index, patch);
        write_whole(cells.means + x, mean);
        write_whole(cells.patches + x, patch);
        const Sums sums = sums_of(args.colour, mean, patch, cells.paints[x], glows[x]);
        CF_UNROLL
        for (int i = 0; i < terms; i++)
            parts[i][x] = view.holds(x, y) ? sums[i] : 0;
    }
    sync_block();
    const int warp = thread_x() / warp_size;
    if (warp >= terms) {
        add_to_lattice<measure_threads / warp_size - terms>(args, view, cells, y, warp - terms);
        return;
    }
    const double sum = sum_over_warp(grid.width, [&](int i) { return parts[warp][i]; });
    if (lane() == 0)
        args.findings->row_sums[warp][y] = sum;
}

} // namespace cf::dehaze
