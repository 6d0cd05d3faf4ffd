// SPDX-License-Identifier: LGPL-2.1-or-later
// Entry points: the driver and its devices.
#include <cstdio>

#include "api.h"
#include "driver.h"

namespace cf::emulated {
namespace {

int attribute_value(Attribute attribute, const Settings& settings) {
    switch (attribute) {
    case Attribute::texture_alignment:
        return 512;
    case Attribute::texture_pitch_alignment:
        return 32;
    case Attribute::multiprocessor_count:
        return 4;
    case Attribute::integrated:
        return 0;
    case Attribute::l2_cache_size:
        return 1 << 10; // tiny, so that the benchmark rotates through few frames
    case Attribute::compute_capability_major:
        return settings.compute_capability / 10;
    case Attribute::compute_capability_minor:
        return settings.compute_capability % 10;
    }
    throw Fault{Status::not_supported,
                "attribute " + std::to_string(static_cast<int>(attribute)) + " is not emulated"};
}

} // namespace

Status cuInit(unsigned /*flags*/) {
    return Driver::call(__func__, [](Driver& driver) {
        if (driver.settings.device_count == 0) {
            throw Refusal{Status::no_device, "there are no devices"};
        }
        driver.initialized = true;
    });
}

Status cuDriverGetVersion(int* version) {
    return Driver::call(__func__, [&](Driver& driver) { *version = driver.settings.cuda_version; });
}

Status cuDeviceGetCount(int* count) {
    return Driver::call(__func__, [&](Driver& driver) { *count = driver.settings.device_count; });
}

Status cuDeviceGet(int* device, int ordinal) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.check_device(ordinal);
        *device = ordinal;
    });
}

Status cuDeviceGetAttribute(int* value, Attribute attribute, int device) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.check_device(device);
        *value = attribute_value(attribute, driver.settings);
    });
}

Status cuDeviceGetName(char* name, int size, int device) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.check_device(device);
        (void)std::snprintf(name, static_cast<size_t>(size), "Host-run device %d", device);
    });
}

Status cuDeviceComputeCapability(int* major, int* minor, int device) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.check_device(device);
        *major = attribute_value(Attribute::compute_capability_major, driver.settings);
        *minor = attribute_value(Attribute::compute_capability_minor, driver.settings);
    });
}

} // namespace cf::emulated
