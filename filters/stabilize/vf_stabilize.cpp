// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/avfilter/define_filter.h"
#include "filters/stabilize/stabilize.h"

namespace cf::stabilize {
namespace {

Sampling sampling_of(const AVFrame& frame) {
    Sampling sampling;
    if (frame.sample_aspect_ratio.num > 0 && frame.sample_aspect_ratio.den > 0)
        sampling.pixel_aspect = static_cast<float>(av_q2d(frame.sample_aspect_ratio));
    if (int x = 0, y = 0; av_chroma_location_enum_to_pos(&x, &y, frame.chroma_location) >= 0) {
        sampling.chroma_x = static_cast<float>(x) / 256;
        sampling.chroma_y = static_cast<float>(y) / 256;
    }
    return sampling;
}

} // namespace

template <class Base>
class StabilizeFilter final : public Base {
public:
    using Base::Base;

private:
    int read_options() override { return this->read_params(options, params_); }
    Neighbours neighbours() const override {
        return {params_.mode == Mode::lock ? Neighbours::unbounded : params_.earlier_frames(),
                params_.delay};
    }
    bool accepts(const Format& /*format*/) const override { return true; }

    int prepare(const Geometry& picture) override {
        return stabilizer_.prepare(picture.size(), picture.format(), params_);
    }

    int bypass(std::span<Picture> inputs) override {
        stabilizer_.reset();
        return Base::bypass(inputs);
    }

    int filter(std::span<Picture> inputs) override {
        const Picture& input = inputs[0];
        if (input.frame->flags & AV_FRAME_FLAG_INTERLACED)
            return this->refuse(
                "The frames are interlaced, and moving them would mix their fields. Put "
                "bwdif or bwdif_cuda before this filter, or setfield=prog if the tag is wrong.\n");
        const Sampling sampling = sampling_of(*input.frame);
        CF_TRY(held_.push(input));
        if (!stabilizer_.is_full())
            return stabilizer_.hold(input.image, sampling);
        return send([&](const Image& output) {
            return stabilizer_.process(input.image, sampling, output);
        });
    }

    int held_frames() const override { return held_.size(); }

    int release_frame() override {
        return send([&](const Image& output) { return stabilizer_.drain(output); });
    }

    template <class Work>
    int send(const Work& work) {
        const Picture source = held_.pop();
        Picture output;
        CF_TRY(this->new_output(source, output));
        CF_TRY(work(output.image));
        if (Correction correction{}; params_.stats) {
            CF_TRY(stabilizer_.read_correction(correction));
            CF_TRY(set_metadata(*output.frame, "lavfi.stabilize.x", correction.x));
            CF_TRY(set_metadata(*output.frame, "lavfi.stabilize.y", correction.y));
            CF_TRY(set_metadata(*output.frame, "lavfi.stabilize.angle", correction.angle));
            CF_TRY(set_metadata(*output.frame, "lavfi.stabilize.zoom", correction.zoom));
        }
        return this->emit(source, std::move(output));
    }

    Params params_;
    Stabilizer<typename Base::On> stabilizer_{this->processor()};
    HeldTags<max_delay + 1> held_;
};

} // namespace cf::stabilize

#if CONFIG_STABILIZE_FILTER
CF_DEFINE_FILTER(stabilize, stabilize, StabilizeFilter<cf::CpuFilter>,
                 "Steady shaky video in one pass.", AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
#endif
#if CONFIG_STABILIZE_CUDA_FILTER
CF_DEFINE_FILTER(stabilize_cuda, stabilize, StabilizeFilter<cf::CudaFilter>,
                 "Steady shaky video in one pass, using CUDA.",
                 AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
#endif
