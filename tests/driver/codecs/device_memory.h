// SPDX-License-Identifier: LGPL-2.1-or-later
// The driver's calls that the stand-ins make, in the types of nv-codec-headers.
#pragma once

#include <cstdint>

#include <ffnvcodec/dynlink_cuda.h>

// NOLINTBEGIN(readability-identifier-naming): CUDA's names
extern "C" tcuMemAlloc_v2 cuMemAlloc_v2;
extern "C" tcuMemFree_v2 cuMemFree_v2;
extern "C" tcuMemcpy2D_v2 cuMemcpy2D_v2;
// NOLINTEND(readability-identifier-naming)

namespace cf::emulated {

struct Rows {
    CUmemorytype type;
    uint8_t* start;
    size_t pitch;
};

// The driver checks that the rows lie within their buffer.
inline bool copy_rows(const Rows& from, const Rows& to, size_t bytes, size_t rows) {
    CUDA_MEMCPY2D copy{};
    copy.srcMemoryType = from.type;
    copy.srcHost = from.start;
    copy.srcDevice = reinterpret_cast<CUdeviceptr>(from.start);
    copy.srcPitch = from.pitch;
    copy.dstMemoryType = to.type;
    copy.dstHost = to.start;
    copy.dstDevice = reinterpret_cast<CUdeviceptr>(to.start);
    copy.dstPitch = to.pitch;
    copy.WidthInBytes = bytes;
    copy.Height = rows;
    return cuMemcpy2D_v2(&copy) == CUDA_SUCCESS;
}

} // namespace cf::emulated
