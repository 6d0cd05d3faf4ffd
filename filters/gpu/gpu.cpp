// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/gpu/gpu.h"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <utility>

#include <ffnvcodec/dynlink_loader.h>
#include <pthread.h>

#include "filters/gpu/overlap.h"

namespace cf {
namespace {

constexpr int cuda_out_of_memory = 2; // which nv-codec-headers does not name

CUdeviceptr device_address(const void* pointer) {
    return reinterpret_cast<CUdeviceptr>(pointer);
}

bool is_same_text(const char* first, const char* second) {
    return first == second || std::strcmp(first, second) == 0;
}

// The driver keeps about a kilobyte for each thread that has ever called it. By this count, its
// cache has the kernels of a process that opens filters again and again.
bool may_start_thread() {
    constexpr size_t most = 256;
    static std::atomic<size_t> started;
    return started++ < most;
}

} // namespace

struct Gpu::Module {
    KernelName name;
    Module* next;
    CUmodule module;
    CUfunction function;

    // Until it is compiled.
    char* text;
    const Gpu* gpu;
    pthread_t thread;
    bool has_thread;
    bool is_linked;
    CUresult result; // of the first call that has failed
    const char* failed_call;

    // The log is not another thread's to write to.
    bool note(CUresult outcome, const char* call) {
        if (result == CUDA_SUCCESS) {
            result = outcome;
            failed_call = call;
        }
        return outcome == CUDA_SUCCESS;
    }

#define NOTE(function, ...) note(gpu->driver_->function(__VA_ARGS__), #function)
    void load(const void* image) {
        if (!NOTE(cuModuleLoadData, &module, image))
            module = nullptr;
    }

    // The driver loads one module at a time, but its linker compiles side by side. The linker's
    // code is up to 5% slower for some kernels, so one that comes alone is loaded as it is.
    void link_and_load() {
        CUcontext context = nullptr;
        if (!NOTE(cuCtxPushCurrent, gpu->context_))
            return;
        if (CUlinkState link = nullptr; NOTE(cuLinkCreate, 0, nullptr, nullptr, &link)) {
            void* image = nullptr;
            size_t size = 0;
            if (NOTE(cuLinkAddData, link, CU_JIT_INPUT_PTX, text, std::strlen(text) + 1, name.stem,
                     0, nullptr, nullptr) &&
                NOTE(cuLinkComplete, link, &image, &size))
                load(image);
            NOTE(cuLinkDestroy, link);
        }
        NOTE(cuCtxPopCurrent, &context);
    }
#undef NOTE
};

bool suits_kernels(const Image& image, int left_margin) {
    constexpr int alignment = 16;
    Image padded = image;
    padded.width = left_margin + align_up(image.width, gpu_row_pixels);
    for (int c = 0; c < 4; c++)
        if (image.format.owns_plane(c) &&
            (reinterpret_cast<uintptr_t>(image.data[c]) % alignment != 0 ||
             image.pitch[c] % alignment != 0 || image.pitch[c] < row_bytes(padded, c)))
            return false;
    return true;
}

#define CALL(function, ...) check_call(*driver_, driver_->function(__VA_ARGS__), #function, log())

int check_call(const CudaFunctions& driver, int result, const char* call, const Log& log) {
    if (result == CUDA_SUCCESS)
        return 0;
    const char* name = nullptr;
    const char* reason = nullptr;
    const bool no_memory = result == cuda_out_of_memory;
    if (driver.cuGetErrorName(static_cast<CUresult>(result), &name) != CUDA_SUCCESS ||
        driver.cuGetErrorString(static_cast<CUresult>(result), &reason) != CUDA_SUCCESS)
        log.say(Severity::error, "%s failed with error %d.\n", call, result);
    else
        log.say(Severity::error, "%s failed with %s: %s.%s\n", call, name, reason,
                no_memory ? " Run fewer streams on this GPU, or smaller frames." : "");
    return no_memory ? out_of_memory : driver_failed;
}

int Gpu::open(CudaFunctions& driver, CUcontext context, CUstream stream) {
    driver_ = &driver;
    context_ = context;
    stream_ = stream;
    CF_TRY(push());
    const int status = read_attributes();
    return min(status, pop());
}

int Gpu::read_attributes() {
    CUdevice device = 0;
    int major = 0;
    int minor = 0;
    CF_TRY(CALL(cuCtxGetDevice, &device));
    CF_TRY(CALL(cuDeviceComputeCapability, &major, &minor, device));
    compute_capability_ = 10 * major + minor;
    if (compute_capability_ >= least_overlapping_compute)
        launch_overlapped_ =
            reinterpret_cast<void*>(FFNV_SYM_FUNC(driver_->lib, "cuLaunchKernelEx"));
    return CALL(cuDeviceGetAttribute, &multiprocessors_, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                device);
}

int Gpu::push() {
    return CALL(cuCtxPushCurrent, context_);
}

int Gpu::pop() {
    CUcontext popped = nullptr;
    return CALL(cuCtxPopCurrent, &popped);
}

// Releasing is tried even without the context.
template <class Release>
int Gpu::in_context_if_possible(const Release& call) {
    const int pushed = push();
    const int status = call();
    return min(status, pushed < 0 ? pushed : pop());
}

void Gpu::unload_modules(const Module* kept) {
    while (modules_ != kept) {
        Module* const loaded = modules_;
        if (loaded->module)
            in_context_if_possible([&] { return CALL(cuModuleUnload, loaded->module); });
        modules_ = loaded->next;
        std::free(loaded);
    }
}

int Gpu::load_from_text(const char* ptx, const Wanted& wanted) {
    for (const auto& list : wanted.lists)
        for (const KernelName& name : list) {
            if (name.file.data != wanted.file.data || find(name))
                continue;
            Malloced<char> text = isolate_entry(ptx, EntryName(name));
            if (text && launch_overlapped_)
                text = with_wait_for_predecessor(text.get());
            auto* const module = text ? static_cast<Module*>(std::malloc(sizeof(Module))) : nullptr;
            if (!module)
                return out_of_memory;
            *module = {.name = name, .next = modules_, .text = text.release(), .gpu = this};
            modules_ = module;
        }
    return 0;
}

int Gpu::finish_loading(Module& module) {
    if (module.has_thread)
        pthread_join(module.thread, nullptr);
    else if (module.is_linked)
        module.link_and_load();
    else
        module.load(module.text);
    std::free(std::exchange(module.text, nullptr));
    if (const int status = check_call(*driver_, module.result, module.failed_call, log());
        status < 0) {
        log().say(Severity::error,
                  "The driver could not load the kernels. If it refuses their PTX version, update "
                  "the driver or build with clang, whose PTX runs on older ones. If it refuses "
                  "their target, the GPU is too old: a clang build needs compute capability 6.0, "
                  "an nvcc build 7.5.\n");
        return status;
    }
    return CALL(cuModuleGetFunction, &module.function, module.module, EntryName(module.name).text);
}

int Gpu::preload(std::span<const KernelName> names, std::span<const KernelName> more) {
    const Module* const earlier = modules_;
    int status = 0;
    for (const auto& list : {names, more})
        for (const KernelName& name : list)
            if (status == 0 && !find(name))
                status = load({name.file, {names, more}});
    const bool are_several = modules_ != earlier && modules_->next != earlier;
    const auto compile = [](void* module) -> void* {
        static_cast<Module*>(module)->link_and_load();
        return nullptr;
    };
    for (Module* module = modules_; module != earlier; module = module->next) {
        module->is_linked = are_several;
        module->has_thread = are_several && may_start_thread() &&
                             pthread_create(&module->thread, nullptr, compile, module) == 0;
    }
    for (Module* module = modules_; module != earlier; module = module->next)
        status = min(status, finish_loading(*module));
    if (status < 0)
        unload_modules(earlier);
    return status;
}

const Gpu::Module* Gpu::find(const KernelName& name) const {
    for (const Module* loaded = modules_; loaded; loaded = loaded->next)
        if (loaded->name.file.data == name.file.data &&
            is_same_text(loaded->name.stem, name.stem) &&
            is_same_text(loaded->name.variant, name.variant))
            return loaded;
    return nullptr;
}

int Gpu::launch_any(const KernelName& name, Extent grid, Extent block, const void* args,
                    size_t shared_bytes) {
    const Module* module = find(name);
    if (!module) {
        CF_TRY(preload({name}));
        module = find(name);
    }
    const CUfunction function = module->function;
    void* parameters[] = {const_cast<void*>(args)};
    if (const auto launch = reinterpret_cast<LaunchKernelEx*>(launch_overlapped_)) {
        const OverlapAttribute overlap;
        const OverlappedLaunch config{{grid.x, grid.y, grid.z},
                                      {block.x, block.y, block.z},
                                      static_cast<unsigned>(shared_bytes),
                                      stream_,
                                      &overlap,
                                      1};
        return check_call(*driver_, launch(&config, function, parameters, nullptr),
                          "cuLaunchKernelEx", log());
    }
    return CALL(cuLaunchKernel, function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                static_cast<unsigned>(shared_bytes), stream_, parameters, nullptr);
}

int Gpu::copy(const Image& from, const Image& to) {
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
        CF_TRY(CALL(cuMemcpy2DAsync, &plane, stream_));
    }
    return 0;
}

int Gpu::fill(void* memory, uint8_t byte, size_t bytes) {
    return CALL(cuMemsetD8Async, device_address(memory), byte, bytes, stream_);
}

int Gpu::clear(const Image& image) {
    for (int c = 0; c < 4; c++)
        if (image.format.owns_plane(c))
            CF_TRY(fill(image.data[c], 0, area(image.pitch[c], image.component_height(c))));
    return 0;
}

// The driver has read pageable memory by the time that it returns.
int Gpu::upload(const void* from, void* to, size_t bytes) {
    return CALL(cuMemcpyHtoDAsync, device_address(to), from, bytes, stream_);
}

int Gpu::download(const void* from, void* to, size_t bytes) {
    CF_TRY(CALL(cuMemcpyDtoHAsync, to, device_address(from), bytes, stream_));
    return wait();
}

int Gpu::wait() {
    return CALL(cuStreamSynchronize, stream_);
}

int Gpu::allocate(size_t bytes, void*& memory) {
    CUdeviceptr address = 0;
    CF_TRY(CALL(cuMemAlloc, &address, bytes));
    memory = reinterpret_cast<void*>(address);
    return 0;
}

int Gpu::release(void* memory) {
    return in_context_if_possible([&] { return CALL(cuMemFree, device_address(memory)); });
}

} // namespace cf
