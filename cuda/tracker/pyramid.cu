// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cuda/common/entry.h"
#include "filters/tracker/math/search.h"

namespace cf::tracker {

CF_PASS_KERNEL(tracker_shrink)
CF_PASS_KERNEL(tracker_halve)
CF_PASS_KERNEL(tracker_keep_detail)
CF_PASS_KERNEL(tracker_median)

} // namespace cf::tracker
