// SPDX-License-Identifier: LGPL-2.1-or-later
// The entry points that do something, under the names that the real driver exports.
#pragma once

#include "abi.h"

// NOLINTBEGIN(readability-identifier-naming): CUDA's names
namespace cf::emulated {

struct Context;
struct Event;
struct Function;
struct Link;
struct Module;
struct Stream;

// api_device.cpp
CF_DRIVER_API cuInit(unsigned flags);
CF_DRIVER_API cuDriverGetVersion(int* version);
CF_DRIVER_API cuDeviceGetCount(int* count);
CF_DRIVER_API cuDeviceGet(int* device, int ordinal);
CF_DRIVER_API cuDeviceGetAttribute(int* value, Attribute attribute, int device);
CF_DRIVER_API cuDeviceGetName(char* name, int size, int device);
CF_DRIVER_API cuDeviceComputeCapability(int* major, int* minor, int device);

// api_context.cpp
CF_DRIVER_API cuCtxCreate_v2(Context** context, unsigned flags, int device);
CF_DRIVER_API cuCtxDestroy_v2(Context* context);
CF_DRIVER_API cuCtxPushCurrent_v2(Context* context);
CF_DRIVER_API cuCtxPopCurrent_v2(Context** context);
CF_DRIVER_API cuCtxGetCurrent(Context** context);
CF_DRIVER_API cuCtxGetDevice(int* device);
CF_DRIVER_API cuDevicePrimaryCtxRetain(Context** context, int device);
CF_DRIVER_API cuDevicePrimaryCtxRelease(int device);
CF_DRIVER_API cuDevicePrimaryCtxSetFlags(int device, unsigned flags);
CF_DRIVER_API cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active);

// api_stream.cpp
CF_DRIVER_API cuStreamCreate(Stream** stream, unsigned flags);
CF_DRIVER_API cuStreamDestroy_v2(Stream* stream);
CF_DRIVER_API cuStreamQuery(Stream* stream);
CF_DRIVER_API cuStreamSynchronize(Stream* stream);
CF_DRIVER_API cuStreamWaitEvent(Stream* stream, Event* event, unsigned flags);
CF_DRIVER_API cuEventCreate(Event** event, unsigned flags);
CF_DRIVER_API cuEventDestroy_v2(Event* event);
CF_DRIVER_API cuEventRecord(Event* event, Stream* stream);
CF_DRIVER_API cuEventQuery(Event* event);
CF_DRIVER_API cuEventSynchronize(Event* event);
CF_DRIVER_API cuEventElapsedTime(float* milliseconds, Event* start, Event* end);

// api_memory.cpp
CF_DRIVER_API cuMemAlloc_v2(void** address, size_t size);
CF_DRIVER_API cuMemAllocPitch_v2(void** address, size_t* pitch, size_t width_bytes, size_t height,
                                 unsigned element_size);
CF_DRIVER_API cuMemFree_v2(void* address);
CF_DRIVER_API cuMemGetInfo_v2(size_t* free, size_t* total);
CF_DRIVER_API cuMemsetD8Async(void* address, unsigned char value, size_t size, Stream* stream);
CF_DRIVER_API cuMemcpy2D_v2(const Copy2D* copy);
CF_DRIVER_API cuMemcpy2DAsync_v2(const Copy2D* copy, Stream* stream);
CF_DRIVER_API cuMemcpy(void* destination, const void* source, size_t size);
CF_DRIVER_API cuMemcpyAsync(void* destination, const void* source, size_t size, Stream* stream);
CF_DRIVER_API cuMemcpyHtoD_v2(void* destination, const void* source, size_t size);
CF_DRIVER_API cuMemcpyHtoDAsync_v2(void* destination, const void* source, size_t size,
                                   Stream* stream);
CF_DRIVER_API cuMemcpyDtoH_v2(void* destination, const void* source, size_t size);
CF_DRIVER_API cuMemcpyDtoHAsync_v2(void* destination, const void* source, size_t size,
                                   Stream* stream);
CF_DRIVER_API cuMemcpyDtoD_v2(void* destination, const void* source, size_t size);
CF_DRIVER_API cuMemcpyDtoDAsync_v2(void* destination, const void* source, size_t size,
                                   Stream* stream);

// api_launch.cpp
CF_DRIVER_API cuLinkCreate(unsigned option_count, void* options, void* values, Link** link);
CF_DRIVER_API cuLinkAddData(Link* link, int type, const char* data, size_t size);
CF_DRIVER_API cuLinkComplete(Link* link, const void** image, size_t* size);
CF_DRIVER_API cuLinkDestroy(Link* link);
CF_DRIVER_API cuModuleLoadData(Module** module, const void* image);
CF_DRIVER_API cuModuleUnload(Module* module);
CF_DRIVER_API cuModuleGetFunction(Function** function, Module* module, const char* name);
CF_DRIVER_API cuLaunchKernel(Function* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                             unsigned block_x, unsigned block_y, unsigned block_z,
                             unsigned shared_size, Stream* stream, void** parameters, void** extra);
CF_DRIVER_API cuLaunchKernelEx(const LaunchConfig* config, Function* function, void** parameters,
                               void** extra);

// api_errors.cpp
CF_DRIVER_API cuGetErrorName(Status status, const char** name);
CF_DRIVER_API cuGetErrorString(Status status, const char** text);

} // namespace cf::emulated
// NOLINTEND(readability-identifier-naming)
