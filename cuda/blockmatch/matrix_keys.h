// SPDX-License-Identifier: LGPL-2.1-or-later
// A warp's row of scores in shared memory.
//
// A score is kept as a key: what it lacks of a ceiling above all scores. Keys are positive, so they
// compare as integers, of which Hopper takes three at once, and NaN is the greatest.
#pragma once

#include "cuda/blockmatch/matrix_products.h"
#include "filters/blockmatch/math/tile.h"

namespace cf::blockmatch {

constexpr uint32_t no_key = ~0U;

// For scores that still lack `factor`.
CF_DEVICE float ceiling_for(float factor) {
    return 1.0625f * fast_reciprocal(factor);
}

template <int Radius>
struct MatrixKeys {
    static constexpr int side = 2 * Radius + 1;
    static constexpr int pairs = Radius + 1;
    // The row that fills up the last pair has the least key of each column of the window.
    static constexpr int least_row = side;

    // By the pair of the window's rows, the second block's distance from the left one of a pair of
    // pixels, and that pair. One more distance puts neighbouring pairs in different banks.
    Quad quads[pairs][side + 2][matrix_columns / 2];

    // A key lies at the sum of these bytes, for its pixel and for the window's column and row.
    static constexpr int across = sizeof quads[0][0];
    static constexpr int down = sizeof quads[0];
    static constexpr int to_lower = sizeof(Quad) / 2;
    static CF_DEVICE int bytes_to_pixel(unsigned x) {
        return static_cast<int>(x / 2 * sizeof(Quad) + x % 2 * (across + sizeof(uint32_t)));
    }
    static CF_DEVICE int bytes_to_row(int j) {
        return j * down + (j < pairs ? 0 : to_lower - pairs * down);
    }
    template <class T = uint32_t>
    CF_DEVICE T& at(int byte) {
        return *reinterpret_cast<T*>(reinterpret_cast<unsigned char*>(quads) + byte);
    }
};

// Once the keys are stored, this many lanes share each pixel's.
constexpr int key_sharers = warp_size / matrix_columns;

struct KeySharer {
    unsigned lane;

    CF_DEVICE int column() const { return static_cast<int>(lane % matrix_columns); }
    CF_DEVICE int share() const { return static_cast<int>(lane / matrix_columns); }
};

} // namespace cf::blockmatch
