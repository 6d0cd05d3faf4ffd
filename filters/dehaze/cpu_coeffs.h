// SPDX-License-Identifier: LGPL-2.1-or-later
// The cells' coefficients, interpolated across to the pixels, on the CPU.
#pragma once

#include "filters/cpu/vectorised.h"
#include "filters/dehaze/math/transmission.h"

namespace cf::dehaze {

// A stripe's scratch memory, as rows of floats with the margins that whole groups need.
class FloatRows {
public:
    static constexpr int group = 8; // pixels that are expanded at once
    static constexpr int count = 11;

    FloatRows(const Grid& grid, float* memory)
        : first_(memory + align_up(grid.block, 2 * group)), stride_(stride(grid)) {}

    // Each half of it is whole cache lines, of 16-bit numbers too.
    static ptrdiff_t stride(const Grid& grid) {
        return align_up((grid.width + 2) * grid.scale() + 4 * group, 8 * group);
    }
    float* operator[](int index) const { return first_ + index * stride_; }

private:
    float* first_;
    ptrdiff_t stride_;
};

// The row of cells at or above a row of pixels, which may be -1.
inline int grid_row_above(const Grid& grid, int y) {
    return static_cast<int>(grid.position(y) + 1) - 1;
}

// The coefficients of one row of cells, interpolated across to every pixel.
struct WideCoeffs {
    float* slope;
    float* offset;

    void expand(const GuidedCoeffs* cells, const Grid& grid) const {
        vectorised([*this, cells, grid] {
            constexpr int group = FloatRows::group;
            const float start = grid.position(grid.block);
            for (int cell = -1; cell < grid.width; cell++) {
                const GuidedCoeffs left = cells[max(cell, 0)];
                const GuidedCoeffs right = cells[min(cell + 1, grid.width - 1)];
                const int x = cell * grid.scale() + grid.block;
                for (int done = 0; done < grid.scale(); done += group) {
#pragma omp simd
                    for (int i = 0; i < group; i++) {
                        const float share =
                            start + static_cast<float>(done + i) * grid.cells_per_pixel;
                        slope[x + done + i] = lerp(left.slope, right.slope, share);
                        offset[x + done + i] = lerp(left.offset, right.offset, share);
                    }
                }
            }
        });
    }
};

// The last two rows of cells that were asked for, in the first four rows of the scratch memory.
class WideRows {
public:
    WideRows(const Grid& grid, const GuidedCoeffs* cells, FloatRows rows)
        : grid_(grid), cells_(cells), rows_(rows) {}

    int above(int y) const { return grid_row_above(grid_, y); }
    float share(int y) const { return grid_.position(y) - static_cast<float>(above(y)); }

    WideCoeffs operator[](int cell_y) {
        const int y = clamp(cell_y, 0, grid_.height - 1);
        const WideCoeffs wide{rows_[y % 2], rows_[2 + y % 2]};
        if (expanded_[y % 2] != y)
            wide.expand(cells_ + ptrdiff_t{y} * grid_.width, grid_);
        expanded_[y % 2] = y;
        return wide;
    }

private:
    const Grid& grid_;
    const GuidedCoeffs* cells_;
    FloatRows rows_;
    int expanded_[2] = {-1, -1};
};

} // namespace cf::dehaze
