// SPDX-License-Identifier: LGPL-2.1-or-later
// From Params to taps, and to the way from gradients to the output.
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "filters/gaussgrad/gaussgrad.h"

namespace cf::gaussgrad {
namespace {

// Gives how many numbers there are, or 0 for text that is not one to three of them.
int read_numbers(const char* text, double (&numbers)[3]) {
    for (int count = 0; text && count < 3;) {
        char* end = nullptr;
        numbers[count++] = std::strtod(text, &end);
        if (end == text)
            break;
        end += std::strspn(end, " ");
        if (*end == '\0')
            return count;
        text = *end == '|' ? end + 1 : nullptr;
    }
    return 0;
}

} // namespace

int parse_spacing(Params& params, const char* text, const Log& log) {
    double(&spacing)[3] = params.spacing;
    const int count = read_numbers(text, spacing);
    if (count == 0)
        return log.refuse("spacing '%s' cannot be read. Give one number, or x|y, or x|y|z.\n",
                          text);
    if (count == 1)
        spacing[1] = spacing[2] = spacing[0];
    params.spacing_lacks_z = count == 2;
    if (params.spacing_lacks_z)
        spacing[2] = 1;
    return 0;
}

int check(const Params& params, const Log& log) {
    if (params.spacing_lacks_z && params.dims == 3)
        log.say(Severity::warning,
                "spacing has no z, so slices are taken to be 1 apart. Give x|y|z.\n");
    for (const double length : params.spacing)
        if (std::isnan(length) || length < least_length || length > greatest_length)
            return log.refuse(
                "A spacing of %g is not a size. Give a positive one, from %g to %g.\n", length,
                least_length, greatest_length);
    for (int i = 0; i < params.dims; i++)
        if (params.sigma > max_sigma * params.spacing[i])
            return log.refuse("sigma is %g samples along %c, over the limit of %d. Give a smaller "
                              "sigma, or scale the input down first.\n",
                              params.sigma / params.spacing[i], "xyz"[i], max_sigma);
    return 0;
}

Axes axes_for(const Params& params) {
    const auto axis = [&](int i) {
        return i < params.dims ? make_axis(params.kernel, params.sigma, params.spacing[i]) : Axis{};
    };
    return {axis(0), axis(1), axis(2)};
}

Target aim_at(const Params& params, const Destination& destination, const Mask& mask) {
    const Colour& source = destination.input_colour;
    const auto gain = static_cast<float>(params.gain);
    return {.kind = params.output,
            .image = destination.image,
            .colour = destination.colour,
            .gain = gain,
            .brightness_gain = gain / (source.highest[0] - source.lowest[0]),
            .has_threshold = params.threshold != not_given && params.output == Output::field,
            .threshold = static_cast<float>(params.threshold),
            .mask = mask};
}

} // namespace cf::gaussgrad
