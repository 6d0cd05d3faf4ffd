// SPDX-License-Identifier: LGPL-2.1-or-later
#include "meter.h"

#include <malloc.h>

#include <map>
#include <mutex>

// AddressSanitizer has its own allocator.
extern "C" [[gnu::weak]] size_t __sanitizer_get_current_allocated_bytes();

namespace cf::embedder {
namespace {

CudaFunctions driver;
std::mutex lock;
std::map<CUdeviceptr, size_t> live_buffers;

} // namespace

void meter_device_memory(CudaFunctions& cuda) {
    driver = cuda;
    cuda.cuMemAlloc = [](CUdeviceptr* address, size_t bytes) {
        const std::scoped_lock locked(lock);
        const CUresult result = driver.cuMemAlloc(address, bytes);
        if (result == CUDA_SUCCESS) {
            live_buffers[*address] = bytes;
        }
        return result;
    };
    cuda.cuMemFree = [](CUdeviceptr address) {
        const std::scoped_lock locked(lock);
        live_buffers.erase(address);
        return driver.cuMemFree(address);
    };
}

size_t used_device_bytes() {
    const std::scoped_lock locked(lock);
    size_t total = 0;
    for (const auto& [address, bytes] : live_buffers) {
        total += bytes;
    }
    return total;
}

size_t used_host_bytes() {
    if (__sanitizer_get_current_allocated_bytes != nullptr) {
        return __sanitizer_get_current_allocated_bytes();
    }
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

} // namespace cf::embedder
