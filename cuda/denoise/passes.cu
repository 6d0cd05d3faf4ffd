// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cuda/common/entry.h"
#include "filters/denoise/math/kernels.h"

namespace cf::denoise {

CF_PASS_KERNEL(denoise_unpack)
CF_PASS_KERNEL(denoise_warp)
CF_PASS_KERNEL(denoise_compare_sizes)
CF_PASS_KERNEL(denoise_pack)

} // namespace cf::denoise
