// SPDX-License-Identifier: LGPL-2.1-or-later
// The cells' coefficients, interpolated to the pixels of a full-size pass. A warp interpolates down
// once for each column of cells, so that each pixel only goes across.
#pragma once

#include "cuda/dehaze/block_coeffs.h"
#include "cuda/dehaze/run_pair.h"

namespace cf::dehaze {

// The coefficients under a warp's two rows.
class WarpCoeffs {
public:
    // The whole warp makes it, and then waits at sync_warp.
    template <class L>
    CF_DEVICE WarpCoeffs(const ApplyArgs& args, const Verdict& verdict, const BlockCoeffs& band,
                         const RunPair<L>& runs)
        : pairs_(static_cast<CoeffPair*>(dynamic_shared()) + thread_y() * args.band.cell_columns),
          step_(args.grid.cells_per_pixel),
          start_(args.grid.position(runs.x) - static_cast<float>(band.left)) {
        CF_NO_UNROLL
        for (int i = lane(); i < args.band.cell_columns; i += warp_size) {
            CoeffPair pair;
            CF_UNROLL
            for (int row = 0; row < 2; row++) {
                const GridPosition down =
                    grid_position(args.grid.position(row == 0 ? runs.top : runs.bottom));
                pair.row[row] = with_amount(
                    between(band.at(i, down.cell), band.at(i, down.cell + 1), down.share), verdict,
                    args.job.plan);
            }
            pairs_[i] = pair;
        }
    }

    // Calls visit(row, i, coeffs) for each of the thread's pixels.
    template <class Visit>
    CF_DEVICE void for_each(const Visit& visit) const {
        CF_UNROLL
        for (int i = 0; i < run_pixels; i++) {
            const GridPosition across = grid_position(start_ + static_cast<float>(i) * step_);
            const CoeffPair left = pairs_[across.cell];
            const CoeffPair right = pairs_[across.cell + 1];
            CF_UNROLL
            for (int row = 0; row < 2; row++)
                visit(row, i, between(left.row[row], right.row[row], across.share));
        }
    }

private:
    CoeffPair* pairs_;
    float step_;
    float start_;
};

// Calls solve(verdict, coefficients, runs) with each of the thread's run pairs.
template <class L, class Solve>
CF_DEVICE void for_each_run_pair(const ApplyArgs& args, const Solve& solve) {
    const auto verdict = load<Verdict>(args.verdict);
    const BlockCoeffs band(args);
    sync_block();
    const int begin = block_y() * args.band.rows;
    const int end = min(begin + args.band.rows, args.job.input.height);
    CF_NO_UNROLL
    for (int top = begin + 2 * thread_y(); top < end; top += apply_rows) {
        RunPair<L> runs(args.job.input, top);
        const WarpCoeffs coeffs(args, verdict, band, runs);
        sync_warp();
        if (runs.inside)
            solve(verdict, coeffs, runs);
        sync_warp();
    }
}

} // namespace cf::dehaze
