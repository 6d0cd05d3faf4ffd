// SPDX-License-Identifier: LGPL-2.1-or-later
// Stores that pass the cache by. A plain store first loads its line, which doubles the traffic of
// an output that is too large to stay there.
#pragma once

#include <cstring>

#include "filters/core/image.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace cf {

// Whether that pays for all of an image's planes, and its rows are aligned for it.
inline bool suits_streaming([[maybe_unused]] const Image& image) {
#ifdef __SSE__
    constexpr size_t least_bytes = 16 << 20;
    size_t bytes = 0;
    for (int c = 0; c < 4; c++) {
        if (!image.format.owns_plane(c))
            continue;
        if ((reinterpret_cast<uintptr_t>(image.data[c]) | image.pitch[c]) % sizeof(__m128) != 0)
            return false;
        bytes += area(row_bytes(image, c), image.component_height(c));
    }
    return bytes >= least_bytes;
#else
    return false;
#endif
}

// `to` is a multiple of four floats into a row of such an image.
template <int Count>
void stream(const float* from, float* to) {
    static_assert(Count % 4 == 0);
#ifdef __SSE__
    for (int i = 0; i < Count; i += 4)
        _mm_stream_ps(to + i, _mm_loadu_ps(from + i));
#else
    std::memcpy(to, from, Count * sizeof(float));
#endif
}

// Before another thread may read what this one has streamed.
inline void finish_streaming() {
#ifdef __SSE__
    _mm_sfence();
#endif
}

} // namespace cf
