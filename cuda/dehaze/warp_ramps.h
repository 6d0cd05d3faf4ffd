// The cells' ramps, interpolated to the pixels of a full-size pass. A warp interpolates down once
// for each column of cells, so that each pixel only goes across.
#pragma once

#include "cuda/dehaze/band_ramps.h"
#include "cuda/dehaze/tile.h"

namespace cf::dehaze {

CF_DEVICE Ramp between(const Ramp& from, const Ramp& to, float share) {
    return {lerp(from.slope, to.slope, share), lerp(from.offset, to.offset, share)};
}

// The ramps under a warp's two rows.
class WarpRamps {
public:
    // The whole warp makes it, and then waits at sync_warp.
    template <class L>
    CF_DEVICE WarpRamps(const ApplyArgs& args, const BandRamps& band, const Tile<L>& tile)
        : pairs_(static_cast<RampPair*>(dynamic_shared()) + thread_y() * args.band.cell_columns),
          step_(args.grid.cells_a_pixel),
          start_(args.grid.position(tile.x) - static_cast<float>(band.left)) {
        CF_NO_UNROLL
        for (int i = lane(); i < args.band.cell_columns; i += warp_size) {
            RampPair pair;
            CF_UNROLL
            for (int row = 0; row < 2; row++) {
                const Place down = place_at(args.grid.position(row == 0 ? tile.top : tile.bottom));
                pair.row[row] =
                    between(band.at(i, down.cell), band.at(i, down.cell + 1), down.share);
            }
            pairs_[i] = pair;
        }
    }

    // Calls visit(row, i, ramp) for each of the thread's pixels.
    template <class Visit>
    CF_DEVICE void for_each(const Visit& visit) const {
        CF_UNROLL
        for (int i = 0; i < run_pixels; i++) {
            const Place across = place_at(start_ + static_cast<float>(i) * step_);
            const RampPair left = pairs_[across.cell];
            const RampPair right = pairs_[across.cell + 1];
            CF_UNROLL
            for (int row = 0; row < 2; row++)
                visit(row, i, between(left.row[row], right.row[row], across.share));
        }
    }

private:
    RampPair* pairs_;
    float step_;
    float start_;
};

// Calls solve(scene, ramps, tile) with each of the thread's tiles, in the frame's layout.
template <class Solve>
CF_DEVICE void for_each_tile(const ApplyArgs& args, const Solve& solve) {
    const auto scene = load<Scene>(args.scene);
    const BandRamps band(args);
    sync_block();
    const int begin = block_y() * args.band.rows;
    const int end = min(begin + args.band.rows, args.job.input.height);
    with_colour_layout(args.job.input.format, [&](auto layout) {
        CF_NO_UNROLL
        for (int top = begin + 2 * thread_y(); top < end; top += apply_rows) {
            Tile<decltype(layout)> tile(args.job.input, top);
            const WarpRamps ramps(args, band, tile);
            sync_warp();
            if (tile.inside)
                solve(scene, ramps, tile);
            sync_warp();
        }
    });
}

} // namespace cf::dehaze
