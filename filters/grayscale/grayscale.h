// The frame flow of grayscale and grayscale_cuda.
#pragma once

#include "filters/avfilter/define_filter.h"
#include "filters/grayscale/options.h"

namespace cf::grayscale {

// `Worker` is made from the filter, and has prepare(picture) and convert(job).
template <class Base, class Worker>
class Grayscale final : public Base {
public:
    using Options = grayscale::Options;
    static constexpr const AVOption* option_table = grayscale::option_table;

    Grayscale(AVFilterContext* context, const Options& options)
        : Base(context), options_(options), worker_(*this) {}

private:
    int read_options() override {
        if (options_.format == AV_PIX_FMT_NONE || describe_format(options_.format))
            return 0;
        const char* name = av_get_pix_fmt_name(options_.format);
        return this->refuse("format=%s cannot be written. Give gray, gray16, grayf32, planar or "
                            "semi-planar YUV, 8-bit RGB or float RGB.\n",
                            name ? name : "?");
    }

    OutputFormat output_format() const override {
        if (options_.format == AV_PIX_FMT_NONE)
            return {};
        return {OutputFormat::Kind::fixed, options_.format};
    }

    // Refuses an empty range before a frame meets it, so that a command cannot end the stream.
    int prepare(const Geometry& picture) override {
        Range range = latest_range_.value_or(full_range(picture.format()));
        CF_TRY(choose_range(*this, options_, range));
        return worker_.prepare(picture);
    }

    int filter(std::span<Picture> inputs) override {
        const Picture& input = inputs[0];
        Range range = nominal_range(input.colour());
        latest_range_ = range;
        CF_TRY(choose_range(*this, options_, range));

        Picture output;
        CF_TRY(this->new_output(input, output));
        if (output.image.format.model == Model::gray)
            output.frame->color_range = AVCOL_RANGE_JPEG;
        CF_TRY(worker_.convert(plan(options_, input, output, range)));
        return this->emit(input, std::move(output));
    }

    const Options& options_;
    std::optional<Range> latest_range_;
    Worker worker_;
};

} // namespace cf::grayscale
