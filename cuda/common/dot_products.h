// SPDX-License-Identifier: LGPL-2.1-or-later
// Products of bytes and 16-bit halves. They are one instruction from compute capability 6.1 on,
// which only a file named *_sm61.cu may count on.
#pragma once

#include "cuda/common/thread_intrinsics.h"

namespace cf {

#if CF_GPU && __CUDA_ARCH__ >= 610

// The four bytes, each times one 16-bit half of (high, low), summed.
CF_DEVICE uint32_t dot_bytes_by_halves(uint32_t bytes, uint32_t low, uint32_t high) {
    uint32_t sum = 0;
    asm("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(low), "r"(bytes));
    asm("dp2a.hi.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(high), "r"(bytes));
    return sum;
}

// Adds each signed half of `halves` times one of the two low, or high, unsigned bytes of `bytes`.
CF_DEVICE uint32_t add_signed_halves_by_bytes(uint32_t sum, uint32_t halves, uint32_t bytes,
                                              bool high) {
    if (high)
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(halves), "r"(bytes));
    else
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(halves), "r"(bytes));
    return sum;
}

#else

CF_DEVICE uint32_t dot_bytes_by_halves(uint32_t bytes, uint32_t low, uint32_t high) {
    return (bytes & 0xFF) * (low & 0xFFFF) + (bytes >> 8 & 0xFF) * (low >> 16) +
           (bytes >> 16 & 0xFF) * (high & 0xFFFF) + (bytes >> 24) * (high >> 16);
}

CF_DEVICE uint32_t add_signed_halves_by_bytes(uint32_t sum, uint32_t halves, uint32_t bytes,
                                              bool high) {
    bytes >>= high ? 16 : 0;
    return sum + static_cast<int16_t>(halves) * (bytes & 0xFF) +
           static_cast<int16_t>(halves >> 16) * (bytes >> 8 & 0xFF);
}

#endif

} // namespace cf
