// SPDX-License-Identifier: LGPL-2.1-or-later
// From Params and a pair of images to the arithmetic of one conversion.
#include <cmath>

#include "filters/grayscale/grayscale.h"

namespace cf::grayscale {
namespace {

LumaWeights weights_of(Matrix matrix) {
    switch (matrix) {
    case Matrix::bt709:
        return {{2126, 7152, 722}};
    case Matrix::bt2020:
        return {{2627, 6780, 593}};
    default:
        return {};
    }
}

// `sum_scale` is the size of one input code in the values that the levels are given.
Levels levels_between(Range input, int sum_scale, const Format& to, Range output) {
    return {.zero = input.low * sum_scale,
            .scale = output.span() / (input.span() * sum_scale),
            .black = output.low,
            .lowest = output.low,
            .highest = output.high,
            .keeps_codes = false,
            .to_float = to.is_float(),
            .shift = to.shift};
}

void reweigh(const Colour& colour, Job& job) {
    for (int c = 0; c < 3; c++) {
        const double weight = static_cast<double>(job.weights.part[c]) / LumaWeights::whole;
        job.reweighs |= std::lround(colour.weight[c] * LumaWeights::whole) != job.weights.part[c];
        for (int i = 0; i < 2; i++)
            job.by_chroma[i] += weight * colour.to_rgb[c][1 + i] * nominal_range(colour).span();
    }
    job.neutral_chroma = static_cast<int>(colour.zero[1]);
}

} // namespace

int choose_range(const Params& params, const Log& log, Range& range) {
    range.low = params.in_min == not_given ? range.low : params.in_min;
    range.high = params.in_max == not_given ? range.high : params.in_max;
    constexpr double least_span = 1e-100; // keeps the scale finite
    if (range.span() >= least_span)
        return 0;
    return log.refuse("The input range from %g to %g is empty. Give an in_max above in_min.\n",
                      range.low, range.high);
}

Job plan(const Params& params, Range range, const Image& input, const Colour& colour,
         const Image& output, const Colour& output_colour) {
    const Format& from = input.format;
    const Format& to = output.format;
    const Range to_range = nominal_range(output_colour);
    Job job{.input = input, .output = output, .weights = weights_of(params.matrix)};
    if (from.model == Model::yuv && params.matrix != Matrix::automatic)
        reweigh(colour, job);

    const bool sums = from.model == Model::rgb && !from.is_float();
    job.gray = levels_between(range, sums ? LumaWeights::whole : 1, to, to_range);
    // What limited-range video has beyond black and white stays, unless a range was asked for.
    const bool own_range = range == nominal_range(colour);
    if (own_range && range != full_range(from)) {
        job.gray.lowest = 0;
        job.gray.highest = full_range(to).high;
    }
    job.gray.keeps_codes = own_range && range == to_range && !job.reweighs;

    job.keeps_alpha = from.has_alpha && to.has_alpha;
    job.alpha = levels_between(full_range(from), 1, to, full_range(to));
    job.alpha.keeps_codes = from.depth == to.depth;
    return job;
}

} // namespace cf::grayscale
