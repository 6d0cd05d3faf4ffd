// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/avfilter/define_filter.h"
#include "filters/avfilter/straightener.h"
#include "filters/grayscale/grayscale.h"

namespace cf::grayscale {

template <class Base>
class GrayscaleFilter final : public Base {
public:
    using Base::Base;

private:
    AVPixelFormat format() const { return static_cast<AVPixelFormat>(params_.format); }

    int read_options() override {
        CF_TRY(this->read_params(options, params_));
        const std::optional<Format> known = describe_format(format());
        if (format() == AV_PIX_FMT_NONE || (known && !known->is_packed_deep()))
            return 0;
        const char* name = av_get_pix_fmt_name(format());
        return this->refuse("format=%s cannot be written. Give gray, gray16, grayf32, planar or "
                            "semi-planar YUV, 8-bit RGB or float RGB.\n",
                            name ? name : "?");
    }

    OutputFormat output_format() const override {
        if (format() == AV_PIX_FMT_NONE)
            return {};
        return {OutputFormat::Kind::fixed, format()};
    }

    int prepare(const Geometry& picture) override {
        return grayscale_.prepare(picture.size(), picture.format(), params_);
    }

    int filter(std::span<Picture> inputs) override {
        Picture& input = inputs[0];
        // Without a range, the conversion is linear, and so is right either way.
        if (params_.has_own_range() && this->output_geometry().format().has_alpha)
            CF_TRY(alpha_.straighten(input));
        Picture output;
        CF_TRY(this->new_output(input, output));
        if (output.image.format.model == Model::gray)
            output.frame->color_range = AVCOL_RANGE_JPEG;
        CF_TRY(grayscale_.process(input.image, input.colour(), output.image, output.colour()));
        CF_TRY(alpha_.restore(output));
        return this->emit(input, std::move(output));
    }

    Params params_;
    Grayscale<typename Base::On> grayscale_{this->processor()};
    Straightener<typename Base::On> alpha_{this->processor()};
};

} // namespace cf::grayscale

#if CONFIG_GRAYSCALE_FILTER
CF_DEFINE_FILTER(grayscale, grayscale, GrayscaleFilter<cf::CpuFilter>,
                 "Convert between colour and gray.", AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
#endif
#if CONFIG_GRAYSCALE_CUDA_FILTER
CF_DEFINE_FILTER(grayscale_cuda, grayscale, GrayscaleFilter<cf::CudaFilter>,
                 "Convert between colour and gray, using CUDA.",
                 AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
#endif
