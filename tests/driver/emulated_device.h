// SPDX-License-Identifier: LGPL-2.1-or-later
// What a kernel sees of the GPU when it is compiled for the host-run driver.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "handover.h"

namespace cf::emulated {

struct Dim3 {
    unsigned x, y, z;
};

struct Kernel {
    const char* name;
    void (*run_thread)(const void* args);
    size_t args_size;
    unsigned max_threads;
};

// Makes a kernel known to cuModuleGetFunction.
bool register_kernel(const Kernel& kernel) noexcept;

// Fails the launch with CUDA_ERROR_MISALIGNED_ADDRESS.
[[noreturn]] void fail_misaligned(const void* address, size_t alignment);

// What a lane waits for. A shuffle has the size of its value added.
enum Wait : uint32_t { for_nothing, for_block, for_warp, for_shuffle };
// Stops the running lane, and chooses what runs next.
Handover stop_lane(uint32_t wait);

// The running warp's values, lane after lane.
struct Shuffles {
    static constexpr size_t largest_value = 256;
    std::byte* offered;
    std::byte* released;
    size_t own_lane;
};
inline Shuffles shuffles;

// The source lane is taken modulo 32. A lane that has returned gives poison.
template <class T>
__attribute__((always_inline)) inline T exchange(const T& value, int source_lane) {
    static_assert(sizeof(T) <= Shuffles::largest_value);
    reinterpret_cast<T*>(shuffles.offered)[shuffles.own_lane] = value;
    hand_over(stop_lane(for_shuffle + sizeof(T)));
    return reinterpret_cast<const T*>(shuffles.released)[source_lane & 31];
}

} // namespace cf::emulated

// Plain globals are enough: the driver runs one launch at a time.
// NOLINTBEGIN(readability-identifier-naming): CUDA's names
inline cf::emulated::Dim3 threadIdx, blockIdx, blockDim, gridDim;
// NOLINTEND(readability-identifier-naming)

// Each launch poisons these, and AddressSanitizer guards their ends.
#define CF_SHARED static

#define CF_ENTRY(name, Args, ...) CF_EMULATED_KERNEL(name, Args, __VA_ARGS__, 0)
#define CF_EMULATED_KERNEL(name, Args, max_threads, ...)                                           \
    static void name(const Args& args);                                                            \
    [[maybe_unused]] static const bool name##_is_registered = ::cf::emulated::register_kernel(     \
        {#name, [](const void* bytes) { name(*static_cast<const Args*>(bytes)); }, sizeof(Args),   \
         (max_threads)});                                                                          \
    static void name([[maybe_unused]] const Args& args)

namespace cf {

// As on a GPU, nobody waits for a thread that has returned.
__attribute__((always_inline)) inline void sync_block() {
    emulated::hand_over(emulated::stop_lane(emulated::for_block));
}
__attribute__((always_inline)) inline void sync_warp() {
    emulated::hand_over(emulated::stop_lane(emulated::for_warp));
}

__attribute__((always_inline)) inline uint32_t shuffle_bits(uint32_t value, int source_lane) {
    return emulated::exchange(value, source_lane);
}

// One wait in place of one a word. Wide integers still go through the loop that a GPU runs.
template <class T>
requires(!std::is_integral_v<T>) __attribute__((always_inline)) inline T
    shuffle(const T& value, int source_lane) {
    return emulated::exchange(value, source_lane);
}

void* dynamic_shared();

inline void require_aligned(const void* address, size_t alignment) {
    if (reinterpret_cast<uintptr_t>(address) % alignment != 0) {
        emulated::fail_misaligned(address, alignment);
    }
}

} // namespace cf
