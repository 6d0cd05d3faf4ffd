// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "bindings/c/runner.h"
#include "filters/guided/guided.h"

namespace cf::api {

template <class On>
class GuidedRunner final : public RunnerWith<guided::Params> {
public:
    explicit GuidedRunner(On& on) : RunnerWith(on), guided_(on) {}

    Demands demands() const override {
        return {.inputs = {"image", params_.guidance ? "guidance" : nullptr}, .takes_float = false};
    }

    int prepare(const Image& input) override {
        return guided_.prepare(input.size(), input.format, params_);
    }

    int run(std::span<const Picture> inputs, const Picture& output) override {
        return guided_.process(inputs[0].image, inputs.back().image, output.image);
    }

private:
    guided::Guided<On> guided_;
};

} // namespace cf::api
