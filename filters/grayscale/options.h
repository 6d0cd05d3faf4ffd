// The options of grayscale and grayscale_cuda, and the way from them to a Job.
#pragma once

#include "filters/avfilter/filter.h"
#include "filters/avfilter/options.h"
#include "filters/grayscale/math/job.h"

namespace cf::grayscale {

enum class Matrix : int { automatic, bt601, bt709, bt2020 };

struct Options {
    const AVClass* av_class;
    AVPixelFormat format;
    Matrix matrix;
    double in_min;
    double in_max;
};

extern const AVOption option_table[];

// The values of black and white.
struct Range {
    double low;
    double high;

    double span() const { return high - low; }
    bool operator==(const Range&) const = default;
};

inline Range nominal_range(const Colour& colour) {
    return {colour.lowest[0], colour.highest[0]};
}
Range full_range(const Format& format);

// Replaces the ends of `range` that the options give, and refuses an empty one.
int choose_range(const Filter& filter, const Options& options, Range& range);

Job plan(const Options& options, const Picture& input, const Picture& output, Range range);

} // namespace cf::grayscale
