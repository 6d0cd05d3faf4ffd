// SPDX-License-Identifier: LGPL-2.1-or-later
// The coefficients of the cells under a block of the full-size pass, in shared memory. Making them
// is the guided filter's last sum, so a block walks down a band of rows that is tall enough to
// repay it.
#pragma once

#include "cuda/common/thread_intrinsics.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

// The cell before a pixel, and how far it is to the next. A cell has an even width, so no
// pixel lies on its centre, and rounding cannot change the choice.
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

// The coefficients that follow from BlockCoeffs::at.
CF_DEVICE GuidedCoeffs with_amount(const GuidedCoeffs& change, const Verdict& verdict,
                                   const Plan& plan) {
    return scaled_coeffs(change, plan.output == Output::dark ? 1 : verdict.finish.amount);
}

class BlockCoeffs {
public:
    // The whole block makes it, and then waits at sync_block.
    CF_DEVICE BlockCoeffs(const ApplyArgs& args)
        : left(grid_position(args.grid.position(block_x() * apply_columns)).cell),
          top(grid_position(args.grid.position(block_y() * args.band.rows)).cell),
          columns_(args.band.cell_columns),
          coeffs_(static_cast<GuidedCoeffs*>(dynamic_shared()) + args.band.interpolated) {
        for (int i = thread_y() * warp_size + lane(); i < columns_ * args.band.cell_rows;
             i += apply_threads)
            coeffs_[i] = change_at(args, clamp(left + i % columns_, 0, args.grid.width - 1),
                                   clamp(top + i / columns_, 0, args.grid.height - 1));
    }

    // The transmission less 1, at an amount of 1. The column counts from `left`, and the row from
    // the top of the grid.
    CF_DEVICE GuidedCoeffs at(int column, int row) const {
        return coeffs_[(row - top) * columns_ + column];
    }

    const int left;
    const int top;

private:
    // Up to `Batch` rows, which are in flight at once.
    template <int Batch>
    static CF_DEVICE void add_rows(const GuidedCoeffs* column, int count, float scale,
                                   Vector<float, 2>& sum) {
        Vector<float, 2> rows[Batch];
        CF_UNROLL
        for (int i = 0; i < Batch; i++)
            rows[i] = load<Vector<float, 2>>(column + i * grid_side);
        CF_UNROLL
        for (int i = 0; i < Batch; i++)
            add_products_if(i < count, sum.value, rows[i].value, scale);
    }

    static CF_DEVICE GuidedCoeffs change_at(const ApplyArgs& args, int x, int y) {
        constexpr int usual = CoeffParts::rows_at_once;
        constexpr int further = 8;
        const int radius = args.job.plan.is_refined() ? args.job.plan.guided_radius : 0;
        const int top = max(y - radius, 0);
        const int end = min(y + radius + 1, args.grid.height);
        const auto scale = load<float>(&args.coeffs->scales[y][x]);
        Vector<float, 2> sum{};
        add_rows<usual>(&args.coeffs->row_sums[top][x], end - top, scale, sum);
        CF_NO_UNROLL
        for (int first = top + usual; first < end; first += further)
            add_rows<further>(&args.coeffs->row_sums[first][x], end - first, scale, sum);
        return {sum[0], sum[1]};
    }

    int columns_;
    GuidedCoeffs* coeffs_;
};

} // namespace cf::dehaze
