// The options of dehaze and dehaze_cuda, and the way from them to Plan.
#pragma once

#include "filters/avfilter/filter.h"
#include "filters/avfilter/options.h"
#include "filters/dehaze/math/haze_model.h"

namespace cf::dehaze {

enum class Mode : int { automatic, classic };

// A number that is left `by_mode` gets a default that depends on the mode or the frame's size.
constexpr int by_mode = -1;
constexpr int max_temporal = history_slots - 1;

struct Options {
    const AVClass* av_class;
    Mode mode;
    double strength;
    double adapt;
    int patch;
    int radius;
    double eps;
    double floor;
    char* airlight;
    int temporal;
    Output output;
    int stats;
};

extern const AVOption option_table[];

// Checks the options, and fills in all but the windows.
int read_settings(const Filter& filter, const Options& options, Plan& plan);
void size_windows(const Options& options, const Geometry& picture, Plan& plan);

} // namespace cf::dehaze
