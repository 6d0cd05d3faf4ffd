// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <boost/context/detail/fcontext.hpp>

#include "guarded_buffer.h"

namespace cf::emulated {

// A stack that is switched to and from by hand. This is Boost's bare context switch, because
// boost::context::fiber unwinds a stack to drop it and hides the switch from AddressSanitizer.
class Fibre {
public:
    // `body` starts at the first resume() and never returns.
    Fibre(void (*body)(Fibre&), size_t index);

    void resume();  // from outside
    void suspend(); // from inside

private:
    static void enter(boost::context::detail::transfer_t from);

    void (*body_)(Fibre&);
    GuardedBuffer stack_;
    boost::context::detail::fcontext_t inside_, outside_ = nullptr;
    const void* outside_stack_ = nullptr;
    size_t outside_stack_size_ = 0;
};

} // namespace cf::emulated
