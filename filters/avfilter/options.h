// SPDX-License-Identifier: LGPL-2.1-or-later
// An algorithm's options as AVOptions, and the way from their values back to its Params.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "filters/avfilter/ffmpeg.h"
#include "filters/core/options.h"

namespace cf {

// Where libavutil keeps the values, in the order of the options.
struct OptionValues {
    static constexpr size_t capacity = 16;
    union Value {
        int integer;
        double real;
        char* text;
    };

    const AVClass* av_class;
    Value values[capacity];
};

int read_params(std::span<const Option> options, const OptionValues& values, const Log& log,
                void* params);

constexpr AVOption av_option(const Option& option, size_t index) {
    using Type = Option::Type;
    AVOption row{.name = option.name,
                 .help = option.help,
                 .offset = static_cast<int>(offsetof(OptionValues, values) +
                                            index * sizeof(OptionValues::Value)),
                 .type = option.type == Type::flag     ? AV_OPT_TYPE_BOOL
                         : option.type == Type::format ? AV_OPT_TYPE_PIXEL_FMT
                         : option.type == Type::real   ? AV_OPT_TYPE_DOUBLE
                         : option.initial_text         ? AV_OPT_TYPE_STRING
                                                       : AV_OPT_TYPE_INT,
                 .min = option.low,
                 .max = option.high,
                 .flags = AV_OPT_FLAG_FILTERING_PARAM | AV_OPT_FLAG_VIDEO_PARAM |
                          (option.is_fixed ? 0 : AV_OPT_FLAG_RUNTIME_PARAM),
                 .unit = option.choices[0].name ? option.name : nullptr};
    if (row.type == AV_OPT_TYPE_STRING)
        row.default_val.str = option.initial_text;
    else if (row.type == AV_OPT_TYPE_DOUBLE)
        row.default_val.dbl = option.initial;
    else
        row.default_val.i64 = static_cast<int64_t>(option.initial);
    return row;
}

constexpr size_t av_option_rows(std::span<const Option> options) {
    size_t rows = options.size() + 1;
    for (const Option& option : options)
        for (const Choice* choice = option.choices; choice->name; choice++)
            rows++;
    return rows;
}

template <const auto& options>
constexpr auto av_options = [] {
    static_assert(std::size(options) <= OptionValues::capacity);
    std::array<AVOption, av_option_rows(options)> rows{};
    size_t next = 0;
    for (size_t i = 0; i < std::size(options); i++) {
        const AVOption row = rows[next++] = av_option(options[i], i);
        for (const Choice* choice = options[i].choices; choice->name; choice++)
            rows[next++] = {.name = choice->name,
                            .help = choice->help,
                            .type = AV_OPT_TYPE_CONST,
                            .default_val = {.i64 = static_cast<int64_t>(choice->value)},
                            .flags = row.flags,
                            .unit = row.unit};
    }
    return rows;
}();

} // namespace cf
