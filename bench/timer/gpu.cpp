// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gpu.h"

#include <dlfcn.h>

namespace cf::bench {
namespace {

// CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE
constexpr auto l2_cache_size = static_cast<CUdevice_attribute>(38);

template <typename Function>
void load(Function& function, void* library, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function == nullptr) {
        throw std::runtime_error(std::string("the driver lacks ") + name);
    }
}

CUdeviceptr device_pointer(const void* address) {
    return reinterpret_cast<CUdeviceptr>(address);
}

} // namespace

Gpu::Gpu() {
    CudaFunctions* cuda = nullptr;
    check(cuda_load_functions(&cuda, nullptr), "load the CUDA driver");
    cuda_.reset(cuda, [](CudaFunctions* loaded) { cuda_free_functions(&loaded); });
    load(elapsed_time_, cuda_->lib, "cuEventElapsedTime");
    load(memory_info_, cuda_->lib, "cuMemGetInfo_v2");

    const AVCUDADeviceContext& hardware = hardware_of(device_);
    stream_ = hardware.stream;
    check_cuda(cuda_->cuCtxPushCurrent(hardware.cuda_ctx), "enter the context");
    check_cuda(cuda_->cuCtxGetDevice(&ordinal_), "find the device");
}

Gpu::~Gpu() {
    CUcontext popped = nullptr;
    cuda_->cuCtxPopCurrent(&popped);
}

void Gpu::check_cuda(CUresult result, const std::string& action) const {
    if (result != CUDA_SUCCESS) {
        const char* reason = nullptr;
        cuda_->cuGetErrorString(result, &reason);
        throw std::runtime_error("cannot " + action + ": " + (reason != nullptr ? reason : "?"));
    }
}

std::string Gpu::name() const {
    std::array<char, 256> name{};
    check_cuda(cuda_->cuDeviceGetName(name.data(), name.size(), ordinal_), "name the device");
    return name.data();
}

size_t Gpu::cache_bytes() const {
    int bytes = 0;
    check_cuda(cuda_->cuDeviceGetAttribute(&bytes, l2_cache_size, ordinal_), "size the cache");
    return static_cast<size_t>(bytes);
}

size_t Gpu::free_bytes() const {
    size_t free = 0;
    size_t total = 0;
    check_cuda(memory_info_(&free, &total), "measure free memory");
    return free;
}

std::vector<Frame> Gpu::upload(const std::vector<Frame>& pictures, size_t count) const {
    const AVFrame& model = *pictures.front();
    const Buffer pool =
        frame_pool(device_, static_cast<AVPixelFormat>(model.format), model.width, model.height);
    std::vector<Frame> frames;
    for (size_t i = 0; i < count; ++i) {
        AVFrame* frame = frames.emplace_back(empty_frame()).get();
        check(av_hwframe_get_buffer(pool.get(), frame, 0), "allocate a GPU frame");
        check(av_hwframe_transfer_data(frame, pictures[i % pictures.size()].get(), 0), "upload");
    }
    wait();
    return frames;
}

std::shared_ptr<void> Gpu::allocate(size_t bytes) const {
    CUdeviceptr address = 0;
    check_cuda(cuda_->cuMemAlloc(&address, bytes), "allocate GPU memory");
    return {reinterpret_cast<void*>(address), // NOLINT(performance-no-int-to-ptr)
            [this](void* buffer) { cuda_->cuMemFree(device_pointer(buffer)); }};
}

void Gpu::copy(void* destination, const void* source, size_t bytes) const {
    check_cuda(cuda_->cuMemcpyDtoDAsync(device_pointer(destination), device_pointer(source), bytes,
                                        stream_),
               "copy");
}

void Gpu::wait() const {
    check_cuda(cuda_->cuStreamSynchronize(stream_), "finish the GPU's work");
}

std::vector<double> Gpu::time_each(const std::function<void()>& step, size_t count) const {
    std::vector<std::shared_ptr<CUevent_st>> events;
    for (size_t i = 0; i < 2 * count; ++i) {
        CUevent event = nullptr;
        check_cuda(cuda_->cuEventCreate(&event, 0), "make an event");
        events.emplace_back(event, cuda_->cuEventDestroy);
    }
    for (size_t i = 0; i < count; ++i) {
        check_cuda(cuda_->cuEventRecord(events[2 * i].get(), stream_), "record an event");
        step();
        check_cuda(cuda_->cuEventRecord(events[2 * i + 1].get(), stream_), "record an event");
    }
    wait();
    std::vector<double> times;
    for (size_t i = 0; i < count; ++i) {
        float time = 0;
        check_cuda(elapsed_time_(&time, events[2 * i].get(), events[2 * i + 1].get()),
                   "read an event");
        times.push_back(time);
    }
    return times;
}

} // namespace cf::bench
