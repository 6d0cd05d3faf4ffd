// SPDX-License-Identifier: LGPL-2.1-or-later
// One launch a frame.
#include <cmath>

#include "filters/grayscale/grayscale.h"
#include "filters/grayscale/math/kernels.h"

namespace cf::grayscale {
namespace {

FloatPair pair_of(double value) {
    const auto high = static_cast<float>(value);
    return {high, static_cast<float>(value - high)};
}

FloatLevels in_floats(const Levels& levels, const Format& from) {
    // Any sum of codes stays finite under the first limit. At the second, any value but 0 is far
    // beyond black or white.
    int exponent = 0;
    std::frexp(levels.scale, &exponent);
    const double prescale = std::ldexp(1, min(exponent - 1, 96));
    const double scale = min(levels.scale / prescale, 0x1p120);
    const double zero = levels.zero * (levels.scale / scale);
    const FloatPair zero_pair = pair_of(zero);
    return {.prescale = static_cast<float>(prescale),
            .zero = zero_pair,
            .zero_rest = static_cast<float>(zero - zero_pair.high - zero_pair.low),
            .has_whole_zero =
                levels.zero == 0 || (!from.is_float() && std::abs(levels.zero) < 0x1p23 &&
                                     levels.zero == std::floor(levels.zero)),
            .scale = pair_of(scale),
            .black = static_cast<int>(levels.black),
            .lowest = static_cast<float>(levels.lowest - levels.black),
            .highest = static_cast<float>(levels.highest - levels.black)};
}

} // namespace

int convert(Gpu& gpu, const Job& job) {
    const Format& from = job.input.format;
    const Format& to = job.output.format;
    const auto launch = [&](const auto& kernel, int pixels, int rows, const auto& args) {
        return gpu.launch(kernel, tiles_over(job.input, block_columns * pixels, block_rows * rows),
                          {block_columns, block_rows}, args);
    };
    if (!job.is_plain())
        return launch(kernel::grayscale_any[from], any_pixels, 1,
                      FloatJob{job,
                               in_floats(job.gray, from),
                               in_floats(job.alpha, from),
                               {pair_of(job.by_chroma[0]), pair_of(job.by_chroma[1])}});
    if (from.model != Model::rgb && to.model != Model::rgb && !to.has_alpha)
        return launch(kernel::grayscale_copy_luma, plain_pixels, copied_rows, job);
    return launch(gpu.has_dot_products() ? kernel::grayscale_plain_sm61 : kernel::grayscale_plain,
                  plain_pixels, 1, job);
}

} // namespace cf::grayscale
