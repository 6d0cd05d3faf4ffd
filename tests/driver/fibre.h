// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <sanitizer/common_interface_defs.h>

#include <boost/context/detail/fcontext.hpp>
#include <optional>

#include "emulated_device.h"
#include "guarded_buffer.h"

namespace cf::emulated {

// A stack that is switched to and from by hand. This is Boost's bare context switch, because
// boost::context::fiber unwinds a stack to drop it and hides the switch from AddressSanitizer.
class Fibre {
public:
    // Stands for the caller's own stack.
    Fibre() = default;
    // `body` starts at the first switch to it, and never returns.
    Fibre(void (*body)(), size_t index);

    // Inline, since the processor mispredicts every return that follows a switch.
    __attribute__((always_inline)) void switch_to(Fibre& next) {
        void* saved = nullptr;
#ifdef CF_ADDRESS_SANITIZER
        __sanitizer_start_switch_fiber(&saved, next.bottom_, next.size_);
#endif
        next_ = &next;
        arrive(boost::context::detail::jump_fcontext(next.context_, this), saved);
    }

private:
    static void arrive(boost::context::detail::transfer_t from, [[maybe_unused]] void* saved) {
        auto& left = *static_cast<Fibre*>(from.data);
        left.context_ = from.fctx;
#ifdef CF_ADDRESS_SANITIZER
        __sanitizer_finish_switch_fiber(saved, &left.bottom_, &left.size_);
#endif
    }
    static void enter(boost::context::detail::transfer_t from);

    boost::context::detail::fcontext_t context_ = nullptr;
    Fibre* next_ = nullptr;
    void (*body_)() = nullptr;
    std::optional<GuardedBuffer> stack_;
    // For AddressSanitizer.
    [[maybe_unused]] const void* bottom_ = nullptr;
    [[maybe_unused]] size_t size_ = 0;
};

} // namespace cf::emulated
