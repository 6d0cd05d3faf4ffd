// The CUDA driver as filters use it: one device's context and stream, modules, buffers, launches.
// Every call logs the driver's reason when it fails, and returns an AVERROR.
#pragma once

#include "filters/avfilter/owners.h"
#include "filters/core/box_shape.h"

extern "C" {
#include "libavutil/hwcontext_cuda_internal.h"
}

// Declares the PTX that the build embeds for cuda/NAME.cu, as cf::NAME_ptx().
#define CF_DECLARE_PTX(name)                                                                       \
    extern "C" const unsigned char ff_cf_##name##_ptx_data[];                                      \
    extern "C" const unsigned int ff_cf_##name##_ptx_len;                                          \
    namespace cf {                                                                                 \
    inline Ptx name##_ptx() {                                                                      \
        return {ff_cf_##name##_ptx_data, ff_cf_##name##_ptx_len};                                  \
    }                                                                                              \
    }

namespace cf {

struct Ptx {
    const unsigned char* data;
    unsigned size;
};

struct Extent {
    int x = 1;
    int y = 1;
    int z = 1;
};

// The blocks that cover an image, if each takes a tile of this size.
inline Extent tiles_over(const Image& image, int columns, int rows, int layers = 1) {
    return {ceil_div(image.width, columns), ceil_div(image.height, rows), layers};
}

// The blocks that cover a shape, for box_sums.
inline Extent blocks_of(const BoxShape& shape) {
    return {ceil_div(shape.width, shape.strip_columns), ceil_div(shape.height, shape.band_rows)};
}

// An entry point that takes one `Args`.
template <class Args>
struct Kernel {
    CUfunction function = nullptr;
};

class Device {
public:
    explicit Device(void* log_context) : log_context_(log_context) {}

    // Keeps a reference to the AVHWDeviceContext.
    int open(AVBufferRef* device);
    bool is_open() const { return hardware_ != nullptr; }
    // Whether work on `other` is ordered with ours, and its memory is ours to read.
    bool shares_stream(const AVHWDeviceContext& other) const;
    AVBufferRef* reference() const { return reference_.get(); }
    int multiprocessors() const { return multiprocessors_; }

    // The calls below need the context to be current.
    int push() const;
    int pop() const;

    template <class Args>
    int launch(Kernel<Args> kernel, Extent grid, Extent block, const Args& args,
               size_t shared_bytes = 0) const {
        return launch_function(kernel.function, grid, block, &args, shared_bytes);
    }
    int copy(const Image& from, const Image& to) const;
    int fill(void* memory, uint8_t byte, size_t bytes) const;
    // To host memory. Waits for the stream.
    int download(const void* from, void* to, size_t bytes) const;
    int wait() const;

private:
    friend class Module;
    friend class DeviceMemory;

    CudaFunctions& driver() const { return *hardware_->internal->cuda_dl; }
    int check(CUresult result, const char* call) const;
    int launch_function(CUfunction function, Extent grid, Extent block, const void* args,
                        size_t shared_bytes) const;
    template <class Release>
    void release(const Release& call) const;

    void* log_context_;
    BufferRef reference_;
    AVCUDADeviceContext* hardware_ = nullptr;
    int multiprocessors_ = 0;
};

class Module {
public:
    explicit Module(const Device& device) : device_(device) {}
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;
    ~Module();

    // Neither does anything a second time.
    int load(Ptx ptx);
    template <class Args>
    int find(const char* name, Kernel<Args>& kernel) const {
        return kernel.function ? 0 : find_function(name, kernel.function);
    }

private:
    int find_function(const char* name, CUfunction& function) const;

    const Device& device_;
    CUmodule module_ = nullptr;
};

// Uninitialised device memory.
class DeviceMemory {
public:
    explicit DeviceMemory(const Device& device) : device_(device) {}
    DeviceMemory(const DeviceMemory&) = delete;
    DeviceMemory& operator=(const DeviceMemory&) = delete;
    ~DeviceMemory();

protected:
    int reserve_bytes(size_t bytes);
    void* address() const;

private:
    const Device& device_;
    CUdeviceptr address_ = 0;
    size_t capacity_ = 0;
};

template <class T>
class DeviceBuffer : public DeviceMemory {
public:
    using DeviceMemory::DeviceMemory;

    // Keeps the contents unless it has to grow.
    int reserve(size_t count) { return reserve_bytes(count * sizeof(T)); }
    T* data() const { return static_cast<T*>(address()); }
    Plane<T> plane(int stride) const { return {data(), stride}; }
};

} // namespace cf
