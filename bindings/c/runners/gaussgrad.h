// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "bindings/c/runner.h"
#include "filters/gaussgrad/gaussgrad.h"

namespace cf::api {

template <class On>
class GaussgradRunner final : public RunnerWith<gaussgrad::Params> {
public:
    explicit GaussgradRunner(On& on) : RunnerWith(on), gaussgrad_(on) {}

    Demands demands() const override {
        return {.inputs = {"image", params_.mask ? "mask" : nullptr},
                .output = params_.output == Output::field       ? Demands::Output::planar
                          : params_.output == Output::direction ? Demands::Output::any
                                                                : Demands::Output::like_input};
    }

    void describe_output(clearframe_image& image) const override {
        if (params_.output == Output::field)
            describe_as_field(image);
        else if (params_.output == Output::direction)
            describe_as_colour(image);
    }

    int prepare(const Image& input) override {
        const Format& format = input.format;
        const bool is_alike = format.model == format_.model && format.depth == format_.depth &&
                              format.has_alpha == format_.has_alpha;
        if (gaussgrad_.held() > 0 && !(is_alike && gaussgrad_.can_continue_at(input.size())))
            return log_.refuse("The slices of a volume must have one size and type. Finish the "
                               "volume, or reset the filter, before the next.\n");
        format_ = format;
        return gaussgrad_.prepare(input.size(), params_);
    }

    int run(std::span<const Picture> inputs, const Picture& output) override {
        const Mask mask = params_.mask ? inputs[1].as_mask() : Mask{};
        colour_ = inputs[0].colour;
        if (gaussgrad_.held() >= gaussgrad_.delay())
            return gaussgrad_.process(inputs[0].image, mask,
                                      {output.image, output.colour, colour_});
        CF_TRY(gaussgrad_.hold(inputs[0].image, mask));
        return CLEARFRAME_NO_OUTPUT;
    }

    int drain(const Picture& output) override {
        if (gaussgrad_.held() == 0)
            return CLEARFRAME_NO_OUTPUT;
        return gaussgrad_.drain({output.image, output.colour, colour_});
    }

    void reset() override { gaussgrad_.reset(); }

private:
    using Output = gaussgrad::Output;

    gaussgrad::Gaussgrad<On> gaussgrad_;
    Format format_{};
    Colour colour_{};
};

} // namespace cf::api
