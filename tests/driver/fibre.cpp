// SPDX-License-Identifier: LGPL-2.1-or-later
#include "fibre.h"

#include <sanitizer/common_interface_defs.h>

#include "emulated_device.h"

namespace cf::emulated {
namespace {

namespace context = boost::context::detail;

constexpr size_t stack_size = size_t{256} << 10;

// Stacks that all began at the same offset in a page would fight over a few cache sets.
size_t stagger(size_t index) {
    return index % 61 * 64;
}

#ifdef CF_ADDRESS_SANITIZER
constexpr auto start_switch = __sanitizer_start_switch_fiber;
constexpr auto finish_switch = __sanitizer_finish_switch_fiber;
#else
void start_switch(void** /*saved*/, const void* /*stack*/, size_t /*size*/) {}
void finish_switch(void* /*saved*/, const void** /*old_stack*/, size_t* /*old_size*/) {}
#endif

} // namespace

Fibre::Fibre(void (*body)(Fibre&), size_t index)
    : body_(body), stack_(stack_size, 64),
      inside_(context::make_fcontext(stack_.bytes().data() + stack_size - stagger(index),
                                     stack_size - stagger(index), enter)) {}

void Fibre::enter(context::transfer_t from) {
    auto& self = *static_cast<Fibre*>(from.data);
    self.outside_ = from.fctx;
    finish_switch(nullptr, &self.outside_stack_, &self.outside_stack_size_);
    self.body_(self);
}

void Fibre::resume() {
    void* saved = nullptr;
    start_switch(&saved, stack_.bytes().data(), stack_size);
    inside_ = context::jump_fcontext(inside_, this).fctx;
    finish_switch(saved, nullptr, nullptr);
}

void Fibre::suspend() {
    void* saved = nullptr;
    start_switch(&saved, outside_stack_, outside_stack_size_);
    outside_ = context::jump_fcontext(outside_, nullptr).fctx;
    finish_switch(saved, &outside_stack_, &outside_stack_size_);
}

} // namespace cf::emulated
