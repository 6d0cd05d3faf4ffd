// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/gpu/ptx.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace cf {
namespace {

constexpr char entry_start[] = ".visible .entry ";

// Past the brace that closes a kernel's body. Calls and inline assembly open scopes within it.
const char* entry_end(const char* text) {
    ptrdiff_t depth = 0;
    do {
        text = std::strpbrk(text, "{}");
        depth += *text++ == '{' ? 1 : -1;
    } while (depth > 0);
    return text;
}

} // namespace

EntryName::EntryName(const KernelName& name) {
    std::snprintf(text, sizeof text, "%s%s", name.stem, name.variant);
}

Malloced<char> isolate_entry(const char* ptx, const EntryName& name) {
    Malloced<char> module(static_cast<char*>(std::malloc(std::strlen(ptx) + 1)));
    if (!module)
        return module;
    const size_t length = std::strlen(name.text);
    char* next = module.get();
    while (const char* const entry = std::strstr(ptx, entry_start)) {
        const char* const own_name = entry + std::strlen(entry_start);
        const char* const end = entry_end(entry);
        const bool is_wanted =
            std::strncmp(own_name, name.text, length) == 0 && own_name[length] == '(';
        next = std::copy(ptx, is_wanted ? end : entry, next);
        ptx = end;
    }
    std::memcpy(next, ptx, std::strlen(ptx) + 1);
    return module;
}

} // namespace cf
