// SPDX-License-Identifier: LGPL-2.1-or-later
// Neutral gray in any format. A stored sample is a code with its shift, or the bits of a float.
#pragma once

#include "filters/core/luma.h"

namespace cf {

CF_INLINE uint32_t stored_opaque(const Format& format) {
    return format.is_float() ? bit_cast<uint32_t>(1.0f) : format.max_code() << format.shift;
}
CF_INLINE uint32_t stored_neutral_chroma(const Format& format) {
    return 1U << (format.depth - 1 + format.shift);
}
// A pixel of packed 8-bit RGB with alpha or padding.
CF_INLINE uint32_t packed_gray(int alpha_position, uint32_t gray, uint32_t alpha) {
    return alpha_position == 0 ? gray * 0x01010100 + alpha : gray * 0x00010101 + (alpha << 24);
}

} // namespace cf
