// SPDX-License-Identifier: LGPL-2.1-or-later
#include "bindings/c/message.h"

#include <cstdio>

namespace cf::api {

std::string& thread_message() {
    thread_local std::string message;
    return message;
}

Log message_log() {
    return {nullptr,
            [](void* /*reader*/, Severity /*severity*/, const char* format, va_list values) {
                char line[1024];
                std::vsnprintf(line, sizeof line, format, values);
                thread_message() += line;
            }};
}

} // namespace cf::api
