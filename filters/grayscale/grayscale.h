// SPDX-License-Identifier: LGPL-2.1-or-later
// Converts between colour and gray, at any depth and over any range.
#pragma once

#include "filters/core/colour.h"
#include "filters/core/options.h"
#include "filters/cpu/cpu.h"
#include "filters/gpu/gpu.h"
#include "filters/grayscale/math/job.h"

namespace cf::grayscale {

enum class Matrix : int { automatic, bt601, bt709, bt2020 };

struct Params {
    int format = -1; // the output's, for the caller, which makes that image; -1 is the input's
    Matrix matrix = Matrix::automatic;
    double in_min = not_given; // in the input's codes
    double in_max = not_given;

    bool has_own_range() const { return in_min != not_given || in_max != not_given; }
};

inline constexpr Option options[] = {
    number_option<&Params::format>(
        "format", "set the output's pixel format; none keeps the input's", -1, INT32_MAX)
        .as(Option::Type::format)
        .fixed(),
    choice_option<&Params::matrix>(
        "matrix", "set the weights of red, green and blue",
        {{"auto", "follow the frame's tag; bt601 for RGB", Matrix::automatic},
         {"bt601", "0.299, 0.587, 0.114", Matrix::bt601},
         {"bt709", "0.2126, 0.7152, 0.0722", Matrix::bt709},
         {"bt2020", "0.2627, 0.678, 0.0593", Matrix::bt2020}}),
    number_option<&Params::in_min>("in_min", "set the input value that gives black", not_given,
                                   -not_given)
        .naming({{"auto", "the format's own black", not_given}}),
    number_option<&Params::in_max>("in_max", "set the input value that gives white", not_given,
                                   -not_given)
        .naming({{"auto", "the format's own white", not_given}}),
};

// Only a format tells whether the range is empty.
inline int check(const Params& /*params*/, const Log& /*log*/) {
    return 0;
}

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
inline Range full_range(const Format& format) {
    return {0, format.peak()};
}

// Replaces the ends of `range` that the Params give, and refuses an empty one.
int choose_range(const Params& params, const Log& log, Range& range);
Job plan(const Params& params, Range range, const Image& input, const Colour& input_colour,
         const Image& output, const Colour& output_colour);

int reserve_rows(Cpu& cpu, int width, StripeScratch& scratch);
int convert(Cpu& cpu, const Job& job, const StripeScratch& scratch);
int convert(Gpu& gpu, const Job& job);

template <class On>
class Grayscale {
public:
    explicit Grayscale(On& on) : on_(on) {}

    // Refuses an empty range before a frame meets it.
    int prepare(Size size, const Format& format, const Params& params) {
        Range range = has_seen_a_frame_ ? latest_range_ : full_range(format);
        CF_TRY(choose_range(params, on_.log(), range));
        params_ = params;
        if constexpr (On::is_cpu)
            return reserve_rows(on_, size.width, scratch_);
        return 0;
    }

    // The output has the input's size, and any format.
    int process(const Image& input, const Colour& input_colour, const Image& output,
                const Colour& output_colour) {
        Range range = latest_range_ = nominal_range(input_colour);
        has_seen_a_frame_ = true;
        CF_TRY(choose_range(params_, on_.log(), range));
        const Job job = plan(params_, range, input, input_colour, output, output_colour);
        if constexpr (On::is_cpu)
            return convert(on_, job, scratch_);
        else
            return convert(on_, job);
    }

    // The next frame begins a new stream.
    void reset() { has_seen_a_frame_ = false; }

private:
    On& on_;
    Params params_;
    Range latest_range_{};
    bool has_seen_a_frame_ = false;
    StripeScratch scratch_;
};

} // namespace cf::grayscale
