// SPDX-License-Identifier: LGPL-2.1-or-later
// One launch a frame.
#include "filters/grayscale/grayscale.h"
#include "filters/grayscale/math/kernels.h"

namespace cf::grayscale {

int convert(Gpu& gpu, const Job& job) {
    const auto launch = [&](const Kernel<Job>& kernel, int pixels) {
        return gpu.launch(kernel, tiles_over(job.input, block_columns * pixels, block_rows),
                          {block_columns, block_rows}, job);
    };
    if (!job.is_plain())
        return launch(kernel::grayscale_any[job.input.format], any_pixels);
    return launch(gpu.has_dot_products() ? kernel::grayscale_plain_sm61 : kernel::grayscale_plain,
                  plain_pixels);
}

} // namespace cf::grayscale
