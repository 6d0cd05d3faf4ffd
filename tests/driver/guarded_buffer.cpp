// SPDX-License-Identifier: LGPL-2.1-or-later
#include "guarded_buffer.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "error.h"
#include "poison.h"

namespace cf::emulated {
namespace {

constexpr std::byte canary{0xA7};

size_t round_up(size_t size, size_t step) {
    return (size + step - 1) / step * step;
}

__attribute__((no_sanitize("address"))) bool holds_canary(const std::byte* gap, size_t size) {
    std::byte difference{};
    for (size_t i = 0; i < size; ++i) {
        difference |= gap[i] ^ canary;
    }
    return difference == std::byte{};
}

} // namespace

GuardedBuffer::GuardedBuffer(size_t size, size_t alignment, size_t leading_canary_size) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const size_t padded = round_up(size, alignment);
    const size_t accessible = round_up(padded + leading_canary_size, page);
    void* start =
        mmap(nullptr, accessible + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) { // NOLINT(performance-no-int-to-ptr)
        throw Refusal{Status::out_of_memory, "the host has no address space left"};
    }
    mapping_ = {static_cast<std::byte*>(start), accessible + 2 * page};
    const auto inside = mapping_.subspan(page, accessible);
    if (mprotect(inside.data(), inside.size(), PROT_READ | PROT_WRITE) != 0) {
        munmap(mapping_.data(), mapping_.size());
        throw Refusal{Status::out_of_memory, "the host has no memory left"};
    }
    before_ = inside.first(accessible - padded).last(leading_canary_size);
    bytes_ = inside.last(padded).first(size);
    after_ = inside.last(padded - size);
    for (const auto gap : {before_, after_}) {
        std::fill(gap.begin(), gap.end(), canary);
        ASAN_POISON_MEMORY_REGION(gap.data(), gap.size());
    }
}

GuardedBuffer::~GuardedBuffer() {
    ASAN_UNPOISON_MEMORY_REGION(mapping_.data(), mapping_.size());
    munmap(mapping_.data(), mapping_.size());
}

bool GuardedBuffer::canaries_intact() const {
    return holds_canary(before_.data(), before_.size()) &&
           holds_canary(after_.data(), after_.size());
}

} // namespace cf::emulated
