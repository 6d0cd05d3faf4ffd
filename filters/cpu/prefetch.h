// SPDX-License-Identifier: LGPL-2.1-or-later
// One thread keeps memory busy only if it asks for a few lines at a time, amid its arithmetic.
#pragma once

#include "filters/core/image.h"

namespace cf {

// A row that is soon needed, or none.
struct Upcoming {
    const void* row = nullptr;
    size_t pixel_bytes = 0;

    // Starts to load some pixels. They may lie past the row's end.
    void prefetch(size_t first, size_t count) const {
        constexpr size_t cache_line = 64;
        const uintptr_t begin = reinterpret_cast<uintptr_t>(row) + first * pixel_bytes;
        for (size_t i = 0; i < count * pixel_bytes; i += cache_line) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            __builtin_prefetch(reinterpret_cast<const void*>(begin + i), 0, 2);
            asm volatile(""); // or GCC takes the function for one with no effect, and drops it
        }
    }
};

// Of the plane of a component that is not subsampled. Past the image, it is the last row.
inline Upcoming upcoming_row(const Image& image, int c, int y) {
    return {image.row<uint8_t>(c, min(y, image.height - 1)),
            area(image.format.pixel_samples, image.format.sample_bytes)};
}

} // namespace cf
