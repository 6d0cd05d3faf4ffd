// SPDX-License-Identifier: LGPL-2.1-or-later
// Cuts a frame into the tiles of a search kernel, in the order in which they should start.
//
// A tall tile spends less of its time on the rows above it. Short ones share out the slow rows at
// the frame's edge, and come last to fill what the tall ones leave idle.
#pragma once

#include "filters/blockmatch/math/tile.h"
#include "filters/gpu/gpu.h"

namespace cf::blockmatch {

class Tiler {
public:
    Tiler(const Gpu& gpu, const Search& search, const ThreadShape& shape,
          Tiling (&tilings)[max_tilings])
        : next_(tilings) {
        const Rect frame = search.first.frame();
        const Rect whole = search.whole_blocks({});
        const int left = min(align_up(whole.left, tile_columns), frame.right);
        const int right = max(max(whole.right, 0) / tile_columns * tile_columns, left);
        // The slow rows of a large block would outlast all others.
        const int side_rows = search.cell / (search.cell <= 64 ? 2 : 4);
        add({0, 0, left, frame.bottom}, side_rows);
        add({right, 0, frame.right, frame.bottom}, side_rows);
        // A tile has one centre, and one gap slows all of it.
        if (search.centres.data || search.may_have_gaps || whole.is_empty() || left == right) {
            add({left, 0, right, frame.bottom}, search.cell);
        } else {
            add({left, 0, right, whole.top}, search.cell / 2);
            add({left, whole.bottom, right, frame.bottom}, search.cell / 2);
            add_whole(gpu, search, shape, {left, whole.top, right, whole.bottom});
        }
        while (next_ < tilings + max_tilings)
            add({}, 1);
    }

    int tiles() const { return tiles_; }
    int tallest() const { return tallest_; }

private:
    void add(const Rect& pixels, int rows) {
        *next_++ = {pixels, rows, tiles_};
        if (pixels.is_empty())
            return;
        tiles_ += ceil_div(pixels.width(), tile_columns) * ceil_div(pixels.height(), rows);
        tallest_ = max(tallest_, rows);
    }

    // The tall tiles come in whole rounds of the blocks that the GPU holds, and leave a quarter of
    // a round to the short ones.
    void add_whole(const Gpu& gpu, const Search& search, const ThreadShape& shape,
                   const Rect& pixels) {
        const TileLayout layout =
            lay_out_tile(search, search.window.width(), search.window.height(), shape, search.cell);
        const int slots =
            gpu.multiprocessors() * (shape.resident_warps * warp_size / layout.threads);
        const int across = pixels.width() / tile_columns;
        const int quarters = 4 * across * pixels.height() / slots;
        const int most = most_rows(gpu, search, layout);
        const int rounds = max(ceil_div(quarters - most, 4 * most), 1);
        const int rows = max(quarters / (4 * rounds + 1), search.cell);
        const int bottom = pixels.top + min(rounds * slots / across, pixels.height() / rows) * rows;
        add({pixels.left, pixels.top, pixels.right, bottom}, rows);
        add({pixels.left, bottom, pixels.right, pixels.bottom},
            max(rows / (rounds + 2), search.cell));
    }

    // Each row takes some shared memory, which must not cost a multiprocessor a thread block.
    // The default search just fits twice in the 64 KiB of a Turing, and thrice in a later 100.
    static int most_rows(const Gpu& gpu, const Search& search, const TileLayout& layout) {
        const int tight = gpu.is_ampere_or_later() ? 33024 : 32768;
        const int spare = (layout.end <= tight ? tight : max_tile_bytes) - layout.end;
        constexpr int group = 8; // rows that fill whole units of the layout
        const int groups = spare / (group * (step_bytes + layout.wanted_pitch));
        return min(search.cell + groups * group, max_cell_side);
    }

    Tiling* next_;
    int tiles_ = 0;
    int tallest_ = 0;
};

// For the search on tensor cores, whose tiles run on from one strip of columns to the next. So the
// warps can have equal shares of the whole blocks.
class StripTiler {
public:
    StripTiler(const Gpu& gpu, const Search& search, Tiling (&tilings)[max_tilings])
        : next_(tilings) {
        const Rect frame = search.first.frame();
        Rect whole = search.whole_blocks({});
        whole.left = align_up(whole.left, matrix_columns);
        whole.right = whole.right / matrix_columns * matrix_columns;
        if (search.centres.data || whole.is_empty()) {
            // A tile has one centre.
            const int last = frame.bottom / search.cell * search.cell;
            add({0, 0, frame.right, last}, search.cell);
            add({0, last, frame.right, frame.bottom}, frame.bottom - last);
        } else {
            const int warps = gpu.multiprocessors() * matrix_warps;
            const int most_rows = search.is_masked ? masked_rows : max_strip_rows;
            const int rounds = ceil_div(rows_in(whole), warps * most_rows);
            add(whole, max(ceil_div(rows_in(whole), rounds * warps), least_rows));
            add({whole.left, 0, whole.right, whole.top}, whole.top);
            add({whole.left, whole.bottom, whole.right, frame.bottom}, frame.bottom - whole.bottom);
            add_sides(frame, whole, 0, whole.top, corner_rows);
            add_sides(frame, whole, whole.bottom, frame.bottom, corner_rows);
            add_sides(frame, whole, whole.top, whole.bottom, side_rows);
        }
        while (next_ < tilings + max_tilings)
            add({}, 1);
    }

    int tiles() const { return tiles_; }

private:
    static constexpr int least_rows = 16;
    static constexpr int masked_rows = 64;
    // The tiles at the edge start last, and should take equally long.
    static constexpr int side_rows = 9;
    static constexpr int corner_rows = 5;

    static int rows_in(const Rect& pixels) {
        return ceil_div(pixels.width(), matrix_columns) * pixels.height();
    }
    void add(const Rect& pixels, int rows) {
        *next_++ = {pixels, rows, tiles_};
        if (!pixels.is_empty())
            tiles_ += ceil_div(rows_in(pixels), rows);
    }
    void add_sides(const Rect& frame, const Rect& whole, int top, int bottom, int rows) {
        add({0, top, whole.left, bottom}, rows);
        add({whole.right, top, frame.right, bottom}, rows);
    }

    Tiling* next_;
    int tiles_ = 0;
};

} // namespace cf::blockmatch
