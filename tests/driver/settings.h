// SPDX-License-Identifier: LGPL-2.1-or-later
// What the driver pretends to be, from the environment. docs/testing.md explains each variable.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

#include "abi.h"

namespace cf::emulated {

inline std::string environment_text(const char* name) {
    const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): nothing sets it
    return value != nullptr ? value : "";
}

template <typename T>
T environment_number(const char* name, T fallback) {
    const std::string text = environment_text(name);
    return text.empty() ? fallback : static_cast<T>(std::stoll(text));
}

struct Settings {
    int device_count = environment_number("CF_DRIVER_DEVICES", 2);
    int cuda_version = environment_number("CF_DRIVER_VERSION", 13000);
    int compute_capability = environment_number("CF_DRIVER_COMPUTE", 90);
    size_t memory_size = environment_number("CF_DRIVER_MEMORY", size_t{16} << 30);
    bool dry_run = environment_number("CF_DRIVER_DRY_RUN", false);
    uint64_t fail_call = environment_number("CF_DRIVER_FAIL_CALL", uint64_t{0});
    std::string fail_function = environment_text("CF_DRIVER_FAIL_FUNCTION");
    Status fail_status = environment_number("CF_DRIVER_FAIL_ERROR", Status::unknown);
    std::string report_path = environment_text("CF_DRIVER_REPORT");
};

} // namespace cf::emulated
