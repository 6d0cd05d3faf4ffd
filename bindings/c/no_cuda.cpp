// SPDX-License-Identifier: LGPL-2.1-or-later
// In place of cuda.cpp, for a build without the kernels.
#include "bindings/c/device.h"

namespace cf::api {

int open_gpu(int /*index*/, const Log& log, std::unique_ptr<Device>& /*device*/) {
    return log.refuse("This build has no CUDA kernels. Build it with clang, or use the CPU.\n");
}

} // namespace cf::api
