// SPDX-License-Identifier: LGPL-2.1-or-later
// The small copy of a frame, on which mode=auto makes every estimate.
#pragma once

#include "filters/core/vector.h"
#include "filters/dehaze/math/haze_model.h"
#include "filters/dehaze/math/hdr.h"

namespace cf::dehaze {

// Cells on the long side, at most. Twice as many score the same and cost four times as much.
constexpr int grid_side = 160;

// A cell is two by two blocks. Means over blocks hide noise, but keep shadows and edges that a mean
// over the cell would lose.
struct Grid {
    int block; // pixels a side
    int width;
    int height;
    float cells_per_pixel;

    CF_INLINE int scale() const { return 2 * block; }
    CF_INLINE int cells() const { return width * height; }
    // Where a pixel's centre lies among the cells' centres.
    CF_INLINE float position(int pixel) const {
        return (static_cast<float>(pixel) + 0.5f) * cells_per_pixel - 0.5f;
    }
};

CF_INLINE Grid grid_for(int width, int height) {
    const int block = ceil_div(max(width, height), 2 * grid_side);
    return {block, ceil_div(width, 2 * block), ceil_div(height, 2 * block),
            0.5f / static_cast<float>(block)};
}

// Where the first or second block of a cell starts, along an axis of `length` pixels. A second one
// that lies outside repeats the first.
CF_INLINE int block_start(int cell_start, int second, int block, int length) {
    return second == 1 && cell_start + block < length ? cell_start + block : cell_start;
}

// 0 up to `from`, and 1 from `to` on; `to` may be the lower.
CF_INLINE float linearstep(float from, float to, float value) {
    return saturate((value - from) * (1 / (to - from)));
}

struct Block {
    Rgb colour;
    Rgb peaks; // the greatest code of each component; chroma's do not count
};

// `sums` are of each component's codes.
CF_INLINE Rgb block_colour(const Colour& colour, const Vector<float, 3>& sums, int pixels) {
    const float share = fast_reciprocal(static_cast<float>(pixels));
    return estimated_colour(colour, colour.rgb(sums[0] * share, sums[1] * share, sums[2] * share));
}

struct alignas(16) Mean {
    Rgb colour;
    float edge; // the lesser step in luma, across or down: bars and frames have none
};

// Of a cell's blocks.
struct alignas(16) Extremes {
    Rgb darkest;
    float brightest; // in luma
};

struct Cell {
    Mean mean;
    Extremes extremes;
    float peak; // the luma of its brightest pixel; in HDR, as a signal
};

// Every plane on the grid has the grid's width as its stride.
struct CellPlanes {
    Mean* means;
    Extremes* extremes;
    float* peaks;
};

// A plane's entry that the launch does not write.
template <class T>
CF_INLINE T read(const T* entry) {
#if CF_GPU
    return load<T>(entry);
#else
    return *entry;
#endif
}

// The middle of one of `parts` equal parts.
CF_INLINE int middle_of(int part, int parts, int length) {
    return (2 * part + 1) * length / (2 * parts);
}

// The blocks are in raster order.
CF_INLINE Cell cell_of(const Colour& colour, Model model, const Block (&blocks)[4]) {
    Cell cell{{}, {blocks[0].colour, 0}, 0};
    float luma[4];
    Rgb peaks{};
    CF_UNROLL
    for (int i = 0; i < 4; i++) {
        CF_UNROLL
        for (int c = 0; c < 3; c++) {
            const float value = blocks[i].colour.value[c];
            cell.mean.colour.value[c] += 0.25f * value;
            cell.extremes.darkest.value[c] = min(cell.extremes.darkest.value[c], value);
            peaks.value[c] = max(peaks.value[c], blocks[i].peaks.value[c]);
        }
        luma[i] = colour.luma(blocks[i].colour);
    }
    cell.extremes.brightest = max(max(luma[0], luma[1]), max(luma[2], luma[3]));

    const float across = abs(luma[0] - luma[1]) + abs(luma[2] - luma[3]);
    const float down = abs(luma[0] - luma[2]) + abs(luma[1] - luma[3]);
    cell.mean.edge = 0.5f * min(across, down);

    const float peak_code = model == Model::rgb ? colour.luma(peaks) : peaks.value[0];
    cell.peak = (peak_code - colour.zero[0]) * colour.to_rgb[0][0];
    return cell;
}

CF_INLINE Rgb darker(Rgb first, const Rgb& second) {
    CF_UNROLL
    for (int c = 0; c < 3; c++)
        first.value[c] = min(first.value[c], second.value[c]);
    return first;
}

} // namespace cf::dehaze
