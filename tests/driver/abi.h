// SPDX-License-Identifier: LGPL-2.1-or-later
// The part of the CUDA driver's binary interface that the host-run driver implements.
// FFmpeg's own CUDA headers lack the error codes, and the toolkit's may not be installed.
#pragma once

#include <cstddef>

// A device pointer is a host pointer here, and is passed in the same register as CUdeviceptr.
#define CF_DRIVER_API extern "C" __attribute__((visibility("default"))) cf::emulated::Status

namespace cf::emulated {

enum class Status : int {
    success = 0,
    invalid_value = 1,
    out_of_memory = 2,
    not_initialized = 3,
    no_device = 100,
    invalid_device = 101,
    invalid_image = 200,
    invalid_context = 201,
    no_binary_for_gpu = 209,
    invalid_ptx = 218,
    unsupported_ptx_version = 222,
    invalid_handle = 400,
    not_found = 500,
    illegal_address = 700,
    misaligned_address = 716,
    launch_failed = 719,
    not_supported = 801,
    unknown = 999,
};

enum class Attribute : int {
    texture_alignment = 14,
    multiprocessor_count = 16,
    integrated = 18,
    l2_cache_size = 38,
    texture_pitch_alignment = 51,
    compute_capability_major = 75,
    compute_capability_minor = 76,
};

enum class MemoryType : int { host = 1, device = 2 };

// CUlaunchAttribute and CUlaunchConfig
struct LaunchAttribute {
    static constexpr int programmatic_stream_serialization = 6;
    int id;
    alignas(8) int value[16];
};
struct LaunchConfig {
    unsigned grid[3];
    unsigned block[3];
    unsigned shared_size;
    void* stream;
    const LaunchAttribute* attributes;
    unsigned attribute_count;
};

// CUDA_MEMCPY2D
struct Copy2D {
    struct Side {
        size_t x_bytes;
        size_t y;
        MemoryType type;
        void* host;
        void* device;
        void* array;
        size_t pitch;
    };
    Side source;
    Side destination;
    size_t width_bytes;
    size_t height;
};

} // namespace cf::emulated
