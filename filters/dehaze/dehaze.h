// SPDX-License-Identifier: LGPL-2.1-or-later
// Removes haze and fog. docs/dehaze-method.md has the method.
#pragma once

#include <type_traits>

#include "filters/core/options.h"
#include "filters/dehaze/cpu.h"
#include "filters/dehaze/cuda.h"

namespace cf::dehaze {

enum class Mode : int { automatic, classic };

// A number that is left `by_mode` takes its ModeDefault.
constexpr int by_mode = -1;
constexpr int max_temporal = history_slots - 1;

struct ModeDefault {
    double automatic; // or by_mode, where the frame's size decides
    double classic;
    const char* help;
};
#define CF_BY_MODE(automatic, classic)                                                             \
    automatic, classic, #automatic "; " #classic " in classic mode"
#define CF_BY_SIZE(classic) by_mode, classic, "by frame size; " #classic " in classic mode"
constexpr ModeDefault default_patch{CF_BY_SIZE(15)};
constexpr ModeDefault default_radius{CF_BY_SIZE(15)};
constexpr ModeDefault default_eps{CF_BY_MODE(0.1, 1.53787e-11)}; // 1e-6 in 8-bit codes
constexpr ModeDefault default_floor{CF_BY_MODE(0.2, 0.1)};
constexpr ModeDefault default_temporal{CF_BY_MODE(31, 0)};
#undef CF_BY_MODE
#undef CF_BY_SIZE

struct Params {
    Mode mode = Mode::automatic;
    double strength = 1;
    double adapt = 1;
    double brightness = by_mode;
    int patch = by_mode;  // its side, in pixels
    int radius = by_mode; // in pixels
    double eps = by_mode; // a variance, of values from 0 to 1
    double floor = by_mode;
    bool has_airlight = false;
    Rgb airlight{};         // from 0 to 1
    int temporal = by_mode; // in frames
    Output output = Output::image;
    bool stats = false; // read_scene will be called

    // How many frames before it can change a frame's result.
    int earlier_frames() const;
};

int parse_airlight(Params& params, const char* text, const Log& log);

template <auto member>
constexpr Option by_mode_option(const char* name, const char* help, double high,
                                const ModeDefault& fallback) {
    return number_option<member>(name, help, by_mode, high)
        .naming({{"auto", fallback.help, by_mode}});
}

inline constexpr Option options[] = {
    choice_option<&Params::mode>("mode", "set how the haze is estimated",
                                 {{"auto", "adapt to the footage", Mode::automatic},
                                  {"classic", "the textbook dark channel method", Mode::classic}}),
    number_option<&Params::strength>("strength",
                                     "set how much haze is removed; below 0, haze is added", -1, 2),
    number_option<&Params::adapt>(
        "adapt", "set how far the measured haze level holds the filter back", 0, 1),
    by_mode_option<&Params::patch>("patch", "set the side of the dark channel's window, in pixels",
                                   4096, default_patch),
    by_mode_option<&Params::radius>("radius", "set the radius of the guided filter, in pixels",
                                    4096, default_radius),
    by_mode_option<&Params::eps>("eps", "set the regulariser of the guided filter", 1, default_eps),
    by_mode_option<&Params::floor>("floor", "set the least transmission", 1, default_floor),
    text_option<Params, parse_airlight>("airlight", "set the colour of the haze, or auto", "auto")
        .as(Option::Type::colour),
    by_mode_option<&Params::temporal>("temporal",
                                      "set how many earlier frames steady the estimates",
                                      max_temporal, default_temporal),
    choice_option<&Params::output>(
        "output", "set what comes out",
        {{"image", "the dehazed picture", Output::image},
         {"transmission", "the transmission, as gray", Output::transmission},
         {"coarse", "the transmission before the guided filter", Output::coarse},
         {"dark", "the dark channel", Output::dark}}),
    flag_option<&Params::stats>("stats",
                                "export the haze level and the airlight as frame metadata"),
    // Last, since options may be given by their place.
    number_option<&Params::brightness>(
        "brightness", "set the share of the lost light that is given back", by_mode, 1)
        .naming({{"auto", "as much as keeps the result from looking dim", by_mode}}),
};

int check(const Params& params, const Log& log);
Plan plan_for(const Params& params, Size size);

// Gray is dehazed as neutral RGB, under a neutral airlight.
Job with_gray_as_rgb(Job job);

// It keeps the history of one stream.
template <class On>
class Dehazer {
public:
    explicit Dehazer(On& on) : on_(on), auto_(on), classic_(on) {}

    // Only another size, format or mode ends the history, so other Params cause no jump.
    int prepare(Size size, const Format& format, const Params& params) {
        if (size != size_ || format != format_ || params.mode != mode_)
            reset();
        size_ = size;
        format_ = format;
        mode_ = params.mode;
        plan_ = plan_for(params, size);
        return in_mode([&](auto& mode) { return mode.prepare(size, plan_); });
    }

    bool changes_nothing() const { return plan_.changes_nothing(); }

    // On the CPU, the output may be the input.
    int process(const Image& input, const Image& output, const Colour& colour) {
        const Job job = with_gray_as_rgb({input, output, colour, plan_, next_cursor()});
        return in_mode([&](auto& mode) {
            CF_TRY(mode.estimate(job));
            if (changes_nothing())
                return on_.copy(input, output);
            CF_TRY(mode.apply(job));
            return on_.copy_alpha_plane(input, output);
        });
    }

    // Of the last frame, with `stats`. It waits for a GPU.
    int read_scene(Scene& scene) {
        CF_TRY(in_mode([&](auto& mode) { return mode.read_scene(scene); }));
        for (float& value : scene.airlight.value)
            value = saturate(value); // HDR light can lie above SDR's white
        return 0;
    }

    // The next frame begins a new stream.
    void reset() { recorded_ = 0; }

private:
    template <class Work>
    int in_mode(const Work& work) {
        return mode_ == Mode::classic ? work(classic_) : work(auto_);
    }

    HistoryCursor next_cursor() {
        slot_ = (slot_ + 1) % history_slots;
        const HistoryCursor now{slot_, min(recorded_, plan_.temporal)};
        recorded_ = plan_.temporal == 0 ? 0 : min(recorded_ + 1, max_temporal);
        return now;
    }

    On& on_;
    std::conditional_t<On::is_cpu, CpuAuto, GpuAuto> auto_;
    std::conditional_t<On::is_cpu, CpuClassic, GpuClassic> classic_;
    Size size_{};
    Format format_{};
    Mode mode_ = Mode::automatic;
    Plan plan_{};
    int recorded_ = 0; // frames in the history
    int slot_ = 0;
};

} // namespace cf::dehaze
