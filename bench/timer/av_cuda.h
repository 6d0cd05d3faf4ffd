// SPDX-License-Identifier: LGPL-2.1-or-later
// FFmpeg's CUDA device and its frame pools.
#pragma once

#include <ffnvcodec/dynlink_loader.h>

#include "av.h"

extern "C" {
#include <libavutil/hwcontext_cuda.h>
}

namespace cf::bench {

inline Buffer open_gpu() {
    AVBufferRef* device = nullptr;
    check(av_hwdevice_ctx_create(&device, AV_HWDEVICE_TYPE_CUDA, nullptr, nullptr, 0),
          "open the GPU");
    return Buffer(device);
}

inline AVCUDADeviceContext& hardware_of(const Buffer& device) {
    return *static_cast<AVCUDADeviceContext*>(
        reinterpret_cast<AVHWDeviceContext*>(device->data)->hwctx);
}

inline Buffer frame_pool(const Buffer& device, AVPixelFormat format, int width, int height) {
    Buffer pool(allocated(av_hwframe_ctx_alloc(device.get())));
    auto& layout = *reinterpret_cast<AVHWFramesContext*>(pool->data);
    layout.format = AV_PIX_FMT_CUDA;
    layout.sw_format = format;
    layout.width = width;
    layout.height = height;
    check(av_hwframe_ctx_init(pool.get()), "make a frame pool");
    return pool;
}

} // namespace cf::bench
