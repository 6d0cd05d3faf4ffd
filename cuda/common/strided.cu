// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cuda/common/entry.h"
#include "filters/core/strided.h"

namespace cf {

CF_PASS_KERNEL(copy_strided)

} // namespace cf
