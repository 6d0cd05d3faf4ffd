// SPDX-License-Identifier: LGPL-2.1-or-later
// Where a filter of the library runs: on the host, or on a GPU.
#pragma once

#include <memory>
#include <string_view>

#include "bindings/c/runner.h"

namespace cf::api {

class Device {
public:
    virtual ~Device() = default;

    virtual bool is_host() const = 0;
    virtual Processor& processor() = 0;
    // Null if the algorithm cannot run here.
    virtual std::unique_ptr<Runner> runner_for(std::string_view name) = 0;

    // Whether an algorithm can work on the caller's own memory, and touch nothing beside it.
    virtual bool suits(const Image& image) const = 0;
    virtual int copy_strided(Size size, const CopyStrided& pass) = 0;

    // All work lies between these two.
    virtual int enter(void* /*stream*/) { return 0; }
    virtual int leave() { return 0; }
    // Waits for that work.
    virtual void finish() {}

    virtual int order_after(void* /*stream*/) { return 0; }
    virtual int lend(size_t bytes, void*& memory) = 0;
    virtual int take_back(void* memory) = 0;
};

std::unique_ptr<Device> open_host(const Log& log);
int open_gpu(int index, const Log& log, std::unique_ptr<Device>& device);

} // namespace cf::api
