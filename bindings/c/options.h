// SPDX-License-Identifier: LGPL-2.1-or-later
// From the text of an option's value to the Params.
#pragma once

#include <span>

#include "filters/core/options.h"

namespace cf::api {

// Logs the names that there are, and gives null, if none is `name`.
const Option* find_option(std::span<const Option> options, const char* name, const Log& log);

// Null text gives the default.
int set_option(const Option& option, const char* text, void* params, const Log& log);

} // namespace cf::api
