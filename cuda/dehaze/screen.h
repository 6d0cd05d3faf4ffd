// SPDX-License-Identifier: LGPL-2.1-or-later
// What of a frame is the scene, on a GPU.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/dehaze/math/hidden.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

CF_DEVICE void find_hidden(const HiddenArgs& args) {
    const Grid& grid = args.grid;
    const int thread = block_x() * hidden_threads + thread_x();
    const int cell = min(thread / hidden_lanes, grid.cells() - 1);
    const int own = has_hidden_pixel(args.input, grid, cell % grid.width, cell / grid.width,
                                     thread % hidden_lanes, hidden_lanes);
    const int any = reduce_warp<hidden_lanes>(own, [](int a, int b) { return a | b; });
    if (thread == cell * hidden_lanes)
        args.is_hidden[cell] = any;
}

CF_DEVICE void blacken_hidden(const HiddenArgs& args) {
    const int cells = args.grid.cells();
    int all = 1;
    for (int i = thread_x(); i < cells; i += hidden_threads)
        all &= args.is_hidden[i];
    all = reduce_block(all, [](int a, int b) { return a & b; });
    if (const int cell = block_x() * hidden_threads + thread_x();
        cell < cells && !all && args.is_hidden[cell])
        blacken(args.cells, cell);
}

// For the whole block. A few cells are enough to show that most frames are not dim.
CF_DEVICE float find_white(const EstimateArgs& args) {
    const int cells = args.grid.cells();
    const float* const peaks = args.shrunk.peaks;
    float peak = reduce_block(load<float>(peaks + middle_of(thread_x(), screen_threads, cells)),
                              [](float a, float b) { return max(a, b); });
    if (peak < least_lit_peak) {
        CF_UNROLL_OPEN(8)
        for (int i = thread_x(); i < cells; i += screen_threads)
            peak = peaks[i] > peak ? peaks[i] : peak;
        peak = reduce_block(peak, [](float a, float b) { return max(b, a); });
    }
    return white_for(peak, args.colour.transfer);
}

// A thread takes one line of one side.
CF_DEVICE void find_view(const EstimateArgs& args) {
    constexpr int side_warps = BarSearch::most_lines / warp_size;
    CF_SHARED int depths[BarSearch::sides][side_warps];
    const int side = thread_x() / BarSearch::most_lines;
    const int line = thread_x() % BarSearch::most_lines;
    const BarSearch search(args.shrunk.means, args.grid, side);
    const float white = find_white(args);
    const int depth =
        reduce_warp(search.depth_at(line, white), [](int a, int b) { return max(a, b); });
    if (lane() == 0)
        depths[side][line / warp_size] = depth;
    sync_block();
    if (thread_x() > 0)
        return;
    int bars[BarSearch::sides] = {};
    CF_UNROLL
    for (int i = 0; i < BarSearch::sides * side_warps; i++)
        bars[i / side_warps] = max(bars[i / side_warps], depths[i / side_warps][i % side_warps]);
    args.findings->view = view_inside(args.grid, bars, white);
}

CF_DEVICE void screen_cells(const EstimateArgs& args, int index) {
    const int read_at = min(index, args.grid.cells() - 1);
    const Cell cell{load<Mean>(args.shrunk.means + read_at),
                    load<Extremes>(args.shrunk.extremes + read_at),
                    load<float>(args.shrunk.peaks + read_at)};
    const Screened result = screened(cell, args.colour, find_white(args));
    if (index != read_at)
        return;
    store(args.cells.means + index, result.mean);
    store(args.cells.shades + index, result.shade);
    args.cells.trust[index] = result.trust;
}

} // namespace cf::dehaze
