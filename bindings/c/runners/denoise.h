// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "bindings/c/runner.h"
#include "filters/denoise/denoise.h"

namespace cf::api {

template <class On>
class DenoiseRunner final : public RunnerWith<denoise::Params> {
public:
    explicit DenoiseRunner(On& on) : RunnerWith(on), denoiser_(on) {}

    Demands demands() const override { return {.takes_packed_deep = true, .works_in_place = true}; }

    int prepare(const Image& input) override {
        return denoiser_.prepare(input.size(), input.format, params_);
    }

    int run(std::span<const Picture> inputs, const Picture& output) override {
        CF_TRY(denoiser_.process(inputs[0].image, output.image));
        if (double sigma = 0; params_.stats) {
            CF_TRY(denoiser_.read_sigma(sigma));
            statistics = {{"sigma", sigma}};
        }
        return 0;
    }

    void reset() override { denoiser_.reset(); }

private:
    denoise::Denoiser<On> denoiser_;
};

} // namespace cf::api
