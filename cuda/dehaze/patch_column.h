// SPDX-License-Identifier: LGPL-2.1-or-later
// mode=auto's darkest trusted colour down a column of the patch.
#pragma once

#include "cuda/common/thread_intrinsics.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

CF_DEVICE Cell read_cell(const CellPlanes& cells, int index) {
    return {load<Mean>(cells.means + index), load<Extremes>(cells.extremes + index),
            load<float>(cells.peaks + index)};
}

// One group's rows of the patch, in one column.
class PatchColumn {
public:
    CF_DEVICE PatchColumn(const EstimateArgs& args, int x, int y, int group)
        : args_(args), x_(x), y_(y), last_(min(y + args.plan.patch_radius, args.grid.height - 1)),
          top_(max(y - args.plan.patch_radius, 0) + group * batch) {}

    // Starts the loads of a batch, which need no view.
    CF_DEVICE void fetch() {
        CF_UNROLL
        for (int i = 0; i < batch; i++)
            darkest_[i] = load<Extremes>(args_.shrunk.extremes + (row_start(i) + x_)).darkest;
        load_here(darkest_);
        CF_UNROLL
        for (int i = 0; i < neighbours; i++)
            trusts_[i] = load<float>(args_.lit_trust + neighbour(i));
        load_here(trusts_);
    }

    // Follows a fetch. The thread that meets row y leaves that cell's trust.
    CF_DEVICE Rgb darkest(const View& view, float& own_trust) {
        constexpr float highest = 1e9f;
        Rgb result{{highest, highest, highest}};
        CF_NO_UNROLL
        for (;; fetch()) {
            if (view.white < 1)
                screen_again(view.white);
            float lowest[batch + 2];
            CF_UNROLL
            for (int i = 0; i < batch + 2; i++)
                lowest[i] = min(min(trusts_[3 * i], trusts_[3 * i + 1]), trusts_[3 * i + 2]);
            CF_UNROLL
            for (int i = 0; i < batch; i++) {
                const float trust = view.holds(x_, top_ + i)
                                        ? min(min(lowest[i], lowest[i + 1]), lowest[i + 2])
                                        : 0;
                const Rgb own = scaled(darkest_[i], fast_reciprocal(view.white));
                if (top_ + i <= last_)
                    result = darker(result, as_evidence(own, trust));
                if (top_ + i == y_)
                    own_trust = trust;
            }
            top_ += measure_groups * batch;
            if (top_ > last_)
                return result;
        }
    }

private:
    static constexpr int batch = 3; // the whole default patch is in flight at once
    // Three by three around each cell of a batch, row by row.
    static constexpr int neighbours = 3 * (batch + 2);

    CF_DEVICE int row_start(int i) const {
        return clamp(top_ + i, 0, args_.grid.height - 1) * args_.grid.width;
    }
    CF_DEVICE int neighbour(int i) const {
        const int x = i % 3 == 0   ? max(x_ - 1, 0)
                      : i % 3 == 1 ? x_
                                   : min(x_ + 1, args_.grid.width - 1);
        return row_start(i / 3 - 1) + x;
    }

    // Few frames are dim, so this is kept short rather than quick. The results shift into place,
    // since registers have no index.
    CF_DEVICE void screen_again(float white) {
        Colour colour = args_.colour;
        colour.transfer = Transfer::sdr; // as in all that are
        CF_NO_UNROLL
        for (int next = 0; next < neighbours; next++) {
            CF_UNROLL
            for (int i = 1; i < neighbours; i++)
                trusts_[i - 1] = trusts_[i];
            trusts_[neighbours - 1] =
                screened(read_cell(args_.shrunk, neighbour(next)), colour, white).trust;
        }
    }

    const EstimateArgs& args_;
    const int x_;
    const int y_;
    const int last_;
    int top_;
    Rgb darkest_[batch] = {};
    float trusts_[neighbours] = {};
};

} // namespace cf::dehaze
