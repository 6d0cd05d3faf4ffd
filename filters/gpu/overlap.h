// SPDX-License-Identifier: LGPL-2.1-or-later
// Programmatic dependent launch. From Hopper on, a kernel can start while the one before it ends,
// and wait for that itself. This saves a microsecond a launch.
#pragma once

#include <ffnvcodec/dynlink_cuda.h>

#include "filters/gpu/ptx.h"

namespace cf {

constexpr int least_overlapping_compute = 90;

// CUlaunchAttribute and CUlaunchConfig, which nv-codec-headers does not have.
struct OverlapAttribute {
    int id = 6; // CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION
    alignas(8) int value[16] = {1};
};
struct OverlappedLaunch {
    int grid[3];
    int block[3];
    unsigned shared_bytes;
    CUstream stream;
    const OverlapAttribute* attributes;
    unsigned attribute_count;
};
using LaunchKernelEx = CUresult CUDAAPI(const OverlappedLaunch*, CUfunction, void**, void**);

// The text of a module of one kernel, with that wait put first. Null if there is no memory for it.
Malloced<char> with_wait_for_predecessor(const char* ptx);

} // namespace cf
