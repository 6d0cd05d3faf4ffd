// SPDX-License-Identifier: LGPL-2.1-or-later
// The base of filters that run on the CPU: format lists, output frames and libavfilter's threads.
#pragma once

#include "filters/avfilter/filter.h"
#include "filters/cpu/cpu.h"

namespace cf {

class FilterCpu final : public Cpu {
public:
    explicit FilterCpu(const Filter& filter);

    int threads() const override { return ff_filter_get_nb_threads(context_); }

private:
    void execute(Task task, int jobs) override;
    int allocate(size_t bytes, void*& memory) override;
    int release(void* memory) override;

    AVFilterContext* context_;
};

class CpuFilter : public Filter {
public:
    using On = Cpu;
    static constexpr int public_flags = AVFILTER_FLAG_SLICE_THREADS;
    static constexpr int internal_flags = 0;

    using Filter::Filter;

protected:
    ~CpuFilter() = default;

    Cpu& processor() final { return cpu_; }
    int pass(Picture& input) override;
    int query_formats(AVFilterFormatsConfig** inputs,
                      AVFilterFormatsConfig** outputs) const override;
    int open_input(int input, AVPixelFormat& pixel_format) override;
    int allocate_output(FramePtr& frame) override;

private:
    AVFilterFormats* accepted_list() const;
    int query_colour_output(AVFilterFormatsConfig& input, AVFilterFormatsConfig& output) const;

    FilterCpu cpu_{*this};
};

} // namespace cf
