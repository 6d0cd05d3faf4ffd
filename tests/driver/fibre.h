// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "guarded_buffer.h"
#include "handover.h"

namespace cf::emulated {

// A stack to hand over to. `body` starts at the first handover, and never returns.
class Fibre {
public:
    Fibre(void (*body)(Arrival), size_t index);

    [[nodiscard]] Place start() const { return start_; }

private:
    GuardedBuffer stack_;
    Place start_;
};

} // namespace cf::emulated
