// SPDX-License-Identifier: LGPL-2.1-or-later
// A row of the grid's structs, with an array for each field. A loop that stored its results as
// structs would move them out of its vectors one by one.
#pragma once

#include "filters/cpu/vectorised.h"
#include "filters/dehaze/math/grid.h"

namespace cf::dehaze {

// `T` is a colour and one more float.
template <class T>
class FieldRows {
public:
    void set(ptrdiff_t x, const T& value) {
        const auto& [colour, last] = value;
        for (int c = 0; c < 3; c++)
            rows_[c][x] = colour.value[c];
        rows_[3][x] = last;
    }

    void copy_to(T* structs, ptrdiff_t width) const {
        CF_NO_OVERLAP
        for (ptrdiff_t x = 0; x < width; x++) {
            auto& [colour, last] = structs[x];
            for (int c = 0; c < 3; c++)
                colour.value[c] = rows_[c][x];
            last = rows_[3][x];
        }
    }

private:
    alignas(64) float rows_[4][grid_side];
};

} // namespace cf::dehaze
