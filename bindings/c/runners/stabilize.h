// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "bindings/c/runner.h"
#include "filters/stabilize/stabilize.h"

namespace cf::api {

template <class On>
class StabilizeRunner final : public RunnerWith<stabilize::Params> {
public:
    explicit StabilizeRunner(On& on) : RunnerWith(on), stabilizer_(on) {}

    Demands demands() const override { return {.takes_packed_deep = true}; }

    int prepare(const Image& input) override {
        if (stabilizer_.held() > 0 && !stabilizer_.can_continue_at(input.size(), input.format))
            return log_.refuse("The frames of a video must have one size, type and layout. Drain "
                               "the filter, or reset it, before the next video.\n");
        return stabilizer_.prepare(input.size(), input.format, params_);
    }

    int run(std::span<const Picture> inputs, const Picture& output) override {
        if (stabilizer_.is_draining())
            return log_.refuse("%d frames of the last video are still held. Drain them, or reset "
                               "the filter, before the next.\n",
                               stabilizer_.held());
        if (!stabilizer_.is_full()) {
            CF_TRY(stabilizer_.hold(inputs[0].image, {}));
            return CLEARFRAME_NO_OUTPUT;
        }
        CF_TRY(stabilizer_.process(inputs[0].image, {}, output.image));
        return report();
    }

    int drain(const Picture& output) override {
        if (stabilizer_.held() == 0) {
            reset();
            return CLEARFRAME_NO_OUTPUT;
        }
        CF_TRY(stabilizer_.drain(output.image));
        return report();
    }

    void reset() override { stabilizer_.reset(); }

private:
    int report() {
        if (stabilize::Correction done{}; params_.stats) {
            CF_TRY(stabilizer_.read_correction(done));
            statistics = {{"x", done.x}, {"y", done.y}, {"angle", done.angle}, {"zoom", done.zoom}};
        }
        return 0;
    }

    stabilize::Stabilizer<On> stabilizer_;
};

} // namespace cf::api
