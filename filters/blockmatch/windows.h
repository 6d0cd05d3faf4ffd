// Splits a search area into windows of offsets whose scores fit in fast memory.
#pragma once

#include "cuda/blockmatch/search.h"
#include "filters/common/ffmpeg.h"

namespace cf::blockmatch {

// The odd side, at most `longest` (3 or more), that covers the area in the fewest windows.
inline int window_side(int radius, int longest) {
    const int inner = 2 * radius - 1;
    return (ceil_div(inner, ceil_div(inner, longest - 2)) + 2) | 1;
}

// Calls visit(search) for each window. Neighbours overlap by two offsets, so that every peak has
// its 3x3 scores in one of them.
template <class Visit>
int for_each_window(Search search, int width, int height, const Visit& visit) {
    const int end = search.radius + 1;
    for (int top = -search.radius; top + 2 < end; top += height - 2) {
        for (int left = -search.radius; left + 2 < end; left += width - 2) {
            search.window = {left, top, min(left + width, end), min(top + height, end)};
            CF_TRY(visit(search));
            search.is_first = false;
        }
    }
    return 0;
}

} // namespace cf::blockmatch
