// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <span>

#include "bench/timer/av_cuda.h"

extern "C" {
#include <libavutil/hwcontext_cuda_internal.h>
}

namespace cf::embedder {

using namespace bench;

// A CUDA device as an application has it: with a stream of its own that does not wait for the
// default one, and with no context current between calls.
class Gpu {
public:
    Gpu();
    ~Gpu();
    Gpu(const Gpu&) = delete;
    Gpu& operator=(const Gpu&) = delete;

    [[nodiscard]] Buffer make_pool(AVPixelFormat format, int width, int height) const;
    [[nodiscard]] Buffer allocate(size_t bytes);
    void upload(std::span<const uint8_t> bytes, uint8_t* destination) const;

private:
    template <typename Call>
    CUresult in_context(const Call& call) const;

    Buffer device_ = open_gpu();
    CudaFunctions* cuda_ = nullptr;
    CUcontext context_ = nullptr;
    CUstream stream_ = nullptr;
};

} // namespace cf::embedder
