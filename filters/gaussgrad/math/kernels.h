// SPDX-License-Identifier: LGPL-2.1-or-later
// The kernels of cuda/gaussgrad/, with their arguments and the shapes of their thread blocks.
#pragma once

#include "filters/core/kernel.h"
#include "filters/gaussgrad/math/job.h"

namespace cf::gaussgrad {

// A thread takes a fragment of pixels: one wide access across, and a 4:2:0 chroma sample down.
constexpr int fragment_columns = 4;
constexpr int fragment_rows = 2;

// A block is this many warps, one above the other.
constexpr int block_warps = 8;
constexpr int block_threads = warp_size * block_warps;
constexpr int block_columns = warp_size * fragment_columns;

// A higher tile loads fewer rows twice, but many small blocks overlap loads with sums better.
constexpr int tile_rows = 16;
constexpr int tile_warps = 4;
constexpr int tile_threads = warp_size * tile_warps;
// The two tiles of a volume then fill a block's shared memory.
constexpr int max_tile_radius = 16;

// That of the default options, which has kernels with no loops over taps.
constexpr int common_radius = 4;

// For the magnitude of 8-bit luma at that radius, a warp takes a strip of columns instead.
constexpr int strip_columns = block_columns - 2 * common_radius;
constexpr int strip_warps = 4; // side by side
constexpr int strip_threads = warp_size * strip_warps;
// On a multiprocessor. More would have shorter bands, and too few registers.
constexpr int strip_blocks_per_sm = 4;

// The columns on each side of a tile that are read and not written.
CF_INLINE int tile_margin(int radius) {
    return align_up(radius, fragment_columns);
}

struct TileArgs {
    Image input;   // for a volume, smoothed along z
    Image along_z; // a volume's derivative
    Taps<max_tile_radius> x, y;
    Target target;
};

struct StripArgs {
    Image input;
    Taps<max_tile_radius> x, y;
    Target target;
    int band_rows;
};

struct KeepArgs {
    Image input;
    Plane<float> kept;
};

struct DepthArgs {
    Image newest; // the ring's last slice, if it is still to be kept: that saves a launch
    SliceRing ring;
    int width;
    Plane<float> smooth, derivative;
    Axis z;
};

// Planes that have been filtered along y, on their way to each component of the gradient.
struct Partials {
    Plane<float> x, y, z; // `z` is null in 2D
};

struct ColumnArgs {
    Plane<float> smooth, derivative; // along z; `derivative` is null in 2D
    int width;
    int height;
    Partials partials;
    Axis y;
};

struct RowArgs {
    Partials partials;
    SliceRing ring;
    int radius_y, radius_z;
    Target target;
    Axis x;
};

// By the layout of the input, which is that of the output too where that is a magnitude.
CF_DECLARE_KERNEL(gaussgrad_tiles, gaussgrad_common_tile, LumaKernels<TileArgs>);

CF_DECLARE_KERNEL(gaussgrad_byte_strips, gaussgrad_byte_strip, Kernel<StripArgs>);
CF_DECLARE_KERNEL(gaussgrad_tiles, gaussgrad_field_tile, Kernel<TileArgs>);
CF_DECLARE_KERNEL(gaussgrad_tiles, gaussgrad_magnitude_tile, Kernel<TileArgs>);
CF_DECLARE_KERNEL(gaussgrad_tiles, gaussgrad_volume_tile, Kernel<TileArgs>);
CF_DECLARE_KERNEL(gaussgrad_passes, gaussgrad_rows, Kernel<RowArgs>);
// For output=direction.
CF_DECLARE_KERNEL(gaussgrad_tiles, gaussgrad_painted_tile, Kernel<TileArgs>);
CF_DECLARE_KERNEL(gaussgrad_tiles, gaussgrad_painted_volume_tile, Kernel<TileArgs>);
CF_DECLARE_KERNEL(gaussgrad_passes, gaussgrad_painted_rows, Kernel<RowArgs>);

CF_DECLARE_KERNEL(gaussgrad_passes, gaussgrad_keep, Kernel<KeepArgs>);
CF_DECLARE_KERNEL(gaussgrad_passes, gaussgrad_depth, Kernel<DepthArgs>);
CF_DECLARE_KERNEL(gaussgrad_passes, gaussgrad_columns, Kernel<ColumnArgs>);

} // namespace cf::gaussgrad
