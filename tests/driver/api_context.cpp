// SPDX-License-Identifier: LGPL-2.1-or-later
// Entry points: contexts. Destroying one frees nothing in it, so that leaks show.
#include "api.h"
#include "driver.h"

namespace cf::emulated {

Status cuCtxCreate_v2(Context** context, unsigned /*flags*/, int device) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.check_device(device);
        *context = driver.contexts.add({device});
        driver.context_stack().push_back(*context);
    });
}

Status cuCtxDestroy_v2(Context* context) {
    return Driver::release(__func__, [&](Driver& driver) {
        if (auto& stack = driver.context_stack(); !stack.empty() && stack.back() == context) {
            stack.pop_back();
        }
        driver.contexts.remove(context);
    });
}

Status cuCtxPushCurrent_v2(Context* context) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.context_stack().push_back(&driver.contexts.at(context));
    });
}

Status cuCtxPopCurrent_v2(Context** context) {
    return Driver::release(__func__, [&](Driver& driver) {
        Context& current = driver.current_context();
        if (context != nullptr) {
            *context = &current;
        }
        driver.pop_context();
    });
}

Status cuCtxGetCurrent(Context** context) {
    return Driver::call(__func__, [&](Driver& driver) {
        *context = driver.context_stack().empty() ? nullptr : &driver.current_context();
    });
}

Status cuCtxGetDevice(int* device) {
    return Driver::call(__func__,
                        [&](Driver& driver) { *device = driver.current_context().device; });
}

Status cuDevicePrimaryCtxRetain(Context** context, int device) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.check_device(device);
        Context*& primary = driver.primary_contexts[device];
        if (primary == nullptr) {
            primary = driver.contexts.add({device});
        } else {
            ++primary->references;
        }
        *context = primary;
    });
}

Status cuDevicePrimaryCtxRelease(int device) {
    return Driver::release(__func__, [&](Driver& driver) {
        Context*& primary = driver.primary_contexts[device];
        if (--driver.contexts.at(primary).references == 0) {
            driver.contexts.remove(primary);
            primary = nullptr;
        }
    });
}

Status cuDevicePrimaryCtxSetFlags(int device, unsigned flags) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.check_device(device);
        driver.primary_flags[device] = flags;
    });
}

Status cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.check_device(device);
        *flags = driver.primary_flags[device];
        *active = driver.primary_contexts[device] != nullptr ? 1 : 0;
    });
}

} // namespace cf::emulated
