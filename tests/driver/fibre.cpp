// SPDX-License-Identifier: LGPL-2.1-or-later
#include "fibre.h"

namespace cf::emulated {
namespace {

constexpr size_t stack_size = size_t{256} << 10;

// Stacks that all began at the same offset in a page would fight over a few cache sets.
size_t stagger(size_t index) {
    return index % 41 * 64;
}

} // namespace

// The guard page is enough for a stack, and a canary would touch a page more.
Fibre::Fibre(void (*body)(Arrival), size_t index) : stack_(stack_size, 64, 0) {
    const size_t used = stack_size - stagger(index);
    start_ = boost::context::detail::make_fcontext(stack_.bytes().data() + used, used, body);
}

} // namespace cf::emulated
