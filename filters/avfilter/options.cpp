// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/avfilter/options.h"

#include <cstdio>

namespace cf {
namespace {

int read_text(const Option& option, const char* text, const Log& log, void* params) {
    uint8_t rgba[4];
    // A random colour would differ between runs, and between the chunks of one clip.
    if (option.type != Option::Type::colour || av_strcasecmp(text, option.initial_text) == 0 ||
        av_strncasecmp(text, "random", 6) == 0 || av_parse_color(rgba, text, -1, log.reader) < 0)
        return option.parse(params, text, log);
    char digits[sizeof "0xRRGGBB"];
    std::snprintf(digits, sizeof digits, "0x%02X%02X%02X", rgba[0], rgba[1], rgba[2]);
    return option.parse(params, digits, log);
}

} // namespace

int read_params(std::span<const Option> options, const OptionValues& values, const Log& log,
                void* params) {
    for (size_t i = 0; i < options.size(); i++) {
        const Option& option = options[i];
        const OptionValues::Value& stored = values.values[i];
        if (option.parse) {
            CF_TRY(read_text(option, stored.text ? stored.text : option.initial_text, log, params));
            continue;
        }
        // NaN from av_opt_set_double passes libavutil's range check, and an integer stores it as 0.
        const double value = option.type == Option::Type::real ? stored.real : stored.integer;
        if (std::isnan(value) || value < option.low || value > option.high)
            return log.refuse("%s is not a number. Give a value from %g to %g.\n", option.name,
                              option.low, option.high);
        option.set(params, value);
    }
    return 0;
}

} // namespace cf
