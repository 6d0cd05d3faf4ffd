// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cuda/common/block_team.h"
#include "filters/denoise/math/kernels.h"

namespace cf::denoise {

CF_PASS_KERNEL(denoise_take_probes)
CF_TEAM_KERNEL(denoise_compare)
CF_TEAM_KERNEL(denoise_measure_noise)
CF_PASS_KERNEL(denoise_decide)

} // namespace cf::denoise
