// SPDX-License-Identifier: LGPL-2.1-or-later
// The conversions of run.h, for any GPU.
#include "cuda/common/entry.h"
#include "cuda/grayscale/run.h"

namespace cf::grayscale {

CF_LUMA_KERNELS(grayscale_any, block_threads) {
    convert_any<L>(args);
}

// The plain conversion from gray or YUV to either, with no alpha.
CF_KERNEL(grayscale_copy_luma, block_threads) {
    const int x = (block_x() * block_columns + thread_x()) * plain_pixels;
    const int top = (block_y() * block_rows + thread_y()) * copied_rows,
              last = args.input.height - 1;
    if (x >= args.input.width)
        return;
    Words<plain_pixels / 4> runs[copied_rows];
    CF_UNROLL
    for (int i = 0; i < copied_rows; i++)
        runs[i] = load<Words<plain_pixels / 4>>(args.input.row<uint8_t>(0, min(top + i, last)) + x);
    CF_UNROLL
    for (int i = 0; i < copied_rows; i++) {
        if (top + i > last)
            return;
        write_neutral_chroma<plain_pixels, uint8_t>(args.output, x, top + i);
        store(args.output.row<uint8_t>(0, top + i) + x, runs[i]);
    }
}

CF_KERNEL(grayscale_plain, block_threads) {
    convert_plain(args);
}

} // namespace cf::grayscale
