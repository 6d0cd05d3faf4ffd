// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gpu.h"

#include "meter.h"

namespace cf::embedder {
namespace {

void require(CUresult result, const std::string& action) {
    check(result == CUDA_SUCCESS ? 0 : AVERROR_EXTERNAL, action);
}

} // namespace

template <typename Call>
CUresult Gpu::in_context(const Call& call) const {
    cuda_->cuCtxPushCurrent(context_);
    const CUresult result = call();
    CUcontext popped = nullptr;
    cuda_->cuCtxPopCurrent(&popped);
    return result;
}

Gpu::Gpu() {
    AVCUDADeviceContext& hardware = hardware_of(device_);
    cuda_ = hardware.internal->cuda_dl;
    meter_device_memory(*cuda_);
    context_ = hardware.cuda_ctx;
    require(in_context([&] { return cuda_->cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING); }),
            "make a stream");
    hardware.stream = stream_;
}

Gpu::~Gpu() {
    in_context([&] { return cuda_->cuStreamDestroy(stream_); });
}

Buffer Gpu::make_pool(AVPixelFormat format, int width, int height) const {
    return frame_pool(device_, format, width, height);
}

Buffer Gpu::allocate(size_t bytes) {
    CUdeviceptr address = 0;
    require(in_context([&] { return cuda_->cuMemAlloc(&address, bytes); }), "make a surface");
    const auto free = [](void* opaque, uint8_t* data) {
        const Gpu& gpu = *static_cast<const Gpu*>(opaque);
        gpu.in_context([&] { return gpu.cuda_->cuMemFree(reinterpret_cast<CUdeviceptr>(data)); });
    };
    return Buffer(
        allocated(av_buffer_create(reinterpret_cast<uint8_t*>(address), bytes, free, this, 0)));
}

void Gpu::upload(std::span<const uint8_t> bytes, uint8_t* destination) const {
    const auto address = reinterpret_cast<CUdeviceptr>(destination);
    require(in_context([&] {
                return cuda_->cuMemcpyHtoDAsync(address, bytes.data(), bytes.size(), stream_);
            }),
            "fill a surface");
}

} // namespace cf::embedder
