// SPDX-License-Identifier: LGPL-2.1-or-later
// Splits a search into block sizes, and its area into windows of offsets whose scores fit in fast
// memory.
#pragma once

#include "filters/blockmatch/math/search.h"
#include "filters/core/status.h"

namespace cf::blockmatch {

// The odd side, at most `longest` (3 or more), that covers the area in the fewest windows.
inline int window_side(int radius, int longest) {
    const int inner = 2 * radius - 1;
    return (ceil_div(inner, ceil_div(inner, longest - 2)) + 2) | 1;
}

// Calls visit(search) for each block size down to `min_block`, and each window: `width` offsets by
// height_for(search). Neighbours overlap by two, so that every peak has its 3x3 scores in one.
template <class HeightFor, class Visit>
int for_each_part(Search search, int min_block, int width, const HeightFor& height_for,
                  const Visit& visit) {
    const int end = search.radius + 1;
    for (search.is_first = true; search.block >= min_block; search.block -= 2) {
        const int height = height_for(search);
        for (int top = -search.radius; top + 2 < end; top += height - 2) {
            for (int left = -search.radius; left + 2 < end; left += width - 2) {
                search.window = {left, top, min(left + width, end), min(top + height, end)};
                CF_TRY(visit(search));
                search.is_first = false;
            }
        }
    }
    return 0;
}

} // namespace cf::blockmatch
