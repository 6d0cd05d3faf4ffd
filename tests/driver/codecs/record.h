// SPDX-License-Identifier: LGPL-2.1-or-later
// What FFmpeg hands the stand-ins for NVDEC and NVENC, as lines of JSON in $CF_DRIVER_CODEC_LOG.
#pragma once

#include <fstream>
#include <initializer_list>
#include <string>
#include <utility>

#include "../settings.h"

#define CF_EXPORT extern "C" __attribute__((visibility("default")))

namespace cf::emulated {

inline void record(const std::string& event,
                   std::initializer_list<std::pair<const char*, int64_t>> fields) {
    std::string line = R"({"event": ")" + event + '"';
    for (const auto& [name, value] : fields) {
        line += std::string(", \"") + name + "\": " + std::to_string(value);
    }
    std::ofstream(environment_text("CF_DRIVER_CODEC_LOG"), std::ios::app) << line + "}\n";
}

} // namespace cf::emulated
