// SPDX-License-Identifier: LGPL-2.1-or-later
#include "fibre.h"

namespace cf::emulated {
namespace {

namespace context = boost::context::detail;

constexpr size_t stack_size = size_t{256} << 10;

// Stacks that all began at the same offset in a page would fight over a few cache sets.
size_t stagger(size_t index) {
    return index % 41 * 64;
}

} // namespace

// The guard page is enough for a stack, and a canary would touch a page more.
Fibre::Fibre(void (*body)(), size_t index)
    : body_(body), stack_(std::in_place, stack_size, 64, 0), bottom_(stack_->bytes().data()),
      size_(stack_size) {
    const size_t used = stack_size - stagger(index);
    context_ = context::make_fcontext(stack_->bytes().data() + used, used, enter);
}

void Fibre::enter(context::transfer_t from) {
    arrive(from, nullptr);
    static_cast<Fibre*>(from.data)->next_->body_();
}

} // namespace cf::emulated
