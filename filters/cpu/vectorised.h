// SPDX-License-Identifier: LGPL-2.1-or-later
// Loops for the CPU's widest vectors, chosen at run time.
#pragma once

#include <atomic>
#include <type_traits>

#if defined(__x86_64__) || defined(__i386__)
#define CF_X86 1
#else
#define CF_X86 0
#endif

// Before a loop whose stores reach none of its other turns. With `omp simd`, GCC would move the
// loop's structs to memory and leave it scalar.
#ifdef __clang__
#define CF_NO_OVERLAP _Pragma("clang loop vectorize(assume_safety)")
#pragma clang diagnostic ignored "-Wpass-failed" // a loop that stays scalar is still right
#else
#define CF_NO_OVERLAP _Pragma("GCC ivdep")
#endif

namespace cf {

// CPUs before Ice Lake slow their clock for AVX-512, so they count as AVX2.
enum class Simd { baseline, avx2, avx512 };
// For the whole process. Whoever makes a Cpu sets it.
extern std::atomic<Simd> allowed_simd;

namespace detail {

// `work` is a copy, so that the compiler knows that no store can change what it captured.
template <class Work>
[[gnu::flatten]] void run_baseline(Work work) {
    work();
}
#if CF_X86
template <class Work>
[[gnu::flatten, gnu::target("avx2")]] void run_avx2(Work work) {
    work();
}
template <class Work>
[[gnu::flatten, gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi")]] void
run_avx512(Work work) {
    work();
}
#endif

} // namespace detail

// All that `work` calls is inlined and compiled for AVX2 too. FMA stays off, so any x86 gives the
// same bytes.
template <class Work>
void vectorised(const Work& work) {
#if CF_X86
    if (allowed_simd.load(std::memory_order_relaxed) >= Simd::avx2)
        return detail::run_avx2(work);
#endif
    detail::run_baseline(work);
}

// The same with AVX-512 too, for the few loops that repay a third copy.
template <class Work>
void widely_vectorised(const Work& work) {
#if CF_X86
    if (allowed_simd.load(std::memory_order_relaxed) == Simd::avx512)
        return detail::run_avx512(work);
#endif
    vectorised(work);
}

// The same for explicit vectors: work(bytes) gets their size as a std::integral_constant.
template <class Work>
void with_widest_vectors(const Work& work) {
#if CF_X86
    if (allowed_simd.load(std::memory_order_relaxed) == Simd::avx512)
        return detail::run_avx512([work] { work(std::integral_constant<int, 64>{}); });
    if (allowed_simd.load(std::memory_order_relaxed) == Simd::avx2)
        return detail::run_avx2([work] { work(std::integral_constant<int, 32>{}); });
#endif
    detail::run_baseline([work] { work(std::integral_constant<int, 16>{}); });
}

} // namespace cf
