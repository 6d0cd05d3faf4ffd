// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string_view>

#include "filters/avfilter/define_filter.h"
#include "filters/blockmatch/vf_side_data.h"

namespace cf::blockmatch {

// The output of a conversion to integers that the graph has slipped in by itself, before any filter
// has changed the values. Null if there is none.
static const AVFilterLink* clipping_conversion(const AVFilterContext& filter) {
    for (const AVFilterLink* link : std::span(filter.outputs, filter.nb_outputs)) {
        const AVFilterContext& next = *link->dst;
        const std::string_view kind = next.filter->name;
        const bool is_automatic =
            next.name && std::string_view(next.name).starts_with("auto_scale");
        if (is_automatic &&
            !(av_pix_fmt_desc_get(static_cast<AVPixelFormat>(next.outputs[0]->format))->flags &
              AV_PIX_FMT_FLAG_FLOAT))
            return next.outputs[0];
        if (is_automatic || next.filter->flags & AVFILTER_FLAG_METADATA_ONLY ||
            kind == "hwdownload" || kind == "crop" || kind == "extractplanes")
            if (const AVFilterLink* found = clipping_conversion(next))
                return found;
    }
    return nullptr;
}

template <class Base>
class BlockmatchFilter final : public Base {
public:
    using Base::Base;

private:
    int read_options() override { return this->read_params(options, params_); }
    Neighbours neighbours() const override { return {.earlier = params_.inputs == 1 ? 1 : 0}; }

    int add_inputs() override {
        CF_TRY(this->add_input(params_.inputs == 1 ? "default" : "first"));
        if (params_.inputs == 2)
            CF_TRY(this->add_input("second"));
        return params_.mask ? this->add_input("mask") : 0;
    }

    OutputFormat output_format() const override {
        using Kind = OutputFormat::Kind;
        return {params_.output == Output::field   ? Kind::field
                : params_.output == Output::color ? Kind::colour
                                                  : Kind::input};
    }

    int configure(Geometry& output) override {
        if (params_.inputs == 2)
            CF_TRY(this->require_same_format(1));
        const Geometry& input = this->input_geometry(0);
        if (!can_have_nodata(params_, input.format()))
            return this->refuse("nodata is %g, which no %s pixel can be. Give a whole number from "
                                "0 to %d, or keep the input in its own format (on a GPU, upload it "
                                "with native_formats=1).\n",
                                params_.nodata, av_get_pix_fmt_name(input.pixel_format),
                                input.format().max_code());
        if (params_.output == Output::field)
            if (const AVFilterLink* link = clipping_conversion(*this->context()))
                return this->refuse(
                    "The field would be converted to %s, which clips its vectors. Write it to a "
                    "file that holds floats (.exr, or -f rawvideo), or use 'clearframe motion' for "
                    "a GeoTIFF. To convert it all the same, add the scale filter.\n",
                    av_get_pix_fmt_name(static_cast<AVPixelFormat>(link->format)));
        return params_.output == Output::input ? 0 : shrink_to_field(output);
    }

    int shrink_to_field(Geometry& output) const {
        const auto field_at = [&](int step) {
            const Size size = field_size(output.size(), step);
            return Geometry{output.pixel_format, size.width, size.height};
        };
        const Geometry field = field_at(params_.step);
        int fitting = params_.step;
        while (!field_at(fitting).fits_a_frame())
            fitting++;
        if (fitting != params_.step)
            return this->refuse("A %dx%d field in %s is larger than a frame may be. Give step=%d, "
                                "or crop the images into tiles.\n",
                                field.width, field.height, av_get_pix_fmt_name(field.pixel_format),
                                fitting);
        output = field;
        return 0;
    }

    int prepare(const Geometry& picture) override {
        CF_TRY(sequence_.prepare(picture.size(), picture.format(), params_));
        CF_TRY(results_.prepare(sequence_.field_shape(), params_));
        if (params_.output != Output::input)
            return 0;
        const Lattice lattice = results_.lattice();
        vectors_.reset(static_cast<BlockVector*>(
            av_malloc_array(area(lattice.width, lattice.height), sizeof(BlockVector))));
        return vectors_ ? 0 : AVERROR(ENOMEM);
    }

    int filter(std::span<Picture> inputs) override {
        Picture& input = inputs[0];
        warn_of_limited_range(input);
        Picture output;
        if (params_.output != Output::input)
            CF_TRY(this->new_output(input, output));
        const Field field = results_.field_for(output.image);
        for (int i = 0; i < params_.inputs; i++)
            CF_TRY(sequence_.advance(inputs[i].image));
        CF_TRY(sequence_.match(params_.mask ? inputs.back().as_mask() : Mask{}, field));
        // A GPU is busy with loading kernels for its first field anyway.
        if (Base::On::is_cpu || params_.stats || sequence_.watch().fields() == 1)
            CF_TRY(sequence_.watch().look());
        if (params_.stats) {
            Summary summary{};
            CF_TRY(results_.summarise(field, summary));
            CF_TRY(attach_stats(output.frame ? *output.frame : *input.frame, summary));
        }

        if (params_.output == Output::input) {
            CF_TRY(results_.read_vectors(field, vectors_.get()));
            CF_TRY(attach_vectors(*input.frame, vectors_.get(), results_.lattice(), field.step));
            return this->pass(input);
        }
        CF_TRY(results_.write(field, output.image, output.colour()));
        return this->emit(input, std::move(output));
    }

    int flush() override { return sequence_.watch().look(); }

    // The first frame that is filtered again needs the one before it.
    int bypass(std::span<Picture> inputs) override {
        if (params_.inputs == 1)
            CF_TRY(sequence_.advance(inputs[0].image));
        return this->pass(inputs[0]);
    }

    void warn_of_limited_range(const Picture& input) {
        if (!std::isnan(params_.nodata) && input.colour().lowest[0] > 0 &&
            !std::exchange(warned_of_range_, true))
            av_log(this->context(), AV_LOG_WARNING,
                   "nodata is set, but the input is limited-range %s: a conversion has probably "
                   "moved that value. Keep the images gray (on a GPU, upload them with "
                   "native_formats=1).\n",
                   av_get_pix_fmt_name(sample_format(*input.frame)));
    }

    Params params_;
    Sequence<typename Base::On> sequence_{this->processor()};
    Results<typename Base::On> results_{this->processor()};
    std::unique_ptr<BlockVector, AvDeleter> vectors_;
    bool warned_of_range_ = false;
};

} // namespace cf::blockmatch

#if CONFIG_BLOCKMATCH_FILTER
CF_DEFINE_FILTER(blockmatch, blockmatch, BlockmatchFilter<cf::CpuFilter>,
                 "Measure dense displacement by block matching.",
                 AVFILTER_FLAG_DYNAMIC_INPUTS | AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
#endif
#if CONFIG_BLOCKMATCH_CUDA_FILTER
CF_DEFINE_FILTER(blockmatch_cuda, blockmatch, BlockmatchFilter<cf::CudaFilter>,
                 "Measure dense displacement by block matching, using CUDA.",
                 AVFILTER_FLAG_DYNAMIC_INPUTS | AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
#endif
