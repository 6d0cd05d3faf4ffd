// SPDX-License-Identifier: LGPL-2.1-or-later
// The coefficients of the cells under a block of the full-size pass, in shared memory. Making them
// is the guided filter's last sum, so a block walks down a band of rows that is tall enough to
// repay it.
#pragma once

#include "cuda/common/thread_intrinsics.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

// The cell before a pixel, and how far it is to the next. At a tie either choice is right.
struct GridPosition {
    int cell;
    float share;
};

CF_DEVICE GridPosition grid_position(float position) {
    const float cell = nearest_small(position - 0.5f);
    return {round_small(cell), position - cell};
}

CF_DEVICE GuidedCoeffs between(const GuidedCoeffs& from, const GuidedCoeffs& to, float share) {
    return {lerp(from.slope, to.slope, share), lerp(from.offset, to.offset, share)};
}

class BlockCoeffs {
public:
    // The whole block makes it, and then waits at sync_block. It keeps convert(coefficients).
    template <class Convert>
    CF_DEVICE BlockCoeffs(const ApplyArgs& args, const Convert& convert)
        : left(grid_position(args.grid.position(block_x() * apply_columns)).cell - 1),
          top(grid_position(args.grid.position(block_y() * args.band.rows)).cell - 1),
          columns_(args.band.cell_columns),
          coeffs_(static_cast<GuidedCoeffs*>(dynamic_shared()) + 2 * apply_warps * columns_) {
        for (int i = thread_y() * warp_size + lane(); i < columns_ * args.band.cell_rows;
             i += apply_threads)
            coeffs_[i] = convert(coeffs_of(args, clamp(left + i % columns_, 0, args.grid.width - 1),
                                           clamp(top + i / columns_, 0, args.grid.height - 1)));
    }

    // The column counts from `left`, and the row from the top of the grid.
    CF_DEVICE GuidedCoeffs at(int column, int row) const {
        return coeffs_[(row - top) * columns_ + column];
    }

    const int left;
    const int top;

private:
    static CF_DEVICE GuidedCoeffs coeffs_of(const ApplyArgs& args, int x, int y) {
        constexpr int batch = 23; // the whole default window is in flight at once
        const int width = args.grid.width;
        const int radius = args.job.plan.is_refined() ? args.job.plan.guided_radius : 0;
        const int last = min(y + radius, args.grid.height - 1);
        const auto scale = load<float>(args.coeffs.scales + y * width + x);
        GuidedCoeffs sum{};
        for (int first = max(y - radius, 0); first <= last; first += batch) {
            GuidedCoeffs rows[batch];
            CF_UNROLL
            for (int i = 0; i < batch; i++)
                rows[i] =
                    load<GuidedCoeffs>(args.coeffs.row_sums + (min(first + i, last) * width + x));
            CF_UNROLL
            for (int i = 0; i < batch; i++)
                if (first + i <= last)
                    sum = sum + rows[i];
        }
        return scaled_coeffs(sum, scale);
    }

    int columns_;
    GuidedCoeffs* coeffs_;
};

} // namespace cf::dehaze
