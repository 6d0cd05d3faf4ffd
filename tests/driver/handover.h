// SPDX-License-Identifier: LGPL-2.1-or-later
// A switch of stacks. This is Boost's bare one, because boost::context::fiber unwinds a stack to
// drop it. AddressSanitizer is not told, which would cost more than the switch: it still guards the
// arrays on these stacks, but cannot name them.
#pragma once

#include <boost/context/detail/fcontext.hpp>

namespace cf::emulated {

// Where a stack goes on.
using Place = boost::context::detail::fcontext_t;
using Arrival = boost::context::detail::transfer_t;

struct Handover {
    Place to;
    Place* from; // gets the place that is left
};

__attribute__((always_inline)) inline void note(Arrival arrival) {
    *static_cast<Place*>(arrival.data) = arrival.fctx;
}

// Inline, since the processor mispredicts every return that follows a switch.
__attribute__((always_inline)) inline void hand_over(Handover handover) {
    note(boost::context::detail::jump_fcontext(handover.to, static_cast<void*>(handover.from)));
}

} // namespace cf::emulated
