// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "bindings/c/runner.h"
#include "filters/bilateral/bilateral.h"

namespace cf::api {

template <class On>
class BilateralRunner final : public RunnerWith<bilateral::Params> {
public:
    explicit BilateralRunner(On& on) : RunnerWith(on), bilateral_(on) {}

    Demands demands() const override { return {.takes_float = false}; }

    int prepare(const Image& input) override {
        return bilateral_.prepare(input.size(), input.format, params_);
    }

    int run(std::span<const Picture> inputs, const Picture& output) override {
        return bilateral_.process(inputs[0].image, output.image);
    }

private:
    bilateral::Bilateral<On> bilateral_;
};

} // namespace cf::api
