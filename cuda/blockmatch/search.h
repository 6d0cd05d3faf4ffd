// SPDX-License-Identifier: LGPL-2.1-or-later
// Scores a window of offsets (math/score.h) at each pixel, and keeps the peak.
//
// Nearly all blocks are whole, and need only the sum of their products. Those that pass the frame's
// edge, and those near pixels with no data, each have a slower kernel. Every kernel is launched
// over the whole frame, and a thread block leaves at once if none of its tile is of its kind.
#pragma once

#include "cuda/blockmatch/sliding_search.h"

namespace cf::blockmatch {

CF_DEVICE bool has_gaps(const Integral& integral, const Rect& rect) {
    return !rect.is_empty() && integral.over(rect).gaps != 0;
}

CF_DEVICE bool meets_gaps(const TileArgs& args, const Rect& tile, Shift centre) {
    const Search& search = args.search;
    const Rect frame = search.first.frame();
    return search.may_have_gaps &&
           (has_gaps(args.integrals.first, search.first_reach(tile).within(frame)) ||
            has_gaps(args.integrals.second, search.second_reach(tile, centre).within(frame)));
}

// The rows of a tile in which no block, at any offset, passes the frame's edge.
CF_DEVICE Rect unclipped_rows(const Search& search, const Rect& tile, Shift centre) {
    const Rect frame = search.first.frame();
    const Rect row{tile.left, 0, tile.right, 1};
    const Rect first = search.first_reach(row);
    const Rect second = search.second_reach(row, centre);
    if (min(first.left, second.left) < 0 || max(first.right, second.right) > frame.right)
        return {};
    return tile.within({row.left, -min(first.top, second.top), row.right,
                        frame.bottom + 1 - max(first.bottom, second.bottom)});
}

template <class Sums>
CF_DEVICE void search_tile(const TileArgs& args) {
    CF_SHARED uint16_t wanted[max_cell_side];
    CF_SHARED Tile own;
    const Search& search = args.search;
    const Field& field = search.field;
    // Tiles at the sides take longest, so they go first.
    const int column = block_y() % 2
                           ? ceil_div(search.first.width, Sums::columns) - 1 - block_y() / 2
                           : block_y() / 2;
    const int left = column * Sums::columns;
    const int top = args.top + block_x() * args.tile_rows;
    const int tile_left = left / tile_columns * tile_columns;
    const Rect tile{tile_left, top, tile_left + tile_columns, top + args.tile_rows};
    const Shift centre = search.centre_at(left, top);
    const Rect unclipped = unclipped_rows(search, tile, centre);
    if ((Sums::coverage == Coverage::clipped && unclipped.holds(tile)) ||
        meets_gaps(args, tile, centre) != (Sums::coverage == Coverage::nodata))
        return;

    Rect pixels{left, top, left + Sums::columns, tile.bottom};
    const Rect entries = field.entries_in(pixels);
    for (int row = thread_x(); row < args.tile_rows; row += block_width()) {
        const int y = (top + row) / field.step;
        const bool is_ours =
            Sums::coverage == Coverage::nodata ||
            unclipped.holds(left, top + row) == (Sums::coverage == Coverage::whole);
        uint32_t bits = 0;
        if (is_ours && y * field.step == top + row && y < field.height)
            for (int x = entries.left; x < entries.right; x++)
                bits |= field.tag.row(y)[x].is_wanted << (x * field.step - left);
        wanted[row] = static_cast<uint16_t>(bits);
    }
    sync_block();
    if (thread_x() == 0) {
        while (!pixels.is_empty() && !wanted[pixels.top - top])
            pixels.top++;
        while (!pixels.is_empty() && !wanted[pixels.bottom - 1 - top])
            pixels.bottom--;
        own = {pixels, centre, {centre.x + search.window.left, centre.y + search.window.top}};
    }
    sync_block();
    if (!own.pixels.is_empty())
        SlidingSearch<Sums>(args, own).walk([&](int y) { return wanted[y - top]; });
}

} // namespace cf::blockmatch
