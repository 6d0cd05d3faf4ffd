// SPDX-License-Identifier: LGPL-2.1-or-later
// Sparse motion: what the tracker finds, for the kernels of the families that use it.
#pragma once

#include "filters/core/image.h"

namespace cf {

constexpr int motion_cell = 8; // its side, in pixels
constexpr int subpixels = 256;

// What lies at (x, y) in a frame lies at (x + u, y + v) in the other.
struct alignas(16) CellMotion {
    int u; // in subpixels
    int v;
    int difference; // the sum of absolute differences over 16x16 pixels, in 8-bit codes
    // Determinant over trace of that window's structure tensor, of gradients times four. It is
    // between half of the lesser eigenvalue and all of it.
    int texture;
};

// A layer of cells for each of the other frames.
struct MotionGrid {
    CellMotion* cells;
    int columns;
    int rows;

    CF_INLINE CellMotion& at(int layer, int column, int row) const {
        return cells[(layer * rows + row) * columns + column];
    }
    CF_INLINE const CellMotion& nearest(int layer, int column, int row) const {
        return at(layer, clamp(column, 0, columns - 1), clamp(row, 0, rows - 1));
    }
};

} // namespace cf
