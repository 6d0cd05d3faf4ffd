// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <functional>
#include <vector>

#include "av_cuda.h"

namespace cf::bench {

// FFmpeg's CUDA device, current for as long as this lives, and the driver calls that time it.
class Gpu {
public:
    Gpu();
    ~Gpu();
    Gpu(const Gpu&) = delete;
    Gpu& operator=(const Gpu&) = delete;

    [[nodiscard]] std::string name() const;
    [[nodiscard]] size_t cache_bytes() const;
    [[nodiscard]] size_t free_bytes() const;

    // `count` frames in separate buffers, which repeat `pictures`.
    [[nodiscard]] std::vector<Frame> upload(const std::vector<Frame>& pictures, size_t count) const;
    [[nodiscard]] std::shared_ptr<void> allocate(size_t bytes) const;
    void copy(void* destination, const void* source, size_t bytes) const;
    void wait() const;

    // Milliseconds between the events around each of `count` steps, with no wait between steps.
    [[nodiscard]] std::vector<double> time_each(const std::function<void()>& step,
                                                size_t count) const;

private:
    void check_cuda(CUresult result, const std::string& action) const;

    Buffer device_ = open_gpu();
    std::shared_ptr<CudaFunctions> cuda_;
    CUdevice ordinal_ = 0;
    CUstream stream_ = nullptr;
    // FFmpeg's loader lacks these.
    CUresult (*elapsed_time_)(float*, CUevent, CUevent) = nullptr;
    CUresult (*memory_info_)(size_t*, size_t*) = nullptr;
};

} // namespace cf::bench
