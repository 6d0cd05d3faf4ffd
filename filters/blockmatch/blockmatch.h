// The frame flow of blockmatch and blockmatch_cuda.
#pragma once

#include <utility>

#include "filters/avfilter/define_filter.h"
#include "filters/blockmatch/matcher.h"
#include "filters/blockmatch/side_data.h"

namespace cf::blockmatch {

constexpr int filter_flags = AVFILTER_FLAG_DYNAMIC_INPUTS | AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL;

template <class Base, class Backend>
class Blockmatch final : public Base {
public:
    using Options = blockmatch::Options;
    static constexpr const AVOption* option_table = blockmatch::option_table;

    Blockmatch(AVFilterContext* context, const Options& options)
        : Base(context), options_(options), backend_(*this) {}

private:
    template <class T>
    using Buffer = typename Backend::template Buffer<T>;

    // With a radius that holds the motion, flat areas put some 5% of peaks on the rim.
    static constexpr double crowded_rim = 0.2;

    int read_options() override { return read_settings(*this, options_, settings_); }

    int add_inputs() override {
        CF_TRY(this->add_input(options_.inputs == 1 ? "default" : "first"));
        if (options_.inputs == 2)
            CF_TRY(this->add_input("second"));
        return options_.mask ? this->add_input("mask") : 0;
    }

    OutputFormat output_format() const override {
        using Kind = OutputFormat::Kind;
        return {options_.output == Output::field   ? Kind::field
                : options_.output == Output::color ? Kind::colour
                                                   : Kind::input};
    }

    int configure(Geometry& output) override {
        if (options_.inputs == 2)
            CF_TRY(this->require_same_format(1));
        CF_TRY(check_nodata(*this, settings_, this->input_geometry(0)));
        return options_.output == Output::input ? 0 : size_field(*this, settings_.step, output);
    }

    int prepare(const Geometry& picture) override {
        has_previous_ = has_previous_ && picture == picture_;
        picture_ = picture;
        CF_TRY(matcher_.prepare(picture));
        const Field field = matcher_.field_shape(0);
        if (options_.output != Output::field)
            for (auto& plane : planes_)
                CF_TRY(plane.reserve(area(field.width, field.height)));
        if (options_.stats)
            CF_TRY(totals_.reserve(area(field.width, ceil_div(field.height, fold_width))));
        if (options_.output != Output::input)
            return 0;
        const Lattice lattice = block_lattice(field, settings_.block);
        CF_TRY(vectors_.reserve(area(lattice.width, lattice.height)));
        return host_vectors_.reserve(area(lattice.width, lattice.height));
    }

    int filter(std::span<Picture> inputs) override {
        Picture& input = inputs[0];
        warn_of_limited_range(input);
        Picture output;
        if (options_.output != Output::input)
            CF_TRY(this->new_output(input, output));
        const Field field = field_in(output.image);
        CF_TRY(match(inputs, field));
        if (options_.stats)
            CF_TRY(report(field, output.frame ? *output.frame : *input.frame));

        if (options_.output == Output::input) {
            CF_TRY(export_vectors(field, *input.frame));
            return this->pass(input);
        }
        if (options_.output == Output::field)
            CF_TRY(matcher_.each(field, FinishNumbers{field, settings_.min_score}));
        else
            CF_TRY(backend_.each(output.image.component_width(1), output.image.component_height(1),
                                 PaintField{field, settings_.min_score,
                                            static_cast<float>(settings_.reach()), output.image,
                                            output.colour()}));
        return this->emit(input, std::move(output));
    }

    // The first frame that is filtered again needs the one before it.
    int bypass(std::span<Picture> inputs) override {
        if (options_.inputs == 1)
            CF_TRY(advance(inputs[0].image));
        return this->pass(inputs[0]);
    }

    int advance(const Image& image) {
        newest_ = 1 - newest_;
        has_previous_ = true;
        return matcher_.load(newest_, image);
    }

    // The numbers are made in the frame that carries them.
    Field field_in(const Image& output) const {
        Field field = matcher_.field_shape(0);
        if (options_.output != Output::field) {
            field.place(planes_[0].data(), planes_[1].data(), planes_[2].data(), planes_[3].data());
            return field;
        }
        const auto plane = [&](int c) {
            return Plane<float>{output.row<float>(c, 0), output.pitch[c] / int{sizeof(float)}};
        };
        field.u = plane(0);
        field.v = plane(1);
        field.score = plane(2);
        field.tag = {output.row<Tag>(alpha_component, 0), plane(alpha_component).stride};
        return field;
    }

    int match(std::span<Picture> inputs, const Field& field) {
        const Mask mask = options_.mask ? inputs.back().as_mask() : Mask{};
        if (options_.inputs == 2) {
            CF_TRY(matcher_.load(0, inputs[0].image));
            CF_TRY(matcher_.load(1, inputs[1].image));
            return matcher_.match(0, mask, field);
        }
        const bool is_first = !has_previous_;
        CF_TRY(advance(inputs[0].image));
        return is_first ? matcher_.clear(newest_, field) : matcher_.match(1 - newest_, mask, field);
    }

    int export_vectors(const Field& field, AVFrame& frame) {
        const Lattice lattice = block_lattice(field, settings_.block);
        CF_TRY(backend_.each(
            lattice.width, lattice.height,
            PickVectors{field, settings_.min_score, lattice, vectors_.plane(lattice.width)}));
        CF_TRY(backend_.download(vectors_.data(), host_vectors_.data(),
                                 area(lattice.width, lattice.height) * sizeof(BlockVector)));
        return attach_vectors(frame, host_vectors_.data(), lattice, field.step);
    }

    int report(const Field& field, AVFrame& frame) {
        const int bands = ceil_div(field.height, fold_width);
        CF_TRY(
            backend_.each(field.width, bands,
                          MeasureTotals{field, settings_.min_score, totals_.plane(field.width)}));
        CF_TRY(matcher_.fold(totals_.data(), field.width * bands));
        Totals totals{};
        CF_TRY(backend_.download(totals_.data(), &totals, sizeof totals));
        if (rim_share(totals) > crowded_rim && !std::exchange(warned_of_rim_, true))
            av_log(this->context(), AV_LOG_WARNING,
                   "%.0f%% of the peaks lie on the rim of the search area, so the radius is "
                   "probably too small. Raise radius or levels.\n",
                   100 * rim_share(totals));
        return attach_stats(frame, totals, field);
    }

    void warn_of_limited_range(const Picture& input) {
        if (!std::isnan(settings_.nodata) && input.colour().lowest[0] > 0 &&
            !std::exchange(warned_of_range_, true))
            av_log(this->context(), AV_LOG_WARNING,
                   "nodata is set, but the input is limited-range %s: a conversion has probably "
                   "moved that value. Keep the images gray (on a GPU, upload them with "
                   "native_formats=1).\n",
                   av_get_pix_fmt_name(picture_.pixel_format));
    }

    const Options& options_;
    Settings settings_{};
    Backend backend_;
    Matcher<Backend> matcher_{backend_, settings_};

    Geometry picture_;
    int newest_ = 0; // the slot of the last frame
    bool has_previous_ = false;
    bool warned_of_rim_ = false;
    bool warned_of_range_ = false;

    Buffer<float> planes_[4] = {Buffer<float>(backend_), Buffer<float>(backend_),
                                Buffer<float>(backend_), Buffer<float>(backend_)};
    Buffer<Totals> totals_{backend_};
    Buffer<BlockVector> vectors_{backend_};
    HostBuffer<BlockVector> host_vectors_;
};

} // namespace cf::blockmatch
