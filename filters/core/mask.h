// SPDX-License-Identifier: LGPL-2.1-or-later
// An input of any format that chooses which pixels are worked on.
#pragma once

#include "filters/core/luma.h"

namespace cf {

struct Mask {
    Image image; // no data for no mask
    float black; // what a conversion to limited range makes of a zero

    CF_INLINE bool is_given() const { return image.data[0] != nullptr; }
    CF_INLINE bool allows(float luma) const { return abs(luma) > 0 && luma != black; }
    // Too slow for inner loops.
    CF_INLINE bool allows(int x, int y) const {
        return !is_given() || allows(luma_at(image, x, y));
    }
};

} // namespace cf
