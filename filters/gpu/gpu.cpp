#include "filters/gpu/gpu.h"

#include "filters/avfilter/describe.h"

extern "C" {
#include "libavfilter/cuda/load_helper.h"
}

namespace cf {
namespace {

constexpr int out_of_memory = 2; // CUDA_ERROR_OUT_OF_MEMORY, which ffnvcodec does not name

CUdeviceptr device_address(const void* pointer) {
    return reinterpret_cast<CUdeviceptr>(pointer);
}

} // namespace

#define CALL(function, ...) check(driver().function(__VA_ARGS__), #function)

int Device::check(CUresult result, const char* call) const {
    if (result == CUDA_SUCCESS)
        return 0;
    const char* name = nullptr;
    const char* reason = nullptr;
    const bool no_memory = static_cast<int>(result) == out_of_memory;
    if (driver().cuGetErrorName(result, &name) != CUDA_SUCCESS ||
        driver().cuGetErrorString(result, &reason) != CUDA_SUCCESS)
        av_log(log_context_, AV_LOG_ERROR, "%s failed with error %d.\n", call, result);
    else
        av_log(log_context_, AV_LOG_ERROR, "%s failed with %s: %s.%s\n", call, name, reason,
               no_memory ? " Run fewer streams on this GPU, or smaller frames." : "");
    return no_memory ? AVERROR(ENOMEM) : AVERROR_EXTERNAL;
}

int Device::open(AVBufferRef* device) {
    BufferRef reference(av_buffer_ref(device));
    if (!reference)
        return AVERROR(ENOMEM);
    reference_ = std::move(reference);
    hardware_ = static_cast<AVCUDADeviceContext*>(
        reinterpret_cast<AVHWDeviceContext*>(device->data)->hwctx);

    // FFmpeg knows the device's index only when it made the context itself.
    CF_TRY(push());
    CUdevice index = 0;
    int status = CALL(cuCtxGetDevice, &index);
    if (status >= 0)
        status = CALL(cuDeviceGetAttribute, &multiprocessors_,
                      CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, index);
    return min(status, pop());
}

bool Device::shares_stream(const AVHWDeviceContext& other) const {
    const auto& hardware = *static_cast<const AVCUDADeviceContext*>(other.hwctx);
    return hardware.cuda_ctx == hardware_->cuda_ctx && hardware.stream == hardware_->stream;
}

int Device::push() const {
    return CALL(cuCtxPushCurrent, hardware_->cuda_ctx);
}

int Device::pop() const {
    CUcontext popped = nullptr;
    return CALL(cuCtxPopCurrent, &popped);
}

int Device::launch_function(CUfunction function, Extent grid, Extent block, const void* args,
                            size_t shared_bytes) const {
    void* parameters[] = {const_cast<void*>(args)};
    return CALL(cuLaunchKernel, function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                static_cast<unsigned>(shared_bytes), hardware_->stream, parameters, nullptr);
}

int Device::copy(const Image& from, const Image& to) const {
    for (int c = 0; c < 4; c++) {
        if (!from.format.owns_plane(c))
            continue;
        CUDA_MEMCPY2D plane{};
        plane.srcMemoryType = plane.dstMemoryType = CU_MEMORYTYPE_DEVICE;
        plane.srcDevice = device_address(from.data[c]);
        plane.srcPitch = from.pitch[c];
        plane.dstDevice = device_address(to.data[c]);
        plane.dstPitch = to.pitch[c];
        plane.WidthInBytes = row_bytes(from, c);
        plane.Height = from.component_height(c);
        CF_TRY(CALL(cuMemcpy2DAsync, &plane, hardware_->stream));
    }
    return 0;
}

int Device::fill(void* memory, uint8_t byte, size_t bytes) const {
    return CALL(cuMemsetD8Async, device_address(memory), byte, bytes, hardware_->stream);
}

int Device::download(const void* from, void* to, size_t bytes) const {
    CF_TRY(CALL(cuMemcpyDtoHAsync, to, device_address(from), bytes, hardware_->stream));
    return wait();
}

int Device::wait() const {
    return CALL(cuStreamSynchronize, hardware_->stream);
}

// For destructors, which can only log a failure. Releasing is tried even without the context.
template <class Release>
void Device::release(const Release& call) const {
    const bool pushed = push() >= 0;
    call();
    if (pushed)
        pop();
}

Module::~Module() {
    if (module_)
        device_.release(
            [&] { device_.check(device_.driver().cuModuleUnload(module_), "cuModuleUnload"); });
}

int Module::load(Ptx ptx) {
    if (module_)
        return 0;
    CUmodule loaded = nullptr;
    const int status =
        ff_cuda_load_module(device_.log_context_, device_.hardware_, &loaded, ptx.data, ptx.size);
    if (status < 0) {
        av_log(device_.log_context_, AV_LOG_ERROR,
               "The driver could not load the kernels. If it refuses their PTX version, update "
               "the driver or build with clang, whose PTX runs on older ones. If it refuses their "
               "target, the GPU is too old: a clang build needs compute capability 6.1, an nvcc "
               "build 7.5.\n");
        return status;
    }
    module_ = loaded;
    return 0;
}

int Module::find_function(const char* name, CUfunction& function) const {
    return device_.check(device_.driver().cuModuleGetFunction(&function, module_, name),
                         "cuModuleGetFunction");
}

DeviceMemory::~DeviceMemory() {
    if (address_)
        device_.release([&] { device_.check(device_.driver().cuMemFree(address_), "cuMemFree"); });
}

int DeviceMemory::reserve_bytes(size_t bytes) {
    if (bytes <= capacity_)
        return 0;
    // The old memory stays until the new is there, so a refused command changes nothing.
    CUdeviceptr larger = 0;
    CF_TRY(device_.check(device_.driver().cuMemAlloc(&larger, bytes), "cuMemAlloc"));
    const CUdeviceptr smaller = address_;
    address_ = larger;
    capacity_ = bytes;
    if (!smaller)
        return 0;
    const int idle = device_.wait();
    return min(idle, device_.check(device_.driver().cuMemFree(smaller), "cuMemFree"));
}

void* DeviceMemory::address() const {
    return reinterpret_cast<void*>(address_); // NOLINT(performance-no-int-to-ptr)
}

} // namespace cf
