// SPDX-License-Identifier: LGPL-2.1-or-later
// How a driver call fails. Each entry point turns these into its return value.
#pragma once

#include <string>

#include "abi.h"

namespace cf::emulated {

// A failure that a correct program can meet, such as running out of memory.
struct Refusal {
    Status status;
    std::string reason;
};

// A bug in the caller or in a kernel. It also fails the process at exit, so it cannot be ignored.
struct Fault {
    Status status;
    std::string reason;
};

} // namespace cf::emulated
