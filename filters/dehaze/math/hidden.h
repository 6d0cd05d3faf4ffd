// SPDX-License-Identifier: LGPL-2.1-or-later
// Cells that hold a transparent pixel become black, so that the colour under it never counts.
#pragma once

#include "filters/core/sample.h"
#include "filters/dehaze/math/grid.h"

namespace cf::dehaze {

// Among every `step`th column of a cell, from `first`.
CF_INLINE bool has_hidden_pixel(const Image& image, const Grid& grid, int cell_x, int cell_y,
                                int first, int step) {
    const int right = min((cell_x + 1) * grid.scale(), image.width);
    const int bottom = min((cell_y + 1) * grid.scale(), image.height);
    float least_alpha = 1;
    for (int x = cell_x * grid.scale() + first; x < right; x += step)
        for (int y = cell_y * grid.scale(); y < bottom; y++)
            least_alpha = min(least_alpha, image.code(alpha_component, x, y));
    return least_alpha <= 0;
}

// Not for a frame with no other cell: its alpha is then likely to be padding.
CF_INLINE void blacken(const CellPlanes& cells, int index) {
    cells.means[index] = {};
    cells.extremes[index] = {};
    cells.peaks[index] = 0;
}

} // namespace cf::dehaze
