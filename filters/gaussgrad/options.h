// The options of gaussgrad and gaussgrad_cuda, and the way from them to taps.
#pragma once

#include "filters/avfilter/filter.h"
#include "filters/avfilter/options.h"
#include "filters/gaussgrad/taps.h"

namespace cf::gaussgrad {

struct Options {
    const AVClass* av_class;
    double sigma;
    char* spacing;
    int dims;
    KernelKind kernel;
    double threshold;
    int mask;
    double gain;
    Output output;
};

extern const AVOption option_table[];

struct Axes {
    Axis x, y, z; // in 2D, `z` has a radius of 0

    bool is_volume() const { return z.radius > 0; }
};

// Checks sigma and spacing.
int read_axes(const Filter& filter, const Options& options, Axes& axes);

// All but the mask.
Target aim_at(const Options& options, const Picture& input, const Picture& output);

} // namespace cf::gaussgrad
