// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace cf::emulated {

// What the driver needs to know of a PTX module. The code itself is not run.
struct Ptx {
    struct Entry {
        size_t args_size = 0;
        size_t static_shared_size = 0;
        bool may_start_early = false; // it waits first, and takes no memory as read-only
    };

    int version = 0; // 63 for PTX 6.3
    int target = 0;  // 61 for sm_61
    std::map<std::string, Entry, std::less<>> entries;
};

Ptx parse_ptx(std::string_view text);

} // namespace cf::emulated
