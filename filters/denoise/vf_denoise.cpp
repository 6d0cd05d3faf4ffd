// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/avfilter/define_filter.h"
#include "filters/avfilter/straightener.h"
#include "filters/denoise/denoise.h"

namespace cf::denoise {

template <class Base>
class DenoiseFilter final : public Base {
public:
    using Base::Base;

private:
    int read_options() override { return this->read_params(options, params_); }
    Neighbours neighbours() const override { return {.earlier = params_.temporal}; }
    bool accepts(const Format& /*format*/) const override { return true; }

    int prepare(const Geometry& picture) override {
        return denoiser_.prepare(picture.size(), picture.format(), params_);
    }

    int bypass(std::span<Picture> inputs) override {
        denoiser_.reset();
        return Base::bypass(inputs);
    }

    int filter(std::span<Picture> inputs) override {
        Picture output;
        CF_TRY(this->new_output(inputs[0], output));
        if (!denoiser_.changes_nothing())
            CF_TRY(alpha_.straighten(inputs[0]));
        CF_TRY(denoiser_.process(inputs[0].image, output.image));
        CF_TRY(alpha_.restore(output));
        if (double sigma = 0; params_.stats) {
            CF_TRY(denoiser_.read_sigma(sigma));
            CF_TRY(set_metadata(*output.frame, "lavfi.denoise.sigma", sigma));
        }
        return this->emit(inputs[0], std::move(output));
    }

    Params params_;
    Denoiser<typename Base::On> denoiser_{this->processor()};
    Straightener<typename Base::On> alpha_{this->processor()};
};

} // namespace cf::denoise

#if CONFIG_DENOISE_FILTER
CF_DEFINE_FILTER(denoise, denoise, DenoiseFilter<cf::CpuFilter>,
                 "Remove noise, following the motion.", AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
#endif
#if CONFIG_DENOISE_CUDA_FILTER
CF_DEFINE_FILTER(denoise_cuda, denoise, DenoiseFilter<cf::CudaFilter>,
                 "Remove noise, following the motion, using CUDA.",
                 AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
#endif
