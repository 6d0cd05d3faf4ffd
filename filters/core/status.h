// SPDX-License-Identifier: LGPL-2.1-or-later
// How host code fails: it says why in a Log, and returns a negative status.
#pragma once

#include <stdarg.h>

#define CF_TRY(...)                                                                                \
    do {                                                                                           \
        if (const int cf_status = (__VA_ARGS__); cf_status < 0)                                    \
            return cf_status;                                                                      \
    } while (0)

namespace cf {

// They are FFmpeg's codes too, so a filter passes them on as they are.
constexpr int refused = -22;
constexpr int out_of_memory = -12;
constexpr int driver_failed = -0x20545845;

enum class Severity { error, warning };

// Where the caller wants messages. Each ends with a new line.
struct Log {
    void* reader;
    void (*write)(void* reader, Severity severity, const char* format, va_list arguments);

    [[gnu::format(printf, 3, 4)]] void say(Severity severity, const char* format, ...) const {
        va_list arguments;
        va_start(arguments, format);
        write(reader, severity, format, arguments);
        va_end(arguments);
    }

    [[gnu::format(printf, 2, 3)]] int refuse(const char* format, ...) const {
        va_list arguments;
        va_start(arguments, format);
        write(reader, Severity::error, format, arguments);
        va_end(arguments);
        return refused;
    }
};

} // namespace cf
