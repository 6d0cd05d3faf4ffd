// SPDX-License-Identifier: LGPL-2.1-or-later
// The kernels of cuda/bilateral/, and what the host tells them.
#pragma once

#include "filters/core/kernel.h"

namespace cf::bilateral {

// A thread takes 2x2 pixels. A taller tile stages fewer pixels twice, but fits fewer times on a
// multiprocessor.
constexpr int tile_warps = 8;
constexpr int tile_columns = 2 * warp_size;
constexpr int tile_rows = 2 * tile_warps;

// Shared memory holds a Vector<float, 4> for each two pixels; with full-size chroma, two of them.
constexpr int slot_bytes = 16;
constexpr int max_shared_bytes = 48 << 10;

// A luma so far from any other that its weight is 0, which spares every tap a test.
constexpr float outside = 1e18f;

struct Window {
    int radius;
    int halo;       // columns staged on each side of a tile, in whole runs
    int chunk_rows; // staged at a time
    int row_bytes;

    CF_INLINE int row_pairs() const { return tile_columns / 2 + halo; }
    CF_INLINE bool is_chunked() const { return chunk_rows < tile_rows + 2 * radius; }
};

CF_INLINE Window window_for(int radius, int slots_per_pair) {
    Window window{radius, align_up(radius, run_pixels), 0, 0};
    window.row_bytes = window.row_pairs() * slots_per_pair * slot_bytes;
    window.chunk_rows = min(tile_rows + 2 * radius, max_shared_bytes / window.row_bytes);
    return window;
}

struct Args {
    Image input;
    Image output;
    Window window;
    // Distances in pixels and in codes, times these, give a weight of 2^-(distance^2).
    float space_scale;
    float range_scale;
};

CF_DECLARE_KERNEL(bilateral_window, bilateral_gray, Kernel<Args>);
CF_DECLARE_KERNEL(bilateral_window, bilateral_444, Kernel<Args>);
CF_DECLARE_KERNEL(bilateral_window, bilateral_422, Kernel<Args>);
CF_DECLARE_KERNEL(bilateral_window, bilateral_420, Kernel<Args>);

// Up to this radius, 4:2:0 has kernels that weigh each two pixels once. They work on cells of 2x2
// pixels, and a thread holds all that its window spans of one column of cells.
constexpr int max_mutual_radius = 7;
constexpr int strip_threads = 128;

// The cells that a window takes in on each side.
template <int radius>
constexpr int cell_reach = (radius + 1) / 2;
// On a multiprocessor: as many as leave registers for the column.
template <int radius>
constexpr int strips_per_sm = radius <= 2   ? 5
                              : radius <= 6 ? 4
                                            : 3;

struct MutualArgs : Args {
    int band_cells; // the rows of cells that a block puts out
};

CF_DECLARE_KERNEL(bilateral_mutual, bilateral_mutual1, Kernel<MutualArgs>);
CF_DECLARE_KERNEL(bilateral_mutual, bilateral_mutual2, Kernel<MutualArgs>);
CF_DECLARE_KERNEL(bilateral_mutual, bilateral_mutual3, Kernel<MutualArgs>);
CF_DECLARE_KERNEL(bilateral_mutual, bilateral_mutual4, Kernel<MutualArgs>);
CF_DECLARE_KERNEL(bilateral_mutual, bilateral_mutual5, Kernel<MutualArgs>);
CF_DECLARE_KERNEL(bilateral_mutual, bilateral_mutual6, Kernel<MutualArgs>);
CF_DECLARE_KERNEL(bilateral_mutual, bilateral_mutual7, Kernel<MutualArgs>);

} // namespace cf::bilateral
