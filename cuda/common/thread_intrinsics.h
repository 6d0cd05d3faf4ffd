// SPDX-License-Identifier: LGPL-2.1-or-later
// What only kernels have: barriers, shuffles, atomics and wide accesses. A CF_DEVICE function needs
// a thread block. The host-run driver of the tests defines its own CF_SHARED and barriers first.
#pragma once

#include "filters/core/intrinsics.h"

#define CF_DEVICE CF_INLINE
// CF_UNROLL_OPEN is for a loop of unknown length. clang cannot, if it holds assembly or a shuffle.
#ifdef __NVCC__
#define CF_SHARED __shared__
#define CF_UNROLL_OPEN(count) CF_UNROLL_BY(count)
#else
#define CF_UNROLL_OPEN(count)
#if CF_GPU
#include <__clang_cuda_builtin_vars.h>
#define CF_SHARED __attribute__((shared))
#endif
#endif

namespace cf {

template <int N>
struct Words {
    uint32_t word[N];
};

#if CF_GPU

#ifdef __NVCC__
CF_DEVICE void sync_block() {
    __syncthreads();
}
CF_DEVICE void sync_warp() {
    __syncwarp();
}
CF_DEVICE uint32_t shuffle_bits(uint32_t value, int lane) {
    return __shfl_sync(~0U, value, lane);
}
#else
CF_DEVICE void sync_block() {
    __syncthreads();
}
CF_DEVICE void sync_warp() {
    __nvvm_bar_warp_sync(~0U);
}
CF_DEVICE uint32_t shuffle_bits(uint32_t value, int lane) {
    return __nvvm_shfl_sync_idx_i32(~0U, static_cast<int>(value), lane, warp_size - 1);
}
#endif

extern CF_SHARED __attribute__((aligned(16))) unsigned char dynamic_shared_bytes[];
CF_DEVICE void* dynamic_shared() {
    return dynamic_shared_bytes;
}

// Byte i of the result is the byte of (high, low) that nibble i of `selector` names.
CF_DEVICE uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector) {
    asm("prmt.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(selector));
    return low;
}

// One instruction from Hopper on. clang would regroup a chain of these.
CF_DEVICE uint32_t max_of_three(uint32_t first, uint32_t second, uint32_t third) {
    asm("{ .reg .u32 t; max.u32 t, %1, %2; max.u32 %0, %0, t; }"
        : "+r"(first)
        : "r"(second), "r"(third));
    return first;
}

// 1 or 0.
CF_DEVICE float is_at_least(float value, float bound) {
    asm("set.ge.f32.f32 %0, %0, %1;" : "+f"(value) : "f"(bound));
    return value;
}

// One predicated instruction. clang would select between the two results, at two moves more.
CF_DEVICE void raise_if(uint32_t condition, float& top, float value) {
    asm("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p max.f32 %0, %0, %1; }"
        : "+f"(top)
        : "f"(value), "r"(condition));
}

// Two predicated instructions, for the same reason.
CF_DEVICE void add_products_if(uint32_t condition, float (&sums)[2], const float (&values)[2],
                               float factor) {
    asm("{ .reg .pred p; setp.ne.u32 p, %5, 0; @p fma.rn.f32 %0, %2, %4, %0; "
        "@p fma.rn.f32 %1, %3, %4, %1; }"
        : "+f"(sums[0]), "+f"(sums[1])
        : "f"(values[0]), "f"(values[1]), "f"(factor), "r"(condition));
}

// Has the value worked out by here. clang would move its arithmetic on to its first use, and keep
// all the operands in registers until then.
CF_DEVICE void finish_here(float& value) {
    asm volatile("" : "+f"(value));
}

// Brings the line into the L2 cache.
CF_DEVICE void prefetch(const void* global) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

CF_DEVICE void atomic_add(uint64_t* global, uint64_t value) {
    asm volatile("red.global.add.u64 [%0], %1;" ::"l"(global), "l"(value) : "memory");
}
CF_DEVICE void atomic_max(uint64_t* global, uint64_t value) {
    asm volatile("red.global.max.u64 [%0], %1;" ::"l"(global), "l"(value) : "memory");
}

template <int N>
CF_DEVICE void load_vector(const void* global, uint32_t* to) {
    if constexpr (N == 4)
        asm("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];"
            : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
            : "l"(global));
    else if constexpr (N == 2)
        asm("ld.global.nc.v2.u32 {%0, %1}, [%2];" : "=r"(to[0]), "=r"(to[1]) : "l"(global));
    else
        asm("ld.global.nc.u32 %0, [%1];" : "=r"(to[0]) : "l"(global));
}

template <int N>
CF_DEVICE void store_vector(void* global, const uint32_t* from) {
    if constexpr (N == 4)
        asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(global), "r"(from[0]),
                     "r"(from[1]), "r"(from[2]), "r"(from[3]));
    else if constexpr (N == 2)
        asm volatile("st.global.v2.u32 [%0], {%1, %2};" ::"l"(global), "r"(from[0]), "r"(from[1]));
    else
        asm volatile("st.global.u32 [%0], %1;" ::"l"(global), "r"(from[0]));
}

#else

CF_DEVICE uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector) {
    const uint64_t bytes = uint64_t{high} << 32 | low;
    uint32_t result = 0;
    for (int i = 0; i < 4; i++)
        result |= static_cast<uint32_t>(bytes >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
    return result;
}

CF_DEVICE uint32_t max_of_three(uint32_t first, uint32_t second, uint32_t third) {
    return max(first, max(second, third));
}

CF_DEVICE float is_at_least(float value, float bound) {
    return value >= bound ? 1 : 0;
}

CF_DEVICE void raise_if(uint32_t condition, float& top, float value) {
    top = condition != 0 ? max(top, value) : top;
}

CF_DEVICE void add_products_if(uint32_t condition, float (&sums)[2], const float (&values)[2],
                               float factor) {
    for (int i = 0; i < 2 && condition != 0; i++)
        sums[i] += values[i] * factor;
}

CF_DEVICE void finish_here(float& /*value*/) {}
CF_DEVICE void prefetch(const void* /*global*/) {}

CF_DEVICE void atomic_add(uint64_t* global, uint64_t value) {
    *global += value;
}
CF_DEVICE void atomic_max(uint64_t* global, uint64_t value) {
    *global = max(*global, value);
}

template <int N>
CF_DEVICE void load_vector(const void* global, uint32_t* to) {
    require_aligned(global, sizeof(Words<N>));
    __builtin_memcpy(to, global, sizeof(Words<N>));
}

template <int N>
CF_DEVICE void store_vector(void* global, const uint32_t* from) {
    require_aligned(global, sizeof(Words<N>));
    __builtin_memcpy(global, from, sizeof(Words<N>));
}

#endif

CF_DEVICE int thread_x() {
    return static_cast<int>(threadIdx.x);
}
CF_DEVICE int thread_y() {
    return static_cast<int>(threadIdx.y);
}
CF_DEVICE int block_x() {
    return static_cast<int>(blockIdx.x);
}
CF_DEVICE int block_y() {
    return static_cast<int>(blockIdx.y);
}
CF_DEVICE int block_z() {
    return static_cast<int>(blockIdx.z);
}
CF_DEVICE int block_width() {
    return static_cast<int>(blockDim.x);
}
// For blocks whose width is a multiple of the warp size.
CF_DEVICE int lane() {
    return thread_x() & (warp_size - 1);
}

template <class T>
constexpr int words_in = sizeof(T) / sizeof(uint32_t);
// The most words, up to four, that divide a T evenly. A T must be aligned to that many.
template <class T>
constexpr int vector_of = words_in<T> % 4 == 0 ? 4 : 2 - words_in<T> % 2;

// Reads a T from global memory in the widest accesses. The launch must not write to it.
template <class T>
CF_DEVICE T load(const void* global) {
    Words<words_in<T>> words;
    CF_UNROLL
    for (int i = 0; i < words_in<T>; i += vector_of<T>)
        load_vector<vector_of<T>>(static_cast<const uint32_t*>(global) + i, words.word + i);
    return bit_cast<T>(words);
}

// Writes a T to global memory in the widest accesses. The launch must not read it back.
template <class T>
CF_DEVICE void store(void* global, const T& value) {
    const auto words = bit_cast<Words<words_in<T>>>(value);
    CF_UNROLL
    for (int i = 0; i < words_in<T>; i += vector_of<T>)
        store_vector<vector_of<T>>(static_cast<uint32_t*>(global) + i, words.word + i);
}

// Has the loads of a value go out by here, so that they share a wait with those that follow.
template <class T>
CF_DEVICE void load_here(const T& value) {
    const auto words = bit_cast<Words<words_in<T>>>(value);
    CF_UNROLL
    for (const uint32_t word : words.word) {
        auto each = bit_cast<float>(word);
        finish_here(each);
    }
}

// A T in shared memory, in accesses as wide as its alignment. clang would go member by member.
// A barrier must lie between a read and any write of that memory.
#if CF_GPU && !defined(__NVCC__)
template <class T>
CF_DEVICE T read_whole(const T* shared) {
    constexpr int width = alignof(T) / sizeof(uint32_t);
    const auto address = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(
        (const __attribute__((address_space(3))) void*)shared)); // NOLINT: no other cast can
    Words<words_in<T>> words;
    CF_UNROLL
    for (int i = 0; i < words_in<T>; i += width) {
        uint32_t* const to = words.word + i;
        if constexpr (width == 4)
            asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                         : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                         : "r"(address + 4 * i));
        else if constexpr (width == 2)
            asm volatile("ld.shared.v2.u32 {%0, %1}, [%2];"
                         : "=r"(to[0]), "=r"(to[1])
                         : "r"(address + 4 * i));
        else
            *to = reinterpret_cast<const uint32_t*>(shared)[i];
    }
    return bit_cast<T>(words);
}
template <class T>
CF_DEVICE void write_whole(T* shared, const T& value) {
    using Whole __attribute__((ext_vector_type(words_in<T>), may_alias)) = uint32_t;
    *reinterpret_cast<Whole*>(shared) = bit_cast<Whole>(value);
}
#else
template <class T>
CF_DEVICE T read_whole(const T* shared) {
    return *shared;
}
template <class T>
CF_DEVICE void write_whole(T* shared, const T& value) {
    *shared = value;
}
#endif

// The value that another lane holds. The whole warp must call it.
template <class T>
CF_DEVICE T shuffle(const T& value, int source_lane) {
    auto words = bit_cast<Words<words_in<T>>>(value);
    CF_UNROLL
    for (uint32_t& word : words.word)
        word = shuffle_bits(word, source_lane & (warp_size - 1));
    return bit_cast<T>(words);
}

} // namespace cf
