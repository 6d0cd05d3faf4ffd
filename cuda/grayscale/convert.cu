// SPDX-License-Identifier: LGPL-2.1-or-later
// The conversions of run.h, for any GPU.
#include "cuda/common/entry.h"
#include "cuda/grayscale/run.h"

namespace cf::grayscale {

CF_LUMA_KERNELS(grayscale_any, block_threads) {
    convert_any<L>(args);
}

CF_KERNEL(grayscale_plain, block_threads) {
    convert_plain(args);
}

} // namespace cf::grayscale
