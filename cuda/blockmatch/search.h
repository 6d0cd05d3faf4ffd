// SPDX-License-Identifier: LGPL-2.1-or-later
// Scores a window of offsets (math/score.h) at each pixel, and keeps the peak.
//
// Most tiles need only the sums of their products. Those near pixels with no data have a slower
// kernel. Both are launched over the whole frame, and a thread block leaves at once if its tile is
// of the other kind.
#pragma once

#include "cuda/blockmatch/sliding_search.h"

namespace cf::blockmatch {

CF_DEVICE bool meets_gaps(const TileArgs& args, const Rect& tile, Shift centre) {
    const Search& search = args.search;
    const auto has_gaps = [&](bool is_second, const Rect& reach) {
        const Rect rect = reach.within(search.first.frame());
        return !rect.is_empty() && args.tables.of<Moments>(is_second).over(rect).gaps != 0;
    };
    return search.may_have_gaps && (has_gaps(false, search.first_reach(tile)) ||
                                    has_gaps(true, search.second_reach(tile, centre)));
}

template <class Sums>
CF_DEVICE void search_tile(const TileArgs& args) {
    constexpr int columns = Sums::shape.columns;

    const Search& search = args.search;
    const Rect tile = tile_at(args, block_x());
    const Shift centre = search.centre_at(tile.left, tile.top);
    if (meets_gaps(args, tile, centre) != Sums::has_gaps)
        return;

    const int left = tile.left + block_y() * columns;
    if (const int steps =
            plan_walk<columns>(args, {left, tile.top, left + columns, tile.bottom}, centre))
        SlidingSearch<Sums>(args, head().tile).walk(steps);
}

} // namespace cf::blockmatch
