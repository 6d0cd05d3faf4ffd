// SPDX-License-Identifier: LGPL-2.1-or-later
#include "bindings/c/catalogue.h"
#include "bindings/c/device.h"

#define FFNV_LOG_FUNC(context, ...)
#define FFNV_DEBUG_LOG_FUNC(context, ...)
#include <ffnvcodec/dynlink_loader.h>

namespace cf::api {
namespace {

// Null if there is none. It stays loaded.
CudaFunctions* installed_driver() {
    static CudaFunctions* const driver = [] {
        CudaFunctions* functions = nullptr;
        cuda_load_functions(&functions, nullptr);
        return functions;
    }();
    return driver;
}

#define CALL(function, ...) check_call(driver_, driver_.function(__VA_ARGS__), #function, log())

class CudaDevice final : public Device, private Gpu {
public:
    CudaDevice(CudaFunctions& driver, const Log& log) : Gpu(log), driver_(driver) {}

    ~CudaDevice() override {
        if (done_ && push() == 0) {
            driver_.cuEventDestroy(done_);
            pop();
        }
        unload_modules();
        if (holds_primary_)
            driver_.cuDevicePrimaryCtxRelease(device_);
    }

    int start(int index) {
        CF_TRY(CALL(cuInit, 0));
        CUcontext context = nullptr;
        CF_TRY(index == CLEARFRAME_CURRENT_CONTEXT ? CALL(cuCtxGetCurrent, &context)
                                                   : retain_primary(index, context));
        if (!context)
            return log().refuse("No CUDA context is current. Give a GPU's index.\n");
        CF_TRY(open(driver_, context, nullptr));
        return in_context([&] { return CALL(cuEventCreate, &done_, CU_EVENT_DISABLE_TIMING); });
    }

private:
    int retain_primary(int index, CUcontext& context) {
        int count = 0;
        CF_TRY(CALL(cuDeviceGetCount, &count));
        if (index < 0 || index >= count)
            return log().refuse("There is no GPU %d: the driver has %d, counted from 0.\n", index,
                                count);
        CF_TRY(CALL(cuDeviceGet, &device_, index));
        CF_TRY(CALL(cuDevicePrimaryCtxRetain, &context, device_));
        holds_primary_ = true;
        return 0;
    }

    template <class Work>
    int in_context(const Work& work) {
        CF_TRY(push());
        const int status = work();
        return min(status, pop());
    }

    bool is_host() const override { return false; }
    Processor& processor() override { return *this; }
    std::unique_ptr<Runner> runner_for(std::string_view name) override {
        return make_runner<Gpu>(name, *this);
    }

    // Kernels read and write to the end of their last run of pixels.
    bool suits(const Image& image) const override {
        return image.width % gpu_row_pixels == 0 && suits_kernels(image);
    }
    int copy_strided(Size size, const CopyStrided& pass) override {
        return each(size.width, size.height, pass);
    }

    // The caller may have destroyed its last stream, so an event stands for the work on it.
    int enter(void* stream) override {
        CF_TRY(push());
        constexpr uintptr_t per_thread = 2; // a handle that names another stream in each thread
        if (stream == stream_ && reinterpret_cast<uintptr_t>(stream) != per_thread)
            return 0;
        stream_ = static_cast<CUstream>(stream);
        move_to(stream_);
        const int status = CALL(cuStreamWaitEvent, stream_, done_, 0);
        return status < 0 ? min(status, pop()) : 0;
    }
    int leave() override {
        const int status = CALL(cuEventRecord, done_, stream_);
        return min(status, pop());
    }
    void finish() override {
        in_context([&] { return CALL(cuEventSynchronize, done_); });
    }
    int order_after(void* stream) override {
        return in_context(
            [&] { return CALL(cuStreamWaitEvent, static_cast<CUstream>(stream), done_, 0); });
    }

    int lend(size_t bytes, void*& memory) override {
        return in_context([&] { return allocate(bytes, memory); });
    }
    int take_back(void* memory) override {
        finish();
        return release(memory);
    }

    int load(const Wanted& wanted) override {
        return load_from_text(reinterpret_cast<const char*>(wanted.file.data), wanted);
    }

    CudaFunctions& driver_;
    CUdevice device_ = 0;
    bool holds_primary_ = false;
    CUstream stream_ = nullptr;
    CUevent done_ = nullptr;
};

} // namespace

int open_gpu(int index, const Log& log, std::unique_ptr<Device>& device) {
    if (!installed_driver()) {
        log.say(Severity::error, "Cannot load libcuda.so.1. Install NVIDIA's driver, or in a "
                                 "container pass the GPU in.\n");
        return driver_failed;
    }
    auto gpu = std::make_unique<CudaDevice>(*installed_driver(), log);
    CF_TRY(gpu->start(index));
    device = std::move(gpu);
    return 0;
}

} // namespace cf::api
