// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/gpu/overlap.h"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace cf {

Malloced<char> with_wait_for_predecessor(const char* ptx) {
    using std::string_view;
    // The least that know the instruction.
    constexpr string_view least_version = ".version 7.8";
    constexpr string_view target = "\n.target sm_90";
    constexpr string_view wait = "\ngriddepcontrol.wait;";
    // This promises that nothing writes the memory from the kernel's start, which is now too early.
    constexpr string_view read_only = ".global.nc.";

    const string_view text = ptx;
    Malloced<char> result(static_cast<char*>(
        std::malloc(text.size() + least_version.size() + target.size() + wait.size() + 1)));
    if (!result)
        return result;
    char* next = result.get();
    const auto put = [&](string_view part) { next = std::copy(part.begin(), part.end(), next); };
    const auto between = [&](size_t begin, size_t end) {
        return string_view(ptx + begin, end - begin);
    };

    const size_t version = text.find(".version ");
    put(std::max(least_version, between(version, text.find('\n', version))));
    put(target);
    size_t done = text.find('\n', text.find(".target "));
    const size_t body = text.find('{', text.find(".entry ")) + 1;
    put(between(done, body));
    put(wait);
    done = body;
    for (size_t at = 0; (at = text.find(read_only, done)) != string_view::npos;
         done = at + read_only.size()) {
        put(between(done, at));
        put(".global.");
    }
    put(between(done, text.size() + 1));
    return result;
}

} // namespace cf
