// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/avfilter/define_filter.h"
#include "filters/avfilter/straightener.h"
#include "filters/guided/guided.h"

namespace cf::guided {

class GuidedFilter final : public CudaFilter {
public:
    using CudaFilter::CudaFilter;

private:
    int read_options() override { return read_params(options, params_); }

    int add_inputs() override {
        CF_TRY(add_input("source"));
        return params_.guidance ? add_input("guidance") : 0;
    }

    bool accepts(const Format& format) const override { return takes(format); }
    const char* accepted_formats() const override { return integer_formats; }
    int configure(Geometry& /*output*/) override {
        return params_.guidance ? require_same_format(1) : 0;
    }

    int prepare(const Geometry& picture) override {
        return guided_.prepare(picture.size(), picture.format(), params_);
    }

    int filter(std::span<Picture> inputs) override {
        CF_TRY(alpha_.straighten(inputs[0]));
        if (params_.guidance)
            CF_TRY(guide_alpha_.straighten(inputs[1]));
        Picture output;
        CF_TRY(new_output(inputs[0], output));
        CF_TRY(guided_.process(inputs[0].image, inputs.back().image, output.image));
        CF_TRY(alpha_.restore(output));
        return emit(inputs[0], std::move(output));
    }

    Params params_;
    Guided<Gpu> guided_{processor()};
    Straightener<Gpu> alpha_{processor()}, guide_alpha_{processor()};
};

} // namespace cf::guided

CF_DEFINE_FILTER(guided_cuda, guided, GuidedFilter,
                 "Smooth but keep edges with a guided filter, using CUDA.",
                 AVFILTER_FLAG_DYNAMIC_INPUTS | AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
