// SPDX-License-Identifier: LGPL-2.1-or-later
// The text behind clearframe_message: one for each thread.
#pragma once

#include <string>

#include "filters/core/status.h"

namespace cf::api {

std::string& thread_message();

// Adds to the message of whichever thread writes to it.
Log message_log();

} // namespace cf::api
