// SPDX-License-Identifier: LGPL-2.1-or-later
// The base of filters that run on CUDA frames. Its hooks run with the context current, and see
// rows that are aligned and padded as gpu_row_pixels promises.
#pragma once

#include "filters/avfilter/filter.h"
#include "filters/gpu/gpu.h"

namespace cf {

class FilterGpu final : public Gpu {
public:
    using Gpu::Gpu;

private:
    int load(const Wanted& wanted) override;
};

class CudaFilter : public Filter {
public:
    using On = Gpu;
    static constexpr int public_flags = 0;
    static constexpr int internal_flags = FF_FILTER_FLAG_HWFRAME_AWARE;

    using Filter::Filter;

protected:
    ~CudaFilter() = default;

    Gpu& processor() final { return gpu_; }
    int pass(Picture& input) override;
    int query_formats(AVFilterFormatsConfig** inputs,
                      AVFilterFormatsConfig** outputs) const override;
    int open_input(int input, AVPixelFormat& pixel_format) override;
    int open_output() override;
    int admit(int input, Picture& picture) override;
    int allocate_output(FramePtr& frame) override;
    int enter() override { return gpu_.push(); }
    int leave() override { return gpu_.pop(); }
    int wait_idle() override;

private:
    int require_own_device(int input, const AVBufferRef& pool) const;
    int hold_pool(int input, const AVBufferRef& pool);
    int make_pool(const Geometry& geometry, BufferRef& pool) const;

    BufferRef device_; // outlives gpu_
    FilterGpu gpu_{log()};
    BufferRef input_pools_[max_inputs];
    BufferRef output_pool_;
    FramePtr aligned_copies_[max_inputs];
};

} // namespace cf
