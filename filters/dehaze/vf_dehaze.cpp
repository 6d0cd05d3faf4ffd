// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/avfilter/define_filter.h"
#include "filters/avfilter/straightener.h"
#include "filters/dehaze/dehaze.h"

namespace cf::dehaze {

template <class Base>
class DehazeFilter final : public Base {
public:
    using Base::Base;

    ~DehazeFilter() {
        if (measured_frames_ > 0)
            av_log(this->context(), AV_LOG_INFO, "Mean haze level: %f in %" PRId64 " frames\n",
                   total_haze_ / static_cast<double>(measured_frames_), measured_frames_);
    }

private:
    int read_options() override { return this->read_params(options, params_); }
    Neighbours neighbours() const override { return {.earlier = params_.earlier_frames()}; }

    bool accepts(const Format& /*format*/) const override { return true; }

    int prepare(const Geometry& picture) override {
        return dehazer_.prepare(picture.size(), picture.format(), params_);
    }

    int bypass(std::span<Picture> inputs) override {
        dehazer_.reset();
        return Base::bypass(inputs);
    }

    int filter(std::span<Picture> inputs) override {
        Picture& input = inputs[0];
        if (!dehazer_.changes_nothing())
            CF_TRY(alpha_.straighten(input));
        Picture output;
        CF_TRY(this->new_output(input, output));
        CF_TRY(dehazer_.process(input.image, output.image, input.colour()));
        CF_TRY(alpha_.restore(output));
        if (params_.stats)
            CF_TRY(attach_scene(*output.frame));
        return this->emit(input, std::move(output));
    }

    int attach_scene(AVFrame& frame) {
        Scene scene{};
        CF_TRY(dehazer_.read_scene(scene));
        total_haze_ += scene.haze;
        measured_frames_++;
        CF_TRY(set_metadata(frame, "lavfi.dehaze.haze", scene.haze));
        CF_TRY(set_metadata(frame, "lavfi.dehaze.airlight_r", scene.airlight.value[0]));
        CF_TRY(set_metadata(frame, "lavfi.dehaze.airlight_g", scene.airlight.value[1]));
        return set_metadata(frame, "lavfi.dehaze.airlight_b", scene.airlight.value[2]);
    }

    Params params_;
    double total_haze_ = 0;
    int64_t measured_frames_ = 0;
    Dehazer<typename Base::On> dehazer_{this->processor()};
    Straightener<typename Base::On> alpha_{this->processor()};
};

} // namespace cf::dehaze

#if CONFIG_DEHAZE_FILTER
CF_DEFINE_FILTER(dehaze, dehaze, DehazeFilter<cf::CpuFilter>, "Remove haze and fog.",
                 AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
#endif
#if CONFIG_DEHAZE_CUDA_FILTER
CF_DEFINE_FILTER(dehaze_cuda, dehaze, DehazeFilter<cf::CudaFilter>,
                 "Remove haze and fog, using CUDA.", AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
#endif
