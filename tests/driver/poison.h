// SPDX-License-Identifier: LGPL-2.1-or-later
// Words that spoil any sum, minimum or maximum, as floats or as integers.
#pragma once

#include <cstddef>
#include <span>

namespace cf::emulated {

void poison(std::span<std::byte> bytes);
// The CF_SHARED variables of all kernels.
void poison_static_shared();

} // namespace cf::emulated
