// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "emulated_device.h"

namespace cf::emulated {

struct Launch {
    const Kernel* kernel;
    Dim3 grid;
    Dim3 block;
    size_t dynamic_shared_size;
    const void* args;
};

// Runs every thread of a launch, or throws a Fault. The caller holds the driver's lock.
void run_grid(const Launch& launch);

} // namespace cf::emulated
