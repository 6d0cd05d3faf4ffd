// SPDX-License-Identifier: LGPL-2.1-or-later
// The CPU's passes, compiled once for all callers.
#include "filters/blockmatch/results.h"

namespace cf::blockmatch {

template class Matcher<Cpu>;
template class Results<Cpu>;

} // namespace cf::blockmatch
