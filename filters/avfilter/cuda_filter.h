// The base of filters that run on CUDA frames. Its hooks run with the context current, and see
// rows that are aligned and padded as gpu_row_pixels promises.
#pragma once

#include "filters/avfilter/filter.h"
#include "filters/gpu/gpu.h"

namespace cf {

class CudaFilter : public Filter {
public:
    static constexpr int public_flags = 0;
    static constexpr int internal_flags = FF_FILTER_FLAG_HWFRAME_AWARE;

    explicit CudaFilter(AVFilterContext* context) : Filter(context), device_(context) {}

    const Device& device() const { return device_; }
    int copy(const Image& from, const Image& to) override { return device_.copy(from, to); }

protected:
    ~CudaFilter() = default;

    int pass(Picture& input) override;
    int query_formats(AVFilterFormatsConfig** inputs,
                      AVFilterFormatsConfig** outputs) const override;
    int open_input(int input, AVPixelFormat& pixel_format) override;
    int open_output() override;
    int admit(int input, Picture& picture) override;
    int allocate_output(FramePtr& frame) override;
    int clear(const Image& image) override;
    int enter() override { return device_.push(); }
    int leave() override { return device_.pop(); }
    int wait_idle() override;

private:
    int require_own_device(int input, const AVBufferRef& pool) const;
    int hold_pool(int input, const AVBufferRef& pool);
    int make_pool(const Geometry& geometry, BufferRef& pool) const;

    Device device_;
    BufferRef input_pools_[max_inputs];
    BufferRef output_pool_;
    FramePtr aligned_copies_[max_inputs];
};

} // namespace cf
