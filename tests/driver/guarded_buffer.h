// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstddef>
#include <span>

namespace cf::emulated {

// Memory between two inaccessible pages. It ends as near the second as its alignment allows,
// and the gaps that remain hold a canary.
class GuardedBuffer {
public:
    // The default is enough for an index that is a little negative, and cheap to check.
    GuardedBuffer(size_t size, size_t alignment, size_t leading_canary_size = 256);
    ~GuardedBuffer();
    GuardedBuffer(const GuardedBuffer&) = delete;
    GuardedBuffer& operator=(const GuardedBuffer&) = delete;

    [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
    [[nodiscard]] bool canaries_intact() const;

private:
    std::span<std::byte> mapping_, before_, bytes_, after_;
};

} // namespace cf::emulated
