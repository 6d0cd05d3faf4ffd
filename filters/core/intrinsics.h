// SPDX-License-Identifier: LGPL-2.1-or-later
// The few primitives that shared arithmetic is written in: for nvcc, for clang without a CUDA
// toolkit, and for the host. A CF_INLINE function serves kernels and CPU loops alike.
#pragma once

#include <stddef.h>
#include <stdint.h>

#if defined(__CUDACC__) || defined(__CUDA__)
#define CF_GPU 1
#ifdef __NVCC__
#define CF_INLINE __device__ __forceinline__
#else
#define CF_INLINE __attribute__((device, always_inline)) inline
#endif
#define CF_UNROLL _Pragma("unroll")
#define CF_NO_UNROLL _Pragma("unroll 1")
#define CF_PRAGMA(text) _Pragma(#text)
#define CF_UNROLL_BY(count) CF_PRAGMA(unroll count)
#else
#define CF_GPU 0
#define CF_INLINE inline
#define CF_UNROLL
#define CF_NO_UNROLL
#define CF_UNROLL_BY(count)
#endif

namespace cf {

constexpr int warp_size = 32;

template <class To, class From>
CF_INLINE To bit_cast(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
#ifdef __NVCC__
    memcpy(&to, &from, sizeof to);
#else
    __builtin_memcpy(&to, &from, sizeof to);
#endif
    return to;
}

template <class T>
CF_INLINE T min(T a, T b) {
    return b < a ? b : a;
}
template <class T>
CF_INLINE T max(T a, T b) {
    return a < b ? b : a;
}

// A compare and a select would take two instructions.
#ifdef __NVCC__
CF_INLINE float min(float a, float b) {
    return fminf(a, b);
}
CF_INLINE float max(float a, float b) {
    return fmaxf(a, b);
}
#elif CF_GPU
CF_INLINE float min(float a, float b) {
    asm("min.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
CF_INLINE float max(float a, float b) {
    asm("max.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
#endif

#if CF_GPU
#define CF_UNARY(name, instruction, on_host)                                                       \
    CF_INLINE float name(float x) {                                                                \
        asm(instruction ".f32 %0, %0;" : "+f"(x));                                                 \
        return x;                                                                                  \
    }
#else
#define CF_UNARY(name, instruction, on_host)                                                       \
    CF_INLINE float name(float x) {                                                                \
        return on_host;                                                                            \
    }
#endif

// On a GPU the fast_ functions are within two units in the last place, and flush denormals.
CF_UNARY(abs, "abs", __builtin_fabsf(x))
CF_UNARY(saturate, "cvt.sat.f32", min(max(0.0f, x), 1.0f))
CF_UNARY(fast_reciprocal, "rcp.approx.ftz", 1.0f / x)
CF_UNARY(fast_sqrt, "sqrt.approx.ftz", __builtin_sqrtf(x))
CF_UNARY(fast_reciprocal_sqrt, "rsqrt.approx.ftz", 1.0f / __builtin_sqrtf(x))
CF_UNARY(fast_exp2, "ex2.approx.ftz", __builtin_exp2f(x))
CF_UNARY(fast_log2, "lg2.approx.ftz", __builtin_log2f(x))
#undef CF_UNARY

// NaN gives `low`.
template <class T>
CF_INLINE T clamp(T value, T low, T high) {
    return min(max(low, value), high);
}

CF_INLINE bool is_finite(float value) {
    return abs(value) <= 0x1.FFFFFEp127f;
}

CF_INLINE float lerp(float from, float to, float share) {
    return from + (to - from) * share;
}
CF_INLINE int ceil_div(int value, int divisor) {
    return (value + divisor - 1) / divisor;
}
CF_INLINE int align_up(int value, int multiple) {
    return ceil_div(value, multiple) * multiple;
}

// The index of a bit that is set. There must be one.
CF_INLINE int highest_bit(uint32_t bits) {
#if CF_GPU
    asm("bfind.u32 %0, %0;" : "+r"(bits));
    return static_cast<int>(bits);
#else
    return 31 - __builtin_clz(bits);
#endif
}
CF_INLINE int lowest_bit(uint32_t bits) {
    return highest_bit(bits & -bits);
}

// To nearest, ties to even, for magnitudes under 2^22. An addition runs at eight times the rate of
// a conversion on a GPU, and vectorises on any CPU.
constexpr float integers_only = 0x1.8p23f;
CF_INLINE int round_small(float value) {
    return bit_cast<int>(value + integers_only) - 0x4B400000;
}
CF_INLINE float nearest_small(float value) {
    return value + integers_only - integers_only;
}

#if CF_GPU
// A wide read of global memory that the launch does not write. Every kernel file defines it.
template <class T>
CF_INLINE T load(const void* global);
#endif

} // namespace cf
