// SPDX-License-Identifier: LGPL-2.1-or-later
// The kernels of cuda/blockmatch/.
#pragma once

#include "filters/blockmatch/math/clean.h"
#include "filters/blockmatch/math/refine.h"
#include "filters/blockmatch/math/results.h"
#include "filters/blockmatch/math/tile.h"
#include "filters/core/kernel.h"

namespace cf::blockmatch {

CF_DECLARE_PASS(blockmatch_passes, blockmatch_measure_range, MeasureRange);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_fold_ranges, Fold<Range>);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_read_samples, ReadSamples);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_halve, Halve);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_start_field, StartField);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_centre_cells, CentreCells);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_drop_fill_values, DropFillValues);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_verify, Verify);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_find_outliers, FindOutliers);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_drop_outliers, DropOutliers);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_place_nodes, PlaceNodes);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_deform, Deform);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_refine, Refine);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_keep_backward, KeepBackward);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_check_round_trip, CheckRoundTrip);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_flood_donors, FloodDonors);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_fill, Fill);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_median, Median);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_finish_numbers, FinishNumbers);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_paint_field, PaintField);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_pick_vectors, PickVectors);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_measure_totals, MeasureTotals);
CF_DECLARE_PASS(blockmatch_passes, blockmatch_fold_totals, Fold<Totals>);
CF_DECLARE_KERNEL(blockmatch_passes, blockmatch_sum_rows, Kernel<IntegrateArgs>);
CF_DECLARE_KERNEL(blockmatch_passes, blockmatch_sum_columns, Kernel<IntegrateArgs>);
CF_DECLARE_KERNEL(blockmatch_passes, blockmatch_sum_low_rows, Kernel<IntegrateArgs>);
CF_DECLARE_KERNEL(blockmatch_passes, blockmatch_sum_low_columns, Kernel<IntegrateArgs>);

CF_DECLARE_KERNEL(blockmatch_search, blockmatch_search_wide, Kernel<TileArgs>);
CF_DECLARE_KERNEL(blockmatch_search, blockmatch_search_wide_lone, Kernel<TileArgs>);
CF_DECLARE_KERNEL(blockmatch_search, blockmatch_search_nodata, Kernel<TileArgs>);
CF_DECLARE_KERNEL(blockmatch_search_sm61, blockmatch_search_narrow, Kernel<TileArgs>);
CF_DECLARE_KERNEL(blockmatch_search_sm61, blockmatch_search_bytes, Kernel<TileArgs>);
CF_DECLARE_KERNEL(blockmatch_search_sm61, blockmatch_search_bytes_few, Kernel<TileArgs>);
CF_DECLARE_KERNEL(blockmatch_search_sm61, blockmatch_search_narrow_few, Kernel<TileArgs>);
CF_DECLARE_KERNEL(blockmatch_search_sm80, blockmatch_search_matrices_6, Kernel<TileArgs>);
CF_DECLARE_KERNEL(blockmatch_search_sm80, blockmatch_search_matrices_7, Kernel<TileArgs>);
CF_DECLARE_KERNEL(blockmatch_search_sm80, blockmatch_search_matrices_8, Kernel<TileArgs>);

} // namespace cf::blockmatch
