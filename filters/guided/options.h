// The options of guided_cuda, which are those of FFmpeg's guided.
#pragma once

#include "filters/avfilter/options.h"
#include "filters/guided/math/kernels.h"

namespace cf::guided {

enum class Mode : int { basic, fast };

struct Options {
    const AVClass* av_class;
    int radius;
    double eps;
    Mode mode;
    int sub;
    int guidance;
    int planes;
};

constexpr AVOption option_table[] = {
    int_option("radius", "set the radius of the window, in samples", offsetof(Options, radius), 3,
               1, max_radius, runtime_option),
    double_option("eps", "set the variance below which detail is smoothed away",
                  offsetof(Options, eps), 0.01, 0, 1, runtime_option),
    int_option("mode", "set which samples the lines are fitted to", offsetof(Options, mode), 0, 0,
               1, runtime_option, "mode"),
    named_value("basic", "all of them", Mode::basic, runtime_option, "mode"),
    named_value("fast", "every sub-th, across and down", Mode::fast, runtime_option, "mode"),
    int_option("sub", "set the subsampling ratio of the fast mode", offsetof(Options, sub), 4, 2,
               64, runtime_option),
    int_option("guidance", "set whether a second input is the guide", offsetof(Options, guidance),
               0, 0, 1, fixed_option, "guidance"),
    named_value("off", "the input guides itself", 0, fixed_option, "guidance"),
    named_value("on", "the second input guides the first", 1, fixed_option, "guidance"),
    int_option("planes", "set the components to filter, as a bit mask", offsetof(Options, planes),
               1, 0, 15, runtime_option),
    {},
};

} // namespace cf::guided
