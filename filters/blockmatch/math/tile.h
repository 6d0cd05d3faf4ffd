// SPDX-License-Identifier: LGPL-2.1-or-later
// The shape of the search kernels' work and of their shared memory, which the host works out.
#pragma once

#include "filters/blockmatch/math/peak.h"

namespace cf::blockmatch {

// A thread keeps a sum for each of its columns and offsets. More columns spread the cost of the
// block's width, more offsets share loads, and both take registers.
struct ThreadShape {
    int columns;
    int offsets;
    int first_pair_bytes;
    int second_pair_bytes;
    int max_threads;
    int resident_warps; // on a multiprocessor, as their registers allow
};

constexpr int tile_columns = 16;
constexpr ThreadShape bytes_shape{tile_columns, 6, 4, 2, 96, 12};
// Up to this many offsets, those threads would not fill a warp.
constexpr int few_offsets = 96;
constexpr ThreadShape few_bytes_shape{tile_columns, 2, 4, 2, 96, 16};
constexpr ThreadShape wide_shape{tile_columns, 2, 8, 8, 256, 16};
// Up to radius 3. A warp that is alone need not look among the scores of others.
constexpr ThreadShape lone_wide_shape{tile_columns, 2, 8, 8, warp_size, 16};
constexpr ThreadShape nodata_shape{tile_columns / 2, 1, 8, 8, 448, 16};

// The search on tensor cores. A smaller window would leave most of its products unused, and a
// larger one has more sums than a warp has registers.
constexpr int matrix_columns = 8;
constexpr int matrix_warps = 8; // on a multiprocessor; with more, each waits for want of registers
constexpr int max_strip_rows = 512;
constexpr int max_matrix_block = 15;
constexpr int min_matrix_radius = 6;
constexpr int max_matrix_radius = 8;

// The rows whose samples are read at once, and likewise their spreads.
constexpr int stage_rows = 2;

constexpr int step_bytes = 2; // of the plan of a tile's walk

constexpr int max_window_side = 21;
constexpr int max_tile_bytes = 48 * 1024;

// Words after each thread's scores, which also keep neighbouring threads in different banks.
constexpr int score_padding = 4;
// The highest scores of this many threads are read together, so a warp has no fewer that score.
constexpr int scorer_group = 4;

// Rows in a circle, one `pitch` after another. A row may run on past `size`.
struct Ring {
    int pitch;
    int size;

    CF_INLINE int after(int start, int rows) const {
        const int place = start + rows * pitch;
        return place >= size ? place - size : place;
    }
};

// In registers, it and all that follows from it would crowd out the sums.
struct Tile {
    int left;
    int start; // the block's middle row at step 0
    int top;   // the first row that needs a vector
    int bottom;
    Shift centre;
    TieOrder order;
    int wanted;   // the byte at which row 0 would have a bit for each column that needs a vector
    int parked_y; // the row whose peaks wait to be fitted, or -1
};

// Of a row of the first image's blocks. The sums are from Weights::first_zero, and negated.
struct alignas(16) FirstSpreads {
    int sums[tile_columns];
    float scales[tile_columns];
};

// The start of a thread block's shared memory.
struct TileHead {
    Tile tile;
    FirstSpreads first_spreads[stage_rows];
    Patch parked[tile_columns];
};

struct TileLayout {
    int row_threads;    // that share a row of the window
    int per_row_thread; // 2^16 over those, rounded up
    int scorers;
    int threads;
    int lead;   // the steps that only bring in the window's rows
    int middle; // the columns by which the block differs from one as wide as the tile, less one
    // The steps by which pairs are read before they are needed: 1, so that a warp can move on while
    // others read, or 0 for a single warp.
    int slack;
    int first_rows, first_pitch;
    Ring pairs, spreads; // of the second image
    // In bytes. A TileHead and the scores come first.
    int first_pairs, second_pairs, second_spreads, warp_tops, steps, wanted, end;
    int wanted_pitch; // 0 if all rows that need vectors need the same
};

// A pitch of at least `length` elements, at which the threads of several rows, who each take `run`
// of a row, fall on the banks as if the rows were one.
CF_INLINE int bank_friendly_pitch(int length, int run, int element_bytes) {
    const int turn = 128 / element_bytes;
    const int onward = run + align_up(length - run, turn);
    // Wider accesses are served a few threads at a time, so there the order matters.
    return element_bytes > 2 ? onward : min(onward, align_up(length + run, turn) - run);
}

CF_INLINE TileLayout lay_out_tile(const Search& search, int window_width, int window_height,
                                  const ThreadShape& shape, int tile_rows) {
    TileLayout layout{};
    layout.row_threads = ceil_div(window_width, shape.offsets);
    layout.per_row_thread = ceil_div(1 << 16, layout.row_threads);
    layout.threads = align_up(layout.row_threads * window_height, warp_size);
    layout.scorers =
        max(layout.row_threads * window_height, layout.threads - warp_size + scorer_group);
    layout.lead = align_up(window_height + 1, stage_rows);
    layout.middle = max(search.block + 1 - shape.columns, shape.columns - 1 - search.block);
    layout.slack = layout.threads > warp_size;
    layout.first_rows = stage_rows << layout.slack;
    layout.first_pitch = 2 * shape.columns + align_up(layout.middle, shape.columns / 2);

    const int run = layout.row_threads * shape.offsets;
    const int rows = window_height + stage_rows - 1;
    const int centres = shape.columns + window_width - 1;
    // Offsets that only fill a thread up must not read on into a row that is being written. For
    // bytes, a few bank conflicts cost less than the next friendly pitch's memory.
    const int reach = run + search.block + shape.columns - 1;
    layout.pairs.pitch =
        shape.second_pair_bytes > 2
            ? bank_friendly_pitch(reach, run, shape.second_pair_bytes)
            : max(bank_friendly_pitch(centres + search.block - 1, run, 2), reach | 2);
    const int least_pairs = (rows + layout.slack) * layout.pairs.pitch;
    // Whole turns of the banks, so that it does not matter where the circle closes.
    layout.pairs.size = align_up(least_pairs, 128 / shape.second_pair_bytes);
    const int overrun = layout.pairs.size == least_pairs ? 0 : layout.pairs.pitch;
    layout.spreads.pitch = bank_friendly_pitch(centres, run, sizeof(Spread));
    layout.spreads.size = rows * layout.spreads.pitch;

    const auto place = [&](int count, int bytes) {
        const int start = layout.end;
        layout.end += align_up(count * bytes, 16);
        return start;
    };
    place(1, sizeof(TileHead));
    place(layout.scorers * ((shape.offsets + 1) * shape.columns + score_padding), sizeof(float));
    layout.first_pairs = place(layout.first_rows * layout.first_pitch, shape.first_pair_bytes);
    layout.second_pairs = place(layout.pairs.size + overrun, shape.second_pair_bytes);
    if (shape.columns == tile_columns)
        layout.second_spreads = place(layout.spreads.size, sizeof(Spread));
    layout.warp_tops = place(layout.threads - warp_size, sizeof(float));

    layout.steps = place(layout.lead + search.block - 1 + tile_rows, step_bytes);
    layout.wanted_pitch = search.wants_all ? 0 : sizeof(uint16_t);
    layout.wanted = place(search.wants_all ? 1 : tile_rows, sizeof(uint16_t));
    return layout;
}

// The sums are of factor (p - first_zero) (q - second_zero). With the block's n pixels as the
// factor, a score takes a multiplication less. The zeros keep that within its bits.
struct Weights {
    int factor;
    int first_zero;
    int second_zero;
    uint64_t inverse; // of the factor, which is odd, in wrapping arithmetic
};

// A part of the frame, in tiles of one height.
struct Tiling {
    Rect pixels;
    int rows;
    int first; // the index of its first tile
};
constexpr int max_tilings = 9;
// All that the sliding searches use. With more, the assembler spills their sums.
constexpr int sliding_tilings = 6;

// Summed-area tables of Moments, or of LowMoments.
struct Tables {
    void* data[2];
    int stride;

    template <class Entry>
    CF_INLINE SummedAreas<Entry> of(bool is_second) const {
        return {{static_cast<Entry*>(is_second ? data[1] : data[0]), stride}, 0};
    }
};

struct TileArgs {
    Search search;
    Tables tables;
    Weights weights;
    TileLayout layout;
    Tiling tilings[max_tilings];
};

// In entries. A row starts on a line of the cache, or writing it would have to read the lines that
// it shares.
constexpr int table_alignment = 16;

// The tables are summed along the rows and then down the columns.
constexpr int column_segments = 32;
constexpr int rows_per_block = 4;
struct IntegrateArgs {
    LumaPlane images[2];
    Tables tables;
};

} // namespace cf::blockmatch
