// SPDX-License-Identifier: LGPL-2.1-or-later
// How the search kernels reach their shared memory, which TileLayout divides up.
#pragma once

#include "cuda/common/thread_intrinsics.h"
#include "filters/blockmatch/math/tile.h"

namespace cf::blockmatch {

template <class T>
CF_DEVICE T* shared_at(int byte) {
    return reinterpret_cast<T*>(static_cast<unsigned char*>(dynamic_shared()) + byte);
}

template <class T, int N, int Alignment = 16>
struct alignas(Alignment) Run {
    T value[N];
};
template <int N, int Alignment = 16, class T>
CF_DEVICE Run<T, N, Alignment> read_run(const T* shared) {
    return read_whole(reinterpret_cast<const Run<T, N, Alignment>*>(shared));
}

CF_DEVICE TileHead& head() {
    return *shared_at<TileHead>(0);
}

// As thread_x(), but what follows from it is worked out anew, and so not kept in registers.
CF_DEVICE unsigned thread_index() {
#if CF_GPU
    unsigned index = 0;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
    return index;
#else
    return static_cast<unsigned>(thread_x());
#endif
}

} // namespace cf::blockmatch
