// SPDX-License-Identifier: LGPL-2.1-or-later
// Entry points: the names and texts of errors, as the real driver words them.
#include <algorithm>
#include <array>

#include "api.h"

namespace cf::emulated {
namespace {

struct Wording {
    Status status;
    const char* name;
    const char* text;
};

constexpr auto wordings = std::to_array<Wording>({
    {Status::success, "CUDA_SUCCESS", "no error"},
    {Status::invalid_value, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {Status::out_of_memory, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {Status::not_initialized, "CUDA_ERROR_NOT_INITIALIZED", "initialization error"},
    {Status::no_device, "CUDA_ERROR_NO_DEVICE", "no CUDA-capable device is detected"},
    {Status::invalid_device, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
    {Status::invalid_image, "CUDA_ERROR_INVALID_IMAGE", "device kernel image is invalid"},
    {Status::invalid_context, "CUDA_ERROR_INVALID_CONTEXT", "invalid device context"},
    {Status::no_binary_for_gpu, "CUDA_ERROR_NO_BINARY_FOR_GPU",
     "no kernel image is available for execution on the device"},
    {Status::invalid_ptx, "CUDA_ERROR_INVALID_PTX", "a PTX JIT compilation failed"},
    {Status::unsupported_ptx_version, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
     "the provided PTX was compiled with an unsupported toolchain."},
    {Status::invalid_handle, "CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"},
    {Status::not_found, "CUDA_ERROR_NOT_FOUND", "named symbol not found"},
    {Status::illegal_address, "CUDA_ERROR_ILLEGAL_ADDRESS",
     "an illegal memory access was encountered"},
    {Status::misaligned_address, "CUDA_ERROR_MISALIGNED_ADDRESS", "misaligned address"},
    {Status::launch_failed, "CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"},
    {Status::not_supported, "CUDA_ERROR_NOT_SUPPORTED", "operation not supported"},
    {Status::unknown, "CUDA_ERROR_UNKNOWN", "unknown error"},
});

Status look_up(Status status, const char* Wording::*field, const char** result) {
    const auto* found = std::find_if(wordings.begin(), wordings.end(), [&](const Wording& wording) {
        return wording.status == status;
    });
    *result = found != wordings.end() ? found->*field : nullptr;
    return found != wordings.end() ? Status::success : Status::invalid_value;
}

} // namespace

Status cuGetErrorName(Status status, const char** name) {
    return look_up(status, &Wording::name, name);
}

Status cuGetErrorString(Status status, const char** text) {
    return look_up(status, &Wording::text, text);
}

} // namespace cf::emulated
