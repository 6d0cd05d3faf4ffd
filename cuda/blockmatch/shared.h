// SPDX-License-Identifier: LGPL-2.1-or-later
// The small operations of the search kernels, and how they reach their shared memory.
#pragma once

#include "cuda/common/reduce.h"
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

#if CF_GPU && !defined(__NVCC__)
using SharedByte = __attribute__((address_space(3))) unsigned char;

CF_DEVICE uint32_t shared_address(const void* shared) {
    return static_cast<uint32_t>(
        reinterpret_cast<uintptr_t>((const SharedByte*)shared)); // NOLINT: no other cast can
}
#endif

// A place in shared memory that clang takes as it is, and does not add up anew from other parts.
CF_DEVICE const unsigned char* fixed_place(const void* shared, int bytes_on) {
#if CF_GPU && !defined(__NVCC__)
    uint32_t address = shared_address(shared);
    asm("add.u32 %0, %0, %1;" : "+r"(address) : "r"(bytes_on));
    return (const unsigned char*)(const SharedByte*)uintptr_t{address}; // NOLINT: as above
#else
    return static_cast<const unsigned char*>(shared) + bytes_on;
#endif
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

// A bit for each lane of the warp.
CF_DEVICE uint32_t lanes_with(bool condition) {
#if CF_GPU
    uint32_t bits = 0;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                 : "=r"(bits)
                 : "r"(uint32_t{condition}));
    return bits;
#else
    return reduce_warp(uint32_t{condition} << lane(), [](uint32_t a, uint32_t b) { return a | b; });
#endif
}

// The value of the lane whose index differs in these bits.
CF_DEVICE uint32_t shuffle_across(uint32_t value, int bits) {
#if CF_GPU
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(bits));
    return value;
#else
    return shuffle(value, lane() ^ bits);
#endif
}

// The same value, which the assembler must then keep, and cannot work out anew at each use. The
// whole warp must call it.
template <class T>
CF_DEVICE T pinned(const T& value) {
    return CF_GPU ? shuffle(value, lane()) : value;
}

// Four words to shared memory. Around a branch, clang would put off all that does not lead to the
// store, and keep its operands in registers.
template <class T>
CF_DEVICE void write_if(bool condition, T* shared, const T& value) {
#if CF_GPU && !defined(__NVCC__)
    const uint32_t address = shared_address(shared);
    const auto words = bit_cast<Words<4>>(value);
    asm volatile(
        "{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.shared.v4.u32 [%1], {%2, %3, %4, %5}; }"
        :
        : "r"(uint32_t{condition}), "r"(address), "r"(words.word[0]), "r"(words.word[1]),
          "r"(words.word[2]), "r"(words.word[3])
        : "memory");
#else
    if (condition)
        *shared = value;
#endif
}

// As read_whole, even if some words are not needed. The assembler would read the others one by one,
// from the same few banks.
template <class T>
CF_DEVICE T read_all(const T* shared) {
#if CF_GPU && !defined(__NVCC__)
    Words<4> words;
    asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.word[0]), "=r"(words.word[1]), "=r"(words.word[2]),
                   "=r"(words.word[3])
                 : "r"(shared_address(shared)));
    return bit_cast<T>(words);
#else
    return *shared;
#endif
}

// For a dividend below 2^16.
CF_DEVICE int quotient(int dividend, int divisor) {
    return static_cast<int>((static_cast<float>(dividend) + 0.5f) *
                            fast_reciprocal(static_cast<float>(divisor)));
}

// data[index + next], or `otherwise`. A branch would keep the next load waiting.
CF_DEVICE uint32_t load_if(bool condition, const uint32_t* data, int index, int next,
                           uint32_t otherwise) {
#if CF_GPU
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global.nc.u32 %0, [%1]; }"
                 : "+r"(otherwise)
                 : "l"(data + index + next), "r"(uint32_t{condition}));
    return otherwise;
#else
    return condition ? data[index + next] : otherwise;
#endif
}

} // namespace cf::blockmatch
