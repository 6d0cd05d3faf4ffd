// SPDX-License-Identifier: LGPL-2.1-or-later
// The cells' coefficients, interpolated to the pixels of a full-size pass. The block interpolates
// across once for each row of cells, so that each pixel only goes down.
#pragma once

#include "cuda/dehaze/block_coeffs.h"

namespace cf::dehaze {

// The coefficients of a run's columns, at one row of pixels.
class ColumnCoeffs {
public:
    // The whole block calls it, and then waits at sync_block. It keeps convert(coefficients).
    template <class Convert>
    static CF_DEVICE void spread(const ApplyArgs& args, const BlockCoeffs& band,
                                 const Convert& convert) {
        static_assert(apply_warps == run_pixels);
        const GridPosition across = grid_position(
            args.grid.position(block_x() * apply_columns + lane() * run_pixels + thread_y()));
        const auto at = [&](int row) {
            const auto of_cell = [&](int cell) {
                return band.at(cell - band.left, band.top + row);
            };
            return between(of_cell(across.cell), of_cell(across.cell + 1), across.share);
        };
        GuidedCoeffs next = at(0);
        CF_NO_UNROLL
        for (int row = 0; row < args.band.cell_rows; row++) {
            const GuidedCoeffs own = next;
            next = at(min(row + 1, args.band.cell_rows - 1));
            write_whole(of_row(row) + thread_y() * warp_size, convert(own));
        }
    }

    CF_DEVICE ColumnCoeffs(const BlockCoeffs& band, const Grid& grid, int y)
        : step_(grid.cells_per_pixel) {
        const GridPosition down = grid_position(grid.position(y));
        // As if the row before had been the last one above that row of cells.
        row_ = of_row(down.cell - band.top) - apply_columns;
        share_ = down.share - step_ + 1;
    }

    // The first call goes to row y.
    CF_DEVICE void move_down() {
        share_ += step_;
        if (share_ < 1)
            return;
        share_ -= 1;
        row_ += apply_columns;
        CF_UNROLL
        for (int i = 0; i < run_pixels; i++) {
            above_[i] = read_whole(row_ + i * warp_size);
            const GuidedCoeffs below = read_whole(row_ + apply_columns + i * warp_size);
            change_[i] = {below.slope - above_[i].slope, below.offset - above_[i].offset};
        }
    }

    CF_DEVICE GuidedCoeffs at(int i) const {
        return {above_[i].slope + change_[i].slope * share_,
                above_[i].offset + change_[i].offset * share_};
    }

private:
    // Neighbouring lanes use neighbouring banks.
    static CF_DEVICE GuidedCoeffs* of_row(int row) {
        return static_cast<GuidedCoeffs*>(dynamic_shared()) + (row * apply_columns + lane());
    }

    float step_;
    float share_;
    const GuidedCoeffs* row_;
    GuidedCoeffs above_[run_pixels]{};
    GuidedCoeffs change_[run_pixels]{};
};

} // namespace cf::dehaze
