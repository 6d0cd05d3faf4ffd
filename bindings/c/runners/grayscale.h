// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "bindings/c/formats.h"
#include "bindings/c/runner.h"
#include "filters/grayscale/grayscale.h"

namespace cf::api {

template <class On>
class GrayscaleRunner final : public RunnerWith<grayscale::Params> {
public:
    explicit GrayscaleRunner(On& on) : RunnerWith(on), grayscale_(on) {}

    Demands demands() const override { return {.output = Demands::Output::any}; }

    void describe_output(clearframe_image& image) const override {
        if (params_.format >= 0)
            describe_as(image, named_formats[params_.format].channels,
                        named_formats[params_.format].type);
        else if (image.channels == 1)
            image.range = CLEARFRAME_USUAL_RANGE;
    }

    int prepare(const Image& input) override {
        grayscale_.reset();
        return grayscale_.prepare(input.size(), input.format, params_);
    }

    int run(std::span<const Picture> inputs, const Picture& output) override {
        return grayscale_.process(inputs[0].image, inputs[0].colour, output.image, output.colour);
    }

private:
    grayscale::Grayscale<On> grayscale_;
};

} // namespace cf::api
