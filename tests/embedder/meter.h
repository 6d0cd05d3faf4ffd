// SPDX-License-Identifier: LGPL-2.1-or-later
// The memory that this process has allocated and not freed.
#pragma once

#include "gpu.h"

namespace cf::embedder {

// Wraps two calls of FFmpeg's table. The driver's own figure would count other processes too.
void meter_device_memory(CudaFunctions& cuda);

size_t used_device_bytes();
size_t used_host_bytes();

} // namespace cf::embedder
