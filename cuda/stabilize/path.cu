// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cuda/common/block_team.h"
#include "filters/stabilize/math/kernels.h"

namespace cf::stabilize {

CF_PASS_KERNEL(stabilize_take_matches)
CF_TEAM_KERNEL(stabilize_fit)
CF_TEAM_KERNEL(stabilize_smooth)
CF_TEAM_KERNEL(stabilize_lock)
CF_PASS_KERNEL(stabilize_renew_key)

} // namespace cf::stabilize
