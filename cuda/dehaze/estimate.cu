// SPDX-License-Identifier: LGPL-2.1-or-later
// The estimates of mode=auto: the grid of cells gives the airlight and the haze to remove, and a
// guided filter turns that into a line in luma for each cell. The grid is so small that a launch
// costs more than its work, so there are as few as the sums allow.
//
// On the grid a thread block takes a row, and a thread a cell. A sum over the whole grid is left as
// one term a row, which the next launch adds up: that fixes the order. A block's time also goes by
// the lines of memory that it asks for, so one launch writes in the order in which the next reads.
#include "cuda/common/entry.h"
#include "cuda/dehaze/hidden.h"
#include "cuda/dehaze/link.h"
#include "cuda/dehaze/region.h"
#include "cuda/dehaze/row_fit.h"
#include "cuda/dehaze/row_measure.h"
#include "cuda/dehaze/verdict.h"
#include "cuda/dehaze/view_search.h"

namespace cf::dehaze {

CF_KERNEL(dehaze_find_hidden, hidden_threads) {
    find_hidden(args);
}

CF_KERNEL(dehaze_blacken, hidden_threads) {
    blacken_hidden(args);
}

// Four jobs that need nothing of each other. The longest come first.
CF_KERNEL(dehaze_measure, measure_threads, 1) {
    if (block_y() == 1) {
        sum_earlier(args);
        return;
    }
    const int y = block_y() - 2 - regions;
    const ViewSearch search(args);
    RowLoads row(args, y);
    if (y >= 0)
        row.start(args, y);
    const View view = search.finish();
    if (block_y() == 0)
        link_frame(args, view);
    else if (y < 0)
        look_at_region(args, view, block_y() - 2);
    else
        measure_row(args, view, row, y);
}

// The first block gives the verdict, and each other one a row of the guided filter.
CF_KERNEL(dehaze_fit, fit_threads) {
    const bool has_row = block_y() > 0;
    RowFit row(args, max(block_y() - 1, 0));
    const Steered& steered = steer(args, [&] {
        if (has_row)
            row.fetch();
    });
    if (has_row)
        row.finish(Removal(steered.steadied), steered.view.white);
    else
        give_verdict(args, steered);
}

} // namespace cf::dehaze
