// SPDX-License-Identifier: LGPL-2.1-or-later
// What a thread block does at each step down its tile. It is worked out once, since the walk has
// neither the registers nor the time to decide it row by row.
#pragma once

#include "cuda/blockmatch/tiles.h"

namespace cf::blockmatch {

struct Step {
    uint32_t moves : 1;
    uint32_t leaves : 1;   // the block is full, so a row leaves it
    uint32_t is_whole : 1; // no block of the row, at any offset, passes the frame's edge
    uint32_t reads_pairs : 1;
    uint32_t reads_first_spreads : 1; // for the next two steps
    uint32_t reads_second_spreads : 1;
    uint32_t is_last : 1;
    uint32_t index : 9;
    uint32_t wanted : 16; // a bit for each column that needs a vector
};

// A bit for each pixel of row y that needs a vector.
template <int Columns>
CF_DEVICE uint32_t wanted_in(const Field& field, const Rect& entries, int left, int y) {
    const int row = y / field.step;
    if (row * field.step != y || entries.width() <= 0)
        return 0;
    uint32_t bits = 0;
    CF_UNROLL
    for (int i = 0; i < Columns; i++) {
        const int x = min(entries.left + i, entries.right - 1);
        bits |= field.tag.row(row)[x].is_wanted << (x * field.step - left);
    }
    return bits;
}

// Fills in the Tile, and returns its first step, or null if it needs no vector. For all threads.
template <int Columns>
CF_DEVICE const Step* plan_walk(const TileArgs& args, Rect pixels, Shift centre) {
    static_assert(max_window_side + stage_rows + max_block + max_cell_side <= 1 << 9);
    const Search& search = args.search;
    const int half = search.block / 2;
    Step* const steps = shared_at<Step>(args.layout.steps);
    const int first_row = pixels.top - 2 * half - args.layout.lead;
    const auto at_row = [&](int y) -> Step& { return steps[y - first_row]; };
    const Rect entries = search.field.entries_in(pixels);
    CF_NO_UNROLL
    for (int y = pixels.top + thread_x(); y < pixels.bottom; y += block_width())
        at_row(y) = {.wanted = wanted_in<Columns>(search.field, entries, pixels.left, y)};
    sync_block();
    Tile& tile = head().tile;
    if (thread_x() == 0) {
        while (!pixels.is_empty() && !at_row(pixels.top).wanted)
            pixels.top++;
        while (!pixels.is_empty() && !at_row(pixels.bottom - 1).wanted)
            pixels.bottom--;
        tile = {.left = pixels.left,
                .start = max(pixels.top - half, 0) - half - args.layout.lead,
                .top = pixels.top,
                .bottom = pixels.bottom,
                .centre = centre,
                .order = TieOrder::of(search, centre),
                .parked_y = -1};
    }
    sync_block();
    if (tile.top == tile.bottom)
        return nullptr;

    const Rect whole =
        search.whole_blocks(centre).within({pixels.left, tile.top, pixels.right, tile.bottom});
    const bool has_whole = Columns == tile_columns && whole.width() == Columns && !whole.is_empty();
    CF_NO_UNROLL
    for (int i = thread_x(), y = tile.start + i; y < tile.bottom;
         i += block_width(), y += block_width()) {
        // Whether any of the next `count` rows is whole.
        const auto nears_whole = [&](int count) {
            return has_whole && y + count >= whole.top && y + 1 < whole.bottom;
        };
        const bool is_even = i % stage_rows == 0;
        at_row(y) = {.moves = i >= args.layout.lead,
                     .leaves = y > tile.top,
                     .is_whole = has_whole && y >= whole.top && y < whole.bottom,
                     .reads_pairs = is_even && y + 1 < tile.bottom,
                     .reads_first_spreads = is_even && nears_whole(stage_rows),
                     .reads_second_spreads = !is_even && nears_whole(search.window.height() + 1),
                     .is_last = y + 1 == tile.bottom,
                     .index = static_cast<uint32_t>(i),
                     .wanted = y >= tile.top ? at_row(y).wanted : 0U};
    }
    sync_block();
    return &at_row(tile.start);
}

} // namespace cf::blockmatch
