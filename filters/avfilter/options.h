// Rows of an AVOption table. An options struct starts with `const AVClass* av_class`.
#pragma once

#include <cstddef>

#include "filters/avfilter/ffmpeg.h"

namespace cf {

constexpr int fixed_option = AV_OPT_FLAG_FILTERING_PARAM | AV_OPT_FLAG_VIDEO_PARAM;
constexpr int runtime_option = fixed_option | AV_OPT_FLAG_RUNTIME_PARAM;

// The default of a double option that may be left out. It is whole, so named_value can name it.
constexpr double not_given = -0x1p63;

// `unit` ties an option to its named values.
constexpr AVOption int_option(const char* name, const char* help, int offset, int initial, int low,
                              int high, int flags, const char* unit = nullptr) {
    return {name,
            help,
            offset,
            AV_OPT_TYPE_INT,
            {.i64 = initial},
            static_cast<double>(low),
            static_cast<double>(high),
            flags,
            unit};
}

constexpr AVOption double_option(const char* name, const char* help, int offset, double initial,
                                 double low, double high, int flags, const char* unit = nullptr) {
    return {name, help, offset, AV_OPT_TYPE_DOUBLE, {.dbl = initial}, low, high, flags, unit};
}

constexpr AVOption bool_option(const char* name, const char* help, int offset, bool initial,
                               int flags) {
    return {name, help, offset, AV_OPT_TYPE_BOOL, {.i64 = initial}, 0, 1, flags, nullptr};
}

constexpr AVOption string_option(const char* name, const char* help, int offset,
                                 const char* initial, int flags) {
    return {name, help, offset, AV_OPT_TYPE_STRING, {.str = initial}, 0, 0, flags, nullptr};
}

template <class Value>
constexpr AVOption named_value(const char* name, const char* help, Value value, int flags,
                               const char* unit) {
    return {name, help,  0,   AV_OPT_TYPE_CONST, {.i64 = static_cast<int64_t>(value)}, 0,
            0,    flags, unit};
}

} // namespace cf
