// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/avfilter/define_filter.h"
#include "filters/gaussgrad/gaussgrad.h"

namespace cf::gaussgrad {

template <class Base>
class GaussgradFilter final : public Base {
public:
    using Base::Base;

private:
    int read_options() override { return this->read_params(options, params_); }
    Neighbours neighbours() const override {
        const int radius = axes_for(params_).z.radius;
        return {radius, radius};
    }

    int add_inputs() override {
        CF_TRY(this->add_input("default"));
        return params_.mask ? this->add_input("mask") : 0;
    }

    OutputFormat output_format() const override {
        if (params_.output == Output::magnitude)
            return {};
        using Kind = OutputFormat::Kind;
        return {params_.output == Output::field ? Kind::field : Kind::colour};
    }

    int prepare(const Geometry& picture) override {
        return gaussgrad_.prepare(picture.size(), params_);
    }

    int filter(std::span<Picture> inputs) override {
        const Picture& input = inputs[0];
        const Mask mask = params_.mask ? inputs[1].as_mask() : Mask{};
        const auto process = [&](const Destination& destination) {
            return gaussgrad_.process(input.image, mask, destination);
        };
        if (gaussgrad_.delay() == 0)
            return send(input, process);
        CF_TRY(held_.push(input));
        if (gaussgrad_.held() < gaussgrad_.delay())
            return gaussgrad_.hold(input.image, mask);
        return send(held_.pop(), process);
    }

    int held_frames() const override { return held_.size(); }

    int release_frame() override {
        return send(held_.pop(),
                    [&](const Destination& destination) { return gaussgrad_.drain(destination); });
    }

    template <class Work>
    int send(const Picture& source, const Work& work) {
        Picture output;
        CF_TRY(this->new_output(source, output));
        CF_TRY(work(Destination{output.image, output.colour(), source.colour()}));
        return this->emit(source, std::move(output));
    }

    Params params_;
    Gaussgrad<typename Base::On> gaussgrad_{this->processor()};
    HeldTags<max_radius + 1> held_;
};

} // namespace cf::gaussgrad

#if CONFIG_GAUSSGRAD_FILTER
CF_DEFINE_FILTER(gaussgrad, gaussgrad, GaussgradFilter<cf::CpuFilter>,
                 "Compute the gradient of an image or a volume under a Gaussian.",
                 AVFILTER_FLAG_DYNAMIC_INPUTS | AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
#endif
#if CONFIG_GAUSSGRAD_CUDA_FILTER
CF_DEFINE_FILTER(gaussgrad_cuda, gaussgrad, GaussgradFilter<cf::CudaFilter>,
                 "Compute the gradient of an image or a volume under a Gaussian, using CUDA.",
                 AVFILTER_FLAG_DYNAMIC_INPUTS | AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
#endif
