// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/avfilter/define_filter.h"
#include "filters/avfilter/straightener.h"
#include "filters/bilateral/bilateral.h"

namespace cf::bilateral {

class BilateralFilter final : public CudaFilter {
public:
    using CudaFilter::CudaFilter;

private:
    int read_options() override { return read_params(options, params_); }
    bool accepts(const Format& format) const override { return takes(format); }
    const char* accepted_formats() const override { return integer_formats; }

    int prepare(const Geometry& picture) override {
        return bilateral_.prepare(picture.size(), picture.format(), params_);
    }

    int filter(std::span<Picture> inputs) override {
        Picture& input = inputs[0];
        if (!bilateral_.changes_nothing())
            CF_TRY(alpha_.straighten(input));
        Picture output;
        CF_TRY(new_output(input, output));
        CF_TRY(bilateral_.process(input.image, output.image));
        CF_TRY(alpha_.restore(output));
        return emit(input, std::move(output));
    }

    Params params_;
    Bilateral<Gpu> bilateral_{processor()};
    Straightener<Gpu> alpha_{processor()};
};

} // namespace cf::bilateral

CF_DEFINE_FILTER(bilateral_cuda, bilateral, BilateralFilter,
                 "Smooth but keep edges with a bilateral filter, using CUDA.",
                 AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
