// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ptx.h"

#include <charconv>
#include <cstring>
#include <vector>

#include "error.h"

namespace cf::emulated {
namespace {

using std::string_view;

// In one call. string_view makes two at each dot, which the sanitizer would check.
size_t find(string_view text, string_view marker) {
    const void* const at =
        text.empty() ? nullptr : memmem(text.data(), text.size(), marker.data(), marker.size());
    return at != nullptr ? static_cast<const char*>(at) - text.data() : string_view::npos;
}

// The text after the first `marker`, or nothing.
string_view after(string_view text, string_view marker) {
    const size_t at = find(text, marker);
    return at == string_view::npos ? string_view{} : text.substr(at + marker.size());
}

string_view before(string_view text, string_view marker) {
    return text.substr(0, find(text, marker));
}

int leading_number(string_view text) {
    int number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
}

struct SharedArray {
    string_view name;
    size_t size;
};

// Finds each ".shared .align 4 .b8 name[size];". Scalars are too small to matter.
std::vector<SharedArray> shared_arrays(string_view text) {
    std::vector<SharedArray> arrays;
    while (!(text = after(text, ".shared .align ")).empty()) {
        const string_view declaration = after(before(text, ";"), ".b8 ");
        if (const int size = leading_number(after(declaration, "[")); size > 0) {
            arrays.push_back({before(declaration, "["), static_cast<size_t>(size)});
        }
    }
    return arrays;
}

} // namespace

Ptx parse_ptx(string_view text) {
    Ptx ptx;
    const string_view version = after(text, ".version ");
    ptx.version = leading_number(version) * 10 + leading_number(after(version, "."));
    ptx.target = leading_number(after(text, ".target sm_"));
    if (ptx.version == 0 || ptx.target == 0) {
        throw Fault{Status::invalid_image, "the module is not PTX text"};
    }
    const auto arrays = shared_arrays(text);
    while (!(text = after(text, ".entry ")).empty()) {
        Ptx::Entry& entry = ptx.entries[std::string(before(text, "("))];
        entry.args_size = static_cast<size_t>(leading_number(after(before(text, ")"), "[")));
        const string_view body = before(text, ".entry ");
        entry.may_start_early = after(body, "{").starts_with("\ngriddepcontrol.wait;") &&
                                find(body, ".nc.") == string_view::npos && ptx.target >= 90 &&
                                ptx.version >= 78;
        for (const SharedArray& array : arrays) {
            if (find(body, std::string(array.name) + ";") != string_view::npos) {
                entry.static_shared_size += array.size;
            }
        }
    }
    return ptx;
}

} // namespace cf::emulated
