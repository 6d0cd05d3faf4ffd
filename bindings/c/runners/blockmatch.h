// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "bindings/c/runner.h"
#include "filters/blockmatch/blockmatch.h"

namespace cf::api {

template <class On>
class BlockmatchRunner final : public RunnerWith<blockmatch::Params> {
public:
    explicit BlockmatchRunner(On& on) : RunnerWith(on), sequence_(on), results_(on) {}

    int check() const override {
        if (params_.output == Output::input)
            return log_.refuse("output=input gives FFmpeg's side data. Give field or color.\n");
        return RunnerWith::check();
    }

    Demands demands() const override {
        Demands demands{.inputs = {"image", params_.inputs == 2 ? "second image" : nullptr},
                        .output = params_.output == Output::field ? Demands::Output::planar
                                                                  : Demands::Output::any};
        demands.inputs[params_.inputs] = params_.mask ? "mask" : nullptr;
        return demands;
    }

    void describe_output(clearframe_image& image) const override {
        const Size size = blockmatch::field_size({image.width, image.height}, params_.step);
        image.width = size.width;
        image.height = size.height;
        params_.output == Output::field ? describe_as_field(image) : describe_as_colour(image);
    }

    int prepare(const Image& input) override {
        CF_TRY(sequence_.prepare(input.size(), input.format, params_));
        return results_.prepare(sequence_.field_shape(), params_);
    }

    int run(std::span<const Picture> inputs, const Picture& output) override {
        for (int i = 0; i < params_.inputs; i++)
            CF_TRY(sequence_.advance(inputs[i].image));
        const blockmatch::Field field = results_.field_for(output.image);
        CF_TRY(sequence_.match(params_.mask ? inputs.back().as_mask() : Mask{}, field));
        if (On::is_cpu || params_.stats)
            CF_TRY(sequence_.watch().look());
        if (params_.stats) {
            blockmatch::Summary summary{};
            CF_TRY(results_.summarise(field, summary));
            statistics = {
                {"u", summary.u}, {"v", summary.v}, {"valid", summary.valid}, {"rim", summary.rim}};
        }
        return results_.write(field, output.image, output.colour);
    }

    void reset() override { sequence_.reset(); }

private:
    using Output = blockmatch::Output;

    blockmatch::Sequence<On> sequence_;
    blockmatch::Results<On> results_;
};

} // namespace cf::api
