// The ramps of the cells under a block of the full-size pass, in shared memory. Making them is the
// guided filter's last sum, so a block walks down a band of rows that is tall enough to repay it.
#pragma once

#include "cuda/dehaze/args.h"

namespace cf::dehaze {

// The cell before a pixel, and how far it is to the next. At a tie either choice is right.
struct Place {
    int cell;
    float share;
};

CF_DEVICE Place place_at(float position) {
    const float cell = nearest_small(position - 0.5f);
    return {round_small(cell), position - cell};
}

class BandRamps {
public:
    // The whole block makes it, and then waits at sync_block.
    CF_DEVICE explicit BandRamps(const ApplyArgs& args)
        : left(place_at(args.grid.position(block_x() * apply_columns)).cell - 1),
          top(place_at(args.grid.position(block_y() * args.band.rows)).cell - 1),
          columns_(args.band.cell_columns),
          ramps_(static_cast<Ramp*>(dynamic_shared()) + 2 * apply_warps * columns_) {
        for (int i = thread_y() * warp_size + lane(); i < columns_ * args.band.cell_rows;
             i += apply_threads)
            ramps_[i] = ramp_of(args, clamp(left + i % columns_, 0, args.grid.width - 1),
                                clamp(top + i / columns_, 0, args.grid.height - 1));
    }

    // The column counts from `left`, and the row from the top of the grid.
    CF_DEVICE Ramp at(int column, int row) const { return ramps_[(row - top) * columns_ + column]; }

    const int left;
    const int top;

private:
    static CF_DEVICE Ramp ramp_of(const ApplyArgs& args, int x, int y) {
        constexpr int batch = 23; // the whole default window is in flight at once
        const int width = args.grid.width;
        const int radius = args.job.settings.is_refined() ? args.job.settings.guided_radius : 0;
        const int last = min(y + radius, args.grid.height - 1);
        const auto scale = load<float>(args.ramps.scales + y * width + x);
        Ramp sum{};
        for (int first = max(y - radius, 0); first <= last; first += batch) {
            Ramp rows[batch];
            CF_UNROLL
            for (int i = 0; i < batch; i++)
                rows[i] = load<Ramp>(args.ramps.row_sums + (min(first + i, last) * width + x));
            CF_UNROLL
            for (int i = 0; i < batch; i++)
                if (first + i <= last)
                    sum = sum + rows[i];
        }
        return scaled_ramp(sum, scale);
    }

    int columns_;
    Ramp* ramps_;
};

} // namespace cf::dehaze
