// SPDX-License-Identifier: LGPL-2.1-or-later
// Entry points that FFmpeg's loader insists on, and that none of our filters calls.
#include "driver.h"

// Callers clean up their own arguments, so one signature serves all.
#define CF_UNSUPPORTED(function)                                                                   \
    CF_DRIVER_API function() {                                                                     \
        return refuse(#function);                                                                  \
    }

namespace cf::emulated {
namespace {

Status refuse(const char* function) {
    return Driver::call(function, [](Driver&) {
        throw Refusal{Status::not_supported, "this call needs a real GPU"};
    });
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): CUDA's names
CF_UNSUPPORTED(cuArray3DCreate_v2)
CF_UNSUPPORTED(cuArrayCreate_v2)
CF_UNSUPPORTED(cuArrayDestroy)
CF_UNSUPPORTED(cuCtxSetLimit)
CF_UNSUPPORTED(cuDevicePrimaryCtxReset)
CF_UNSUPPORTED(cuGLGetDevices_v2)
CF_UNSUPPORTED(cuGraphicsGLRegisterImage)
CF_UNSUPPORTED(cuGraphicsMapResources)
CF_UNSUPPORTED(cuGraphicsResourceGetMappedPointer_v2)
CF_UNSUPPORTED(cuGraphicsSubResourceGetMappedArray)
CF_UNSUPPORTED(cuGraphicsUnmapResources)
CF_UNSUPPORTED(cuGraphicsUnregisterResource)
CF_UNSUPPORTED(cuMemAllocManaged)
CF_UNSUPPORTED(cuModuleGetGlobal)
CF_UNSUPPORTED(cuStreamAddCallback)

// A dry run takes FFmpeg's own filters, which read through textures.
CF_DRIVER_API cuTexObjectCreate(uint64_t* texture) {
    return Driver::call(__func__, [&](Driver& driver) {
        if (!driver.settings.dry_run) {
            throw Refusal{Status::not_supported, "this call needs a real GPU"};
        }
        *texture = 1;
    });
}

CF_DRIVER_API cuTexObjectDestroy() {
    return Driver::release(__func__, [](Driver&) {});
}
// NOLINTEND(readability-identifier-naming)

} // namespace cf::emulated
