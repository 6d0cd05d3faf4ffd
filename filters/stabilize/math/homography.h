// SPDX-License-Identifier: LGPL-2.1-or-later
// Points are measured from the frame's centre, in half widths, as the frame is displayed.
#pragma once

#include "filters/core/vector.h"

namespace cf::stabilize {

using Point = Vector<float, 2>;
using Matrix = Vector<float, 9>; // row by row

CF_INLINE Matrix identity() {
    return {{1, 0, 0, 0, 1, 0, 0, 0, 1}};
}

CF_INLINE Matrix translation(Point by) {
    return {{1, 0, by[0], 0, 1, by[1], 0, 0, 1}};
}

CF_INLINE Matrix product(const Matrix& a, const Matrix& b) {
    Matrix result;
    CF_UNROLL
    for (int i = 0; i < 9; i++)
        result[i] = a[i / 3 * 3] * b[i % 3] + a[i / 3 * 3 + 1] * b[3 + i % 3] +
                    a[i / 3 * 3 + 2] * b[6 + i % 3];
    return result;
}

// The same mapping, with 1 as its last entry.
CF_INLINE Matrix normalised(const Matrix& m) {
    Matrix result = m * (1 / m[8]);
    result[8] = 1;
    return result;
}

CF_INLINE Matrix inverse(const Matrix& m) {
    Matrix adjugate;
    CF_UNROLL
    for (int i = 0; i < 9; i++) {
        const auto at = [&](int row, int column) {
            return m[(i % 3 + row) % 3 * 3 + (i / 3 + column) % 3];
        };
        adjugate[i] = at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
    }
    return normalised(adjugate);
}

// Near the identity, these two turn products into sums and back.
CF_INLINE Matrix logarithm(const Matrix& m) {
    return (normalised(m) - inverse(m)) * 0.5f;
}
CF_INLINE Matrix exponential(const Matrix& d) {
    return identity() + d + product(d, d) * 0.5f;
}

// How far the mapping moves a point. Apart from the point itself, that keeps more of its bits.
CF_INLINE Point move_of(const Matrix& m, Point p) {
    const float tilt = m[6] * p[0] + m[7] * p[1];
    return Point{{(m[0] - 1 - tilt) * p[0] + m[1] * p[1] + m[2],
                  m[3] * p[0] + (m[4] - 1 - tilt) * p[1] + m[5]}} *
           fast_reciprocal(1 + tilt);
}

CF_INLINE Point corner(Point extent, int which) {
    return {{which % 2 ? extent[0] : -extent[0], which / 2 ? extent[1] : -extent[1]}};
}

// Along each axis, the farthest that a corner of (-extent, extent) moves.
CF_INLINE Point farthest_move(const Matrix& m, Point extent) {
    Point farthest{};
    CF_UNROLL
    for (int i = 0; i < 8; i++)
        farthest[i % 2] = max(farthest[i % 2], abs(move_of(m, corner(extent, i / 2))[i % 2]));
    return farthest;
}

// The frame, and the pixels of the level that is tracked.
struct Measures {
    Point extent; // (1, the height over the width)
    Point pixel;

    CF_INLINE float pixels_moved(const Matrix& m) const {
        const Point move = farthest_move(m, extent);
        return max(move[0], move[1]) / pixel[0];
    }
};

} // namespace cf::stabilize
