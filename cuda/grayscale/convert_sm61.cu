// SPDX-License-Identifier: LGPL-2.1-or-later
// The plain conversion again: with dot products, packed RGB takes half the instructions.
#include "cuda/common/entry.h"
#include "cuda/grayscale/run.h"

namespace cf::grayscale {

CF_KERNEL(grayscale_plain_sm61, block_threads) {
    convert_plain(args);
}

} // namespace cf::grayscale
