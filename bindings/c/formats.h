// SPDX-License-Identifier: LGPL-2.1-or-later
// The values of an option of the type `format`, under FFmpeg's names. They count from 0.
#pragma once

#include "bindings/c/clearframe.h"

namespace cf::api {

struct NamedFormat {
    const char* name;
    int channels;
    int type;
};

inline constexpr NamedFormat named_formats[] = {
    {"gray", 1, CLEARFRAME_UINT8},      {"gray16", 1, CLEARFRAME_UINT16},
    {"grayf32", 1, CLEARFRAME_FLOAT32}, {"rgb24", 3, CLEARFRAME_UINT8},
    {"rgb48", 3, CLEARFRAME_UINT16},    {"rgbf32", 3, CLEARFRAME_FLOAT32},
    {"rgba", 4, CLEARFRAME_UINT8},      {"rgba64", 4, CLEARFRAME_UINT16},
    {"rgbaf32", 4, CLEARFRAME_FLOAT32},
};

} // namespace cf::api
