// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "bindings/c/runner.h"
#include "filters/dehaze/dehaze.h"

namespace cf::api {

template <class On>
class DehazeRunner final : public RunnerWith<dehaze::Params> {
public:
    explicit DehazeRunner(On& on) : RunnerWith(on), dehazer_(on) {}

    Demands demands() const override { return {.takes_packed_deep = true, .works_in_place = true}; }

    int prepare(const Image& input) override {
        return dehazer_.prepare(input.size(), input.format, params_);
    }

    int run(std::span<const Picture> inputs, const Picture& output) override {
        CF_TRY(dehazer_.process(inputs[0].image, output.image, inputs[0].colour));
        if (!params_.stats)
            return 0;
        dehaze::Scene scene{};
        CF_TRY(dehazer_.read_scene(scene));
        const auto [red, green, blue] = scene.airlight.value;
        statistics = {
            {"haze", scene.haze}, {"airlight_r", red}, {"airlight_g", green}, {"airlight_b", blue}};
        return 0;
    }

    void reset() override { dehazer_.reset(); }

private:
    dehaze::Dehazer<On> dehazer_;
};

} // namespace cf::api
