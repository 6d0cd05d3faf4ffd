// SPDX-License-Identifier: LGPL-2.1-or-later
// Reductions over a warp or a block, in a fixed order so that every run gives the same bits.
#pragma once

#include "cuda/common/thread_intrinsics.h"

namespace cf {

// Over each run of `Lanes` lanes, which all get the result. `combine` must be commutative.
template <int Lanes = warp_size, class T, class Combine>
CF_DEVICE T reduce_warp(T value, const Combine& combine) {
    CF_UNROLL
    for (int distance = Lanes / 2; distance > 0; distance /= 2)
        value = combine(value, shuffle(value, lane() ^ distance));
    return value;
}

// Every thread of a one-dimensional block of whole warps gets the result. Each use in a kernel
// needs a `combine` of its own type, such as a lambda, which gives it its own shared memory.
template <class T, class Combine>
CF_DEVICE T reduce_block(T value, const Combine& combine) {
    CF_SHARED T of_warp[warp_size];
    value = reduce_warp(value, combine);
    if (lane() == 0)
        of_warp[thread_x() / warp_size] = value;
    sync_block();
    value = of_warp[0];
    CF_UNROLL_OPEN(4)
    for (int warp = 1; warp < block_width() / warp_size; warp++)
        value = combine(value, of_warp[warp]);
    return value;
}

// A sync_block that also tells whether any thread's condition holds. A kernel may have one use.
CF_DEVICE bool sync_block_any(bool condition) {
#if CF_GPU && defined(__NVCC__)
    return __syncthreads_or(condition) != 0;
#elif CF_GPU
    return __nvvm_bar0_or(condition) != 0;
#else
    CF_SHARED bool holds;
    holds = false;
    sync_block();
    holds = holds || condition; // the host runs one thread at a time
    sync_block();
    return holds;
#endif
}

// A bit for each lane whose condition holds. The whole warp must call it.
CF_DEVICE uint32_t lanes_where(bool condition) {
#if CF_GPU && defined(__NVCC__)
    return __ballot_sync(~0U, condition);
#elif CF_GPU
    return __nvvm_vote_ballot_sync(~0U, condition);
#else
    return reduce_warp(condition ? 1U << lane() : 0, [](uint32_t a, uint32_t b) { return a | b; });
#endif
}

// The sum over this lane and the lanes before it.
template <class T>
CF_DEVICE T scan_warp(T value) {
    CF_UNROLL
    for (int distance = 1; distance < warp_size; distance *= 2) {
        const T earlier = shuffle(value, lane() - distance);
        if (lane() >= distance)
            value = value + earlier;
    }
    return value;
}

} // namespace cf
