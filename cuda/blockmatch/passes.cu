// SPDX-License-Identifier: LGPL-2.1-or-later
// All of blockmatch but the search: a kernel for each pass, with a thread for each call, and the
// summed-area tables.
#include "cuda/blockmatch/tables.h"
#include "cuda/common/entry.h"
#include "filters/blockmatch/math/kernels.h"

namespace cf::blockmatch {

CF_PASS_KERNEL(blockmatch_measure_range)
CF_PASS_KERNEL(blockmatch_fold_ranges)
CF_PASS_KERNEL(blockmatch_read_samples)
CF_PASS_KERNEL(blockmatch_halve)
CF_PASS_KERNEL(blockmatch_start_field)
CF_PASS_KERNEL(blockmatch_centre_cells)
CF_PASS_KERNEL(blockmatch_drop_fill_values)
CF_PASS_KERNEL(blockmatch_verify)
CF_PASS_KERNEL(blockmatch_find_outliers)
CF_PASS_KERNEL(blockmatch_drop_outliers)
CF_PASS_KERNEL(blockmatch_place_nodes)
CF_PASS_KERNEL(blockmatch_deform)
CF_PASS_KERNEL(blockmatch_refine)
CF_PASS_KERNEL(blockmatch_keep_backward)
CF_PASS_KERNEL(blockmatch_check_round_trip)
CF_PASS_KERNEL(blockmatch_flood_donors)
CF_PASS_KERNEL(blockmatch_fill)
CF_PASS_KERNEL(blockmatch_median)
CF_PASS_KERNEL(blockmatch_finish_numbers)
CF_PASS_KERNEL(blockmatch_paint_field)
CF_PASS_KERNEL(blockmatch_pick_vectors)
CF_PASS_KERNEL(blockmatch_measure_totals)
CF_PASS_KERNEL(blockmatch_fold_totals)

CF_KERNEL(blockmatch_sum_rows, warp_size* rows_per_block) {
    sum_rows<Moments>(args);
}
CF_KERNEL(blockmatch_sum_columns, warp_size* column_segments) {
    sum_columns<Moments>(args);
}
CF_KERNEL(blockmatch_sum_low_rows, warp_size* rows_per_block) {
    sum_rows<LowMoments>(args);
}
CF_KERNEL(blockmatch_sum_low_columns, warp_size* column_segments) {
    sum_columns<LowMoments>(args);
}

} // namespace cf::blockmatch
