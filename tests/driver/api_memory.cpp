// SPDX-License-Identifier: LGPL-2.1-or-later
// Entry points: device memory and copies.
#include <algorithm>
#include <cstring>

#include "api.h"
#include "driver.h"
#include "poison.h"

namespace cf::emulated {
namespace {

// The least that cuMemAlloc promises, and the pitch step of real GPUs.
constexpr size_t allocation_alignment = 256;
constexpr size_t pitch_alignment = 512;

void* allocate(Driver& driver, size_t size) {
    const int device = driver.healthy_context().device;
    size_t& in_use = driver.bytes_in_use[device];
    if (size == 0) {
        throw Fault{Status::invalid_value, "an allocation of 0 bytes"};
    }
    if (size > driver.settings.memory_size - in_use) {
        throw Refusal{Status::out_of_memory, "no room for " + std::to_string(size) + " bytes"};
    }
    std::unique_ptr<Allocation> allocation(new Allocation{device, {size, allocation_alignment}});
    const auto bytes = allocation->buffer.bytes();
    if (!driver.settings.dry_run) {
        poison(bytes);
    }
    driver.allocations.emplace(bytes.data(), std::move(allocation));
    in_use += size;
    driver.peak_bytes = std::max(driver.peak_bytes, in_use);
    return bytes.data();
}

const Allocation* allocation_at(const Driver& driver, const std::byte* address) {
    const auto next = driver.allocations.upper_bound(address);
    if (next == driver.allocations.begin()) {
        return nullptr;
    }
    const auto& [start, allocation] = *std::prev(next);
    return address < start + allocation->buffer.bytes().size() ? allocation.get() : nullptr;
}

MemoryType type_of(const Driver& driver, const void* address) {
    return allocation_at(driver, static_cast<const std::byte*>(address)) != nullptr
               ? MemoryType::device
               : MemoryType::host;
}

void check_range(Driver& driver, MemoryType type, const void* address, size_t size) {
    if (type != type_of(driver, address)) {
        throw Fault{Status::invalid_value, type == MemoryType::host
                                               ? "device memory is given as host memory"
                                               : "the address is not in device memory"};
    }
    const auto* start = static_cast<const std::byte*>(address);
    if (const Allocation* allocation = allocation_at(driver, start)) {
        const auto bytes = allocation->buffer.bytes();
        if (size > bytes.size() - static_cast<size_t>(start - bytes.data())) {
            throw Fault{Status::invalid_value, "the range runs past the end of its buffer"};
        }
        if (allocation->device != driver.current_context().device) {
            throw Fault{Status::invalid_value, "the memory belongs to another device"};
        }
    }
}

std::byte* checked_start(Driver& driver, const Copy2D& copy, const Copy2D::Side& side) {
    if (side.pitch < side.x_bytes + copy.width_bytes) {
        throw Fault{Status::invalid_value, "a pitch is less than the width"};
    }
    auto* start = static_cast<std::byte*>(side.type == MemoryType::host ? side.host : side.device) +
                  side.y * side.pitch + side.x_bytes;
    check_range(driver, side.type, start, (copy.height - 1) * side.pitch + copy.width_bytes);
    return start;
}

void copy_rows(Driver& driver, const Copy2D& copy, const Stream* stream) {
    driver.check_stream(stream);
    if (copy.height == 0 || copy.width_bytes == 0) {
        return;
    }
    const std::byte* source = checked_start(driver, copy, copy.source);
    std::byte* destination = checked_start(driver, copy, copy.destination);
    for (size_t y = 0; y < copy.height && !driver.settings.dry_run; ++y) {
        std::memcpy(destination + y * copy.destination.pitch, source + y * copy.source.pitch,
                    copy.width_bytes);
    }
}

enum class Direction { inferred, to_device, to_host, within_device };

struct Copy {
    Direction direction;
    void* destination;
    const void* source;
    size_t size;
};

void copy_bytes(Driver& driver, const Copy& copy, const Stream* stream) {
    driver.check_stream(stream);
    const auto side_type = [&](const void* address, Direction host_when) {
        if (copy.direction == Direction::inferred) {
            return type_of(driver, address);
        }
        return copy.direction == host_when ? MemoryType::host : MemoryType::device;
    };
    check_range(driver, side_type(copy.source, Direction::to_device), copy.source, copy.size);
    check_range(driver, side_type(copy.destination, Direction::to_host), copy.destination,
                copy.size);
    std::memcpy(copy.destination, copy.source, copy.size);
}

Status copy_async(const char* function, const Copy& copy, const Stream* stream) {
    return Driver::call(function, [&](Driver& driver) { copy_bytes(driver, copy, stream); });
}

Status copy_and_wait(const char* function, const Copy& copy) {
    return Driver::call(function, [&](Driver& driver) {
        copy_bytes(driver, copy, nullptr);
        driver.note_wait();
    });
}

} // namespace

Status cuMemAlloc_v2(void** address, size_t size) {
    return Driver::call(__func__, [&](Driver& driver) { *address = allocate(driver, size); });
}

Status cuMemAllocPitch_v2(void** address, size_t* pitch, size_t width_bytes, size_t height,
                          unsigned /*element_size*/) {
    return Driver::call(__func__, [&](Driver& driver) {
        *pitch = (width_bytes + pitch_alignment - 1) / pitch_alignment * pitch_alignment;
        *address = allocate(driver, *pitch * height);
    });
}

Status cuMemFree_v2(void* address) {
    return Driver::release(__func__, [&](Driver& driver) {
        driver.note_release();
        const auto freed = driver.allocations.extract(static_cast<std::byte*>(address));
        if (freed.empty()) {
            throw Fault{Status::invalid_value, "the buffer was never allocated, or is freed"};
        }
        const Allocation& allocation = *freed.mapped();
        driver.bytes_in_use[allocation.device] -= allocation.buffer.bytes().size();
        if (allocation.device != driver.current_context().device) {
            throw Fault{Status::invalid_value, "the memory belongs to another device"};
        }
    });
}

Status cuMemGetInfo_v2(size_t* free, size_t* total) {
    return Driver::call(__func__, [&](Driver& driver) {
        *total = driver.settings.memory_size;
        *free = *total - driver.bytes_in_use[driver.healthy_context().device];
    });
}

Status cuMemsetD8Async(void* address, unsigned char value, size_t size, Stream* stream) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.check_stream(stream);
        check_range(driver, MemoryType::device, address, size);
        std::memset(address, value, size);
    });
}

Status cuMemcpy2D_v2(const Copy2D* copy) {
    return Driver::call(__func__, [&](Driver& driver) {
        copy_rows(driver, *copy, nullptr);
        driver.note_wait();
    });
}

Status cuMemcpy2DAsync_v2(const Copy2D* copy, Stream* stream) {
    return Driver::call(__func__, [&](Driver& driver) { copy_rows(driver, *copy, stream); });
}

Status cuMemcpy(void* destination, const void* source, size_t size) {
    return copy_and_wait(__func__, {Direction::inferred, destination, source, size});
}

Status cuMemcpyAsync(void* destination, const void* source, size_t size, Stream* stream) {
    return copy_async(__func__, {Direction::inferred, destination, source, size}, stream);
}

Status cuMemcpyHtoD_v2(void* destination, const void* source, size_t size) {
    return copy_and_wait(__func__, {Direction::to_device, destination, source, size});
}

Status cuMemcpyHtoDAsync_v2(void* destination, const void* source, size_t size, Stream* stream) {
    return copy_async(__func__, {Direction::to_device, destination, source, size}, stream);
}

Status cuMemcpyDtoH_v2(void* destination, const void* source, size_t size) {
    return copy_and_wait(__func__, {Direction::to_host, destination, source, size});
}

Status cuMemcpyDtoHAsync_v2(void* destination, const void* source, size_t size, Stream* stream) {
    return copy_async(__func__, {Direction::to_host, destination, source, size}, stream);
}

Status cuMemcpyDtoD_v2(void* destination, const void* source, size_t size) {
    return copy_and_wait(__func__, {Direction::within_device, destination, source, size});
}

Status cuMemcpyDtoDAsync_v2(void* destination, const void* source, size_t size, Stream* stream) {
    return copy_async(__func__, {Direction::within_device, destination, source, size}, stream);
}

} // namespace cf::emulated
