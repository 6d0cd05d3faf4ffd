// Every pass, with the name of its kernel.
#pragma once

#include "filters/blockmatch/math/clean.h"
#include "filters/blockmatch/math/results.h"

#define CF_BLOCKMATCH_PASSES(X)                                                                    \
    X(blockmatch_measure_range, MeasureRange)                                                      \
    X(blockmatch_fold_ranges, Fold<Range>)                                                         \
    X(blockmatch_read_samples, ReadSamples)                                                        \
    X(blockmatch_halve, Halve)                                                                     \
    X(blockmatch_start_field, StartField)                                                          \
    X(blockmatch_centre_cells, CentreCells)                                                        \
    X(blockmatch_keep_backward, KeepBackward)                                                      \
    X(blockmatch_check_round_trip, CheckRoundTrip)                                                 \
    X(blockmatch_flood_donors, FloodDonors)                                                        \
    X(blockmatch_fill, Fill)                                                                       \
    X(blockmatch_median, Median)                                                                   \
    X(blockmatch_finish_numbers, FinishNumbers)                                                    \
    X(blockmatch_paint_field, PaintField)                                                          \
    X(blockmatch_pick_vectors, PickVectors)                                                        \
    X(blockmatch_measure_totals, MeasureTotals)                                                    \
    X(blockmatch_fold_totals, Fold<Totals>)
