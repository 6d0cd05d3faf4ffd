// SPDX-License-Identifier: LGPL-2.1-or-later
// The shape of the search kernels' work and of their shared memory, which the host works out.
#pragma once

#include "filters/blockmatch/math/search.h"

namespace cf::blockmatch {

// A thread keeps a sum for each of its columns and offsets. More columns spread the cost of the
// block's width, more offsets share loads, and both take registers.
struct ThreadShape {
    int columns;
    int offsets;
    int pair_bytes;
};

constexpr int tile_columns = 16;
constexpr ThreadShape bytes_shape{tile_columns, 6, 4};
constexpr ThreadShape wide_shape{tile_columns, 2, 8};
// Windows up to this size take a thread for each offset, or they would not fill a warp.
constexpr int few_offsets = 96;
constexpr ThreadShape few_bytes_shape{tile_columns, 1, 4};
constexpr ThreadShape few_wide_shape{tile_columns, 1, 8};
// For blocks that lack some of their pixels.
constexpr ThreadShape partial_bytes_shape{tile_columns / 2, 2, 4};
constexpr ThreadShape partial_shape{tile_columns / 2, 1, 8};

// The rows that are read at once. More hide more of the wait, and take shared memory.
constexpr int stage_rows = 4;
// The first threads of a block find the peaks.
constexpr int peak_threads = tile_columns * stage_rows;

constexpr int max_window_side = 21;
constexpr int max_bytes_threads = 96;
constexpr int max_paired_threads = 256; // with two offsets each
constexpr int max_partial_threads = 448;
constexpr int max_tile_bytes = 47 * 1024;

// Words after each thread's scores, which also keep neighbouring threads in different banks.
constexpr int score_padding = 4;

// Rows in a circle, one `pitch` after another. A row may run on past `size`, which is whole turns
// of the banks, so that a warp reads several rows as if they were one, wherever the circle closes.
struct Ring {
    int pitch;
    int size;

    CF_INLINE int after(int start, int rows) const {
        const int place = start + rows * pitch;
        return place >= size ? place - size : place;
    }
};

struct TileLayout {
    int row_threads; // that share a row of the window
    int threads;
    int first_pitch;
    int strip_pitch;
    Ring pairs, spreads; // of the second image
    // In bytes. The scores come first.
    int first_pairs, second_pairs, first_spreads, second_spreads, strips, end;
};

CF_INLINE TileLayout lay_out_tile(int window_width, int window_height, int block,
                                  const ThreadShape& shape) {
    TileLayout layout{};
    layout.row_threads = ceil_div(window_width, shape.offsets);
    const int scorers = layout.row_threads * window_height;
    layout.threads = max(align_up(scorers, warp_size), peak_threads);
    layout.first_pitch = 2 * shape.columns + max(align_up(block, 4), shape.columns);
    const auto ring = [&](int more, int bytes) {
        const int turn = 128 / bytes;
        const int pitch = layout.row_threads * shape.offsets + align_up(more, turn);
        return Ring{pitch, align_up((window_height + stage_rows - 1) * pitch, turn)};
    };
    layout.pairs = ring(block + shape.columns, shape.pair_bytes);
    layout.spreads = ring(shape.columns, sizeof(Spread));

    const auto place = [&](int count, int bytes) {
        const int start = layout.end;
        layout.end += align_up(count * bytes, 16);
        return start;
    };
    const int score_rows = shape.offsets == 1 ? 1 : shape.offsets + 1; // with their highest
    place(scorers * (score_rows * shape.columns + score_padding), sizeof(float));
    layout.first_pairs = place(stage_rows * layout.first_pitch, shape.pair_bytes);
    layout.second_pairs = place(layout.pairs.size + layout.pairs.pitch, shape.pair_bytes);
    if (shape.columns == tile_columns) {
        layout.first_spreads = place(stage_rows * tile_columns, sizeof(Spread));
        layout.second_spreads = place(layout.spreads.size + layout.spreads.pitch, sizeof(Spread));
    } else if (shape.pair_bytes == partial_bytes_shape.pair_bytes) {
        layout.strip_pitch = ring(2 * (block + shape.columns), sizeof(LowMoments)).pitch;
        layout.strips = place(window_height * layout.strip_pitch, sizeof(LowMoments));
    }
    return layout;
}

struct TileArgs {
    Search search;
    Integrals integrals;
    TileLayout layout;
    int top; // of the first tile
    int tile_rows;
};

// The summed-area tables of two images, along the rows and then down the columns.
constexpr int column_segments = 32;
constexpr int rows_per_block = 4;
struct IntegrateArgs {
    LumaPlane images[2];
    Plane<Moments> tables[2];
};

} // namespace cf::blockmatch
