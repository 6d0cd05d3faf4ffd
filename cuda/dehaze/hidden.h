// SPDX-License-Identifier: LGPL-2.1-or-later
// The cells that hold a transparent pixel, on a GPU.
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
        cell < cells && !all && args.is_hidden[cell]) {
        blacken(args.cells, cell);
        args.lit_trust[cell] = 0;
        args.samples->offer(args.grid, cell % args.grid.width, cell / args.grid.width, {});
    }
}

} // namespace cf::dehaze
