// SPDX-License-Identifier: LGPL-2.1-or-later
// What a thread block does at each step down its tile. It is worked out once, since the walk has
// neither the registers nor the time to decide it row by row.
#pragma once

#include "cuda/blockmatch/tiles.h"

namespace cf::blockmatch {

struct Step {
    uint16_t leaves : 1;   // the block is full, so a row leaves it
    uint16_t is_whole : 1; // no block of the row, at any offset, passes the frame's edge
    uint16_t reads_pairs : 1;
    uint16_t reads_first_spreads : 1; // for the next two steps
    uint16_t reads_second_spreads : 1;
    uint16_t is_last : 1;
    uint16_t is_wanted : 1; // some column needs a vector
    uint16_t index : 9;
};
static_assert(sizeof(Step) == step_bytes);

// A bit for each pixel of row y that needs a vector.
template <int Columns>
CF_DEVICE uint32_t wanted_in(const Search& search, const Rect& entries, int left, int y) {
    const Field& field = search.field;
    const int row = y / field.step;
    if (row * field.step != y || entries.width() <= 0)
        return 0;
    uint32_t bits = 0;
    CF_UNROLL
    for (int i = 0; i < Columns; i++) {
        const int x = min(entries.left + i, entries.right - 1);
        bits |= wants_vector(search, x, row) << (x * field.step - left);
    }
    return bits;
}

// Fills in the Tile, and returns the byte of its first step, or 0 if it needs no vector. For all
// threads.
template <int Columns>
CF_DEVICE int plan_walk(const TileArgs& args, Rect pixels, Shift centre) {
    static_assert(max_window_side + stage_rows + max_block + max_cell_side <= 1 << 9);
    const Search& search = args.search;
    const int half = search.block / 2;
    Step* const steps = shared_at<Step>(args.layout.steps);
    const int first_row = pixels.top - 2 * half - args.layout.lead;
    const auto at_row = [&](int y) -> Step& { return steps[y - first_row]; };
    const Rect entries = search.field.entries_in(pixels);
    const int wanted = args.layout.wanted - pixels.top * args.layout.wanted_pitch;
    CF_NO_UNROLL
    for (int y = pixels.top + thread_x(); y < pixels.bottom; y += block_width()) {
        const uint32_t columns = wanted_in<Columns>(search, entries, pixels.left, y);
        at_row(y) = {.is_wanted = columns != 0};
        if (columns != 0)
            *shared_at<uint16_t>(wanted + y * args.layout.wanted_pitch) =
                static_cast<uint16_t>(columns);
    }
    sync_block();
    Tile& tile = head().tile;
    if (thread_x() == 0) {
        while (!pixels.is_empty() && !at_row(pixels.top).is_wanted)
            pixels.top++;
        while (!pixels.is_empty() && !at_row(pixels.bottom - 1).is_wanted)
            pixels.bottom--;
        tile = {.left = pixels.left,
                .start = max(pixels.top - half, 0) - half - args.layout.lead,
                .top = pixels.top,
                .bottom = pixels.bottom,
                .centre = centre,
                .order = TieOrder::of(search, centre),
                .wanted = wanted,
                .parked_y = -1};
    }
    sync_block();
    if (tile.top == tile.bottom)
        return 0;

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
        const bool reads_pairs = is_even == (args.layout.slack != 0) && y + 1 < tile.bottom;
        at_row(y) = {.leaves = y > tile.top,
                     .is_whole = has_whole && y >= whole.top && y < whole.bottom,
                     .reads_pairs = reads_pairs,
                     .reads_first_spreads = reads_pairs && nears_whole(stage_rows),
                     .reads_second_spreads = !is_even && nears_whole(search.window.height() + 1),
                     .is_last = y + 1 == tile.bottom,
                     .is_wanted = y >= tile.top && at_row(y).is_wanted,
                     .index = static_cast<uint16_t>(i)};
    }
    sync_block();
    return args.layout.steps + (tile.start - first_row) * step_bytes;
}

} // namespace cf::blockmatch
