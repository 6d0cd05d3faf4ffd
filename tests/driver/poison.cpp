// SPDX-License-Identifier: LGPL-2.1-or-later
// The sanitizer's gaps between shared variables are overwritten too, so this file is not
// instrumented, and makes no call of memcpy.
#include "poison.h"

#include <array>
#include <cstdint>

// From shared_memory.ld.
extern "C" std::byte cf_shared_begin[], cf_shared_end[];

namespace cf::emulated {

void poison(std::span<std::byte> bytes) {
    // As floats: NaN, hugely negative, hugely positive. fminf would drop NaN alone.
    constexpr std::array<uint32_t, 3> pattern{0x7FC5A5A5, 0xF1CD0B13, 0x7133E702};
    using Run = std::array<std::array<uint32_t, 3>, 4>;
    constexpr Run run{pattern, pattern, pattern, pattern};
    size_t filled = 0;
    for (; filled + sizeof run <= bytes.size(); filled += sizeof run) {
        __builtin_memcpy(&bytes[filled], &run, sizeof run);
    }
    for (; filled < bytes.size(); ++filled) {
        bytes[filled] = reinterpret_cast<const std::byte*>(&pattern)[filled % sizeof pattern];
    }
}

void poison_static_shared() {
    poison({+cf_shared_begin, +cf_shared_end});
}

} // namespace cf::emulated
