// The frame flow of dehaze and dehaze_cuda.
#pragma once

#include "filters/avfilter/define_filter.h"
#include "filters/dehaze/options.h"

namespace cf::dehaze {

// `Auto` and `Classic` do the work of each mode. They are made from the filter, and have
// prepare(picture, plan), estimate(job), apply(job) and read_scene(scene).
template <class Base, class Auto, class Classic>
class Dehaze final : public Base {
public:
    using Options = dehaze::Options;
    static constexpr const AVOption* option_table = dehaze::option_table;

    Dehaze(AVFilterContext* context, const Options& options)
        : Base(context), options_(options), auto_(*this), classic_(*this) {}

private:
    template <class Work>
    int in_mode(const Work& work) {
        return options_.mode == Mode::classic ? work(classic_) : work(auto_);
    }

    int read_options() override { return read_settings(*this, options_, plan_); }

    bool accepts(const Format& format) const override {
        return format.model != Model::gray && !format.is_float();
    }
    const char* accepted_formats() const override {
        return "YUV 4:2:0, 4:2:2 and 4:4:4 at 8 to 16 bits, planar RGB at 8 to 16 bits, and packed "
               "8-bit RGB";
    }

    int prepare(const Geometry& picture) override {
        size_windows(options_, picture, plan_);
        // Any other command keeps the window, so that it causes no jump of its own.
        if (picture != steadied_picture_ || options_.mode != steadied_mode_)
            recorded_ = 0;
        steadied_picture_ = picture;
        steadied_mode_ = options_.mode;
        return in_mode([&](auto& mode) { return mode.prepare(picture, plan_); });
    }

    int bypass(std::span<Picture> inputs) override {
        recorded_ = 0;
        return Base::bypass(inputs);
    }

    HistoryCursor next_cursor() {
        slot_ = (slot_ + 1) % history_slots;
        const HistoryCursor now{slot_, min(recorded_, plan_.temporal)};
        recorded_ = plan_.temporal == 0 ? 0 : min(recorded_ + 1, max_temporal);
        return now;
    }

    int filter(std::span<Picture> inputs) override {
        const Picture& input = inputs[0];
        Picture output;
        CF_TRY(this->new_output(input, output));
        const Job job{input.image, output.image, input.colour(), plan_, next_cursor()};
        CF_TRY(in_mode([&](auto& mode) { return run(mode, job, *output.frame); }));
        return this->emit(input, std::move(output));
    }

    template <class Worker>
    int run(Worker& mode, const Job& job, AVFrame& output) {
        CF_TRY(mode.estimate(job));
        if (plan_.strength == 0 && plan_.output == Output::image) {
            CF_TRY(this->copy(job.input, job.output));
        } else {
            CF_TRY(mode.apply(job));
            CF_TRY(this->copy_alpha_plane(job.input, job.output));
        }
        if (!plan_.stats)
            return 0;
        Scene scene{};
        CF_TRY(mode.read_scene(scene));
        CF_TRY(set_metadata(output, "lavfi.dehaze.haze", scene.haze));
        // HDR light can lie above SDR's white.
        const auto airlight = [&](int c) { return saturate(scene.airlight.value[c]); };
        CF_TRY(set_metadata(output, "lavfi.dehaze.airlight_r", airlight(0)));
        CF_TRY(set_metadata(output, "lavfi.dehaze.airlight_g", airlight(1)));
        return set_metadata(output, "lavfi.dehaze.airlight_b", airlight(2));
    }

    const Options& options_;
    Plan plan_{};
    Auto auto_;
    Classic classic_;

    // The frames in the mode's history.
    Geometry steadied_picture_;
    Mode steadied_mode_ = Mode::automatic;
    int recorded_ = 0;
    int slot_ = 0;
};

} // namespace cf::dehaze
