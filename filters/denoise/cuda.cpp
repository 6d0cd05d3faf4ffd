// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/denoise/denoise.h"

namespace cf::denoise {

int preload(tracker::Tracker<Gpu>& tracker) {
    const KernelName names[] = {kernel::denoise_unpack,        kernel::denoise_warp,
                                kernel::denoise_take_probes,   kernel::denoise_compare,
                                kernel::denoise_measure_noise, kernel::denoise_decide,
                                kernel::denoise_merge_first,   kernel::denoise_merge_second,
                                kernel::denoise_compare_sizes, kernel::denoise_pack};
    return tracker.preload(names);
}

int run_merge(Gpu& gpu, const Merge& merge, StripeScratch& /*scratch*/) {
    // Bands overlap by a row of blocks, so they are as long as still fills the GPU a few times.
    const int quads = merge.sheets[0].strips() * merge.sheets[0].quad_rows();
    MergeBands bands{merge, clamp(quads / (8 * gpu.multiprocessors()), 6, 24)};
    int blocks = 0;
    for (int i = 0; i < max_sheets; i++) {
        bands.first_block[i] = blocks;
        if (const Sheet& sheet = merge.sheets[i]; i < merge.count)
            blocks += sheet.strips() * ceil_div(sheet.quad_rows(), bands.band_quads);
    }
    const int sources = max(1 + merge.earlier + merge.is_second, 2);
    return gpu.launch(merge.is_second ? kernel::denoise_merge_second : kernel::denoise_merge_first,
                      {blocks}, {merge_threads}, bands, sizeof(float) * staged_floats * sources);
}

} // namespace cf::denoise
