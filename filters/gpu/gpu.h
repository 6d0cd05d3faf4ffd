// SPDX-License-Identifier: LGPL-2.1-or-later
// A GPU as a place where algorithms run: one context, one stream, and the kernels loaded so far.
// Its owner supplies the driver's functions. A call that fails logs the driver's reason.
#pragma once

#include <initializer_list>
#include <span>

#include "filters/core/box_shape.h"
#include "filters/core/kernel.h"
#include "filters/core/processor.h"

// From nv-codec-headers, which only gpu.cpp needs.
struct CudaFunctions;
struct CUctx_st;
struct CUstream_st;

namespace cf {

struct Extent {
    int x = 1;
    int y = 1;
    int z = 1;
};

// The thread blocks that cover an image, if each takes a tile of this size.
inline Extent tiles_over(const Image& image, int columns, int rows, int layers = 1) {
    return {ceil_div(image.width, columns), ceil_div(image.height, rows), layers};
}

// The thread blocks that cover a shape, for box_sums.
inline Extent blocks_of(const BoxShape& shape) {
    return {ceil_div(shape.width, shape.strip_columns), ceil_div(shape.height, shape.band_rows)};
}

// Whether the rows are aligned and padded as gpu_row_pixels promises. `left_margin` pixels of each
// row lie before the image.
bool suits_kernels(const Image& image, int left_margin = 0);

// Turns a driver's result into a status, and logs why `call` has failed.
int check_call(const CudaFunctions& driver, int result, const char* call, const Log& log);

class Gpu : public Processor {
public:
    static constexpr bool is_cpu = false;

    using Processor::Processor;

    int open(CudaFunctions& driver, CUctx_st* context, CUstream_st* stream);
    bool is_open() const { return driver_ != nullptr; }
    // Whether work on that stream is ordered with ours, and its memory is ours to read.
    bool uses(const CUctx_st* context, const CUstream_st* stream) const {
        return context == context_ && stream == stream_;
    }
    int multiprocessors() const { return multiprocessors_; }
    // Whether it can run the kernels of a file named *_sm61.cu, *_sm75.cu or *_sm80.cu.
    bool has_dot_products() const { return compute_capability_ >= 61; }
    bool is_turing_or_later() const { return compute_capability_ >= 75; }
    bool is_ampere_or_later() const { return compute_capability_ >= 80; }

    // The calls below need the context to be current.
    int push();
    int pop();

    // Has the driver compile those that it has not yet, each on a thread of its own.
    int preload(std::span<const KernelName> names, std::span<const KernelName> more);
    int preload(std::initializer_list<KernelName> names) { return preload(names, {}); }

    // The first launch of a kernel has the driver compile it, and no other.
    template <class Args>
    int launch(const Kernel<Args>& kernel, Extent grid, Extent block, const Args& args,
               size_t shared_bytes = 0) {
        return launch_any(kernel, grid, block, &args, shared_bytes);
    }

    // Calls pass(x, y) all over a grid.
    template <class Pass>
    int each(int width, int height, const Pass& pass) {
        return launch(kernel_for(pass), {ceil_div(width, warp_size), ceil_div(height, pass_rows)},
                      {warp_size, pass_rows}, {pass, width, height});
    }

    int copy(const Image& from, const Image& to) final;
    int clear(const Image& image) final;
    int upload(const void* from, void* to, size_t bytes) final;
    int download(const void* from, void* to, size_t bytes) final;
    int wait() final;

protected:
    ~Gpu() { unload_modules(); }

    struct Wanted {
        EmbeddedPtx file;
        std::span<const KernelName> lists[2]; // which may name kernels of other files too
    };

    // Takes kernels out of a file's text. Only the owner knows how the build has embedded that.
    int load_from_text(const char* ptx, const Wanted& wanted);
    // The owner orders that stream after the last one.
    void move_to(CUstream_st* stream) { stream_ = stream; }
    // For an owner whose context goes before the Gpu does.
    void unload_modules() { unload_modules(nullptr); }
    int allocate(size_t bytes, void*& memory) final;
    int release(void* memory) final;

private:
    struct Module;

    virtual int load(const Wanted& wanted) = 0;

    int read_attributes();
    int fill(void* memory, uint8_t byte, size_t bytes);
    void unload_modules(const Module* kept);
    int finish_loading(Module& module);
    const Module* find(const KernelName& name) const;
    int launch_any(const KernelName& name, Extent grid, Extent block, const void* args,
                   size_t shared_bytes);
    template <class Release>
    int in_context_if_possible(const Release& call);

    CudaFunctions* driver_ = nullptr;
    CUctx_st* context_ = nullptr;
    CUstream_st* stream_ = nullptr;
    int multiprocessors_ = 0;
    int compute_capability_ = 0;
    void* launch_overlapped_ = nullptr; // cuLaunchKernelEx, if the GPU can
    Module* modules_ = nullptr;         // a list, the newest first
};

} // namespace cf
