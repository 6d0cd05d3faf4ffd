// SPDX-License-Identifier: LGPL-2.1-or-later
// How box sums are split among thread blocks, for the host and for box.h.
#pragma once

#include "filters/core/intrinsics.h"

namespace cf {

// What a window holds where it passes the edge of the picture: nothing, or the nearest pixel.
enum class Border { clip, repeat };

struct BoxShape {
    int width;
    int height;
    int radius;
    int strip_columns; // that a block puts out
    int halo;          // columns that it also reads on each side
    int band_rows;     // that it puts out: more of them spread the cost of its first window

    // Pixels in any window, with Border::repeat.
    CF_INLINE int area() const { return (2 * radius + 1) * (2 * radius + 1); }
    // Pixels in the window at (x, y), with Border::clip.
    CF_INLINE int count(int x, int y) const {
        return (min(x + radius, width - 1) - max(x - radius, 0) + 1) *
               (min(y + radius, height - 1) - max(y - radius, 0) + 1);
    }
};

// For about `blocks` blocks of `threads` threads that take `columns` columns each.
CF_INLINE BoxShape split_box(int width, int height, int radius, int threads, int columns,
                             int blocks) {
    const int halo = align_up(radius, columns);
    const int widest = width <= threads * columns ? width : threads * columns - 2 * halo;
    const int strips = ceil_div(width, widest);
    const int band_rows = ceil_div(height, max(blocks / strips, 1));
    return {width, height, radius, align_up(ceil_div(width, strips), columns), halo, band_rows};
}

} // namespace cf
