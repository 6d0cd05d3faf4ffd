// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/cpu/cpu.h"

#include <cstring>

namespace cf {

std::atomic<Simd> allowed_simd = Simd::baseline;

int Cpu::copy(const Image& from, const Image& to) {
    for (int c = 0; c < 4 && from.data[0] != to.data[0]; c++)
        for (int y = 0; from.format.owns_plane(c) && y < from.component_height(c); y++)
            std::memcpy(to.row<uint8_t>(c, y), from.row<uint8_t>(c, y), row_bytes(from, c));
    return 0;
}

int Cpu::clear(const Image& image) {
    for (int c = 0; c < 4; c++)
        for (int y = 0; image.format.owns_plane(c) && y < image.component_height(c); y++)
            std::memset(image.row<uint8_t>(c, y), 0, row_bytes(image, c));
    return 0;
}

int Cpu::upload(const void* from, void* to, size_t bytes) {
    std::memcpy(to, from, bytes);
    return 0;
}

int Cpu::download(const void* from, void* to, size_t bytes) {
    return upload(from, to, bytes);
}

} // namespace cf
