// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cuda/common/entry.h"
#include "filters/core/alpha.h"

namespace cf {

CF_PASS_KERNEL(scale_by_alpha)

} // namespace cf
