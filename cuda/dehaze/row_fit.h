// SPDX-License-Identifier: LGPL-2.1-or-later
// The guided filter on one row of the grid, up to its last sum, which runs down the columns and is
// left to the full-size pass. The block works out the removal of every cell that its windows
// hold: each is then done many times over, which costs less than another launch.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

class RowFit {
public:
    CF_DEVICE RowFit(const EstimateArgs& args, int y)
        : args_(args), y_(y), group_(thread_x() / grid_side), column_(thread_x() % grid_side),
          x_(min(column_, args.grid.width - 1)), index_(y * args.grid.width + x_),
          top_(max(y - args.plan.guided_radius, 0)),
          last_(min(y + args.plan.guided_radius, args.grid.height - 1)),
          is_owner_(thread_x() < args.grid.width) {}

    // Starts the loads that `finish` needs first.
    CF_DEVICE void fetch() { cells_ = batch_at(top_); }

    CF_DEVICE void finish(const Removal& removal, float white) {
        // The full-size pass applies the amount.
        const Verdict whole{{}, {1, 0}, white, 0};
        if (!args_.plan.is_refined()) {
            skip(removal, whole);
            return;
        }
        FitSums sums{};
        CF_NO_UNROLL
        for (int first = top_;;) {
            CF_UNROLL
            for (int i = 0; i < batch; i++)
                if (row(first, i) <= last_)
                    sums = sums + terms_of(removal, cells_.means[i], cells_.patches[i]);
            first += batch * fit_groups;
            if (first > last_)
                break;
            cells_ = batch_at(first);
        }
        refine(sums, removal, whole);
    }

private:
    static constexpr int moments = sizeof(FitSums) / sizeof(uint64_t);
    static constexpr int warps_per_group = grid_side / warp_size;
    static_assert(moments == warps_per_group);

    // Some of this group's rows of the column's window. The whole default one is in flight at once.
    static constexpr int batch = 6;
    struct Batch {
        Mean means[batch];
        Patch patches[batch];
    };

    CF_DEVICE int row(int first, int i) const { return first + i * fit_groups + group_; }

    CF_DEVICE Batch batch_at(int first) const {
        Batch cells;
        CF_UNROLL
        for (int i = 0; i < batch; i++) {
            const int index = min(row(first, i), last_) * args_.grid.width + x_;
            cells.means[i] = load<Mean>(args_.means + index);
            cells.patches[i] = load<Patch>(args_.patches + index);
        }
        return cells;
    }

    CF_DEVICE FitSums terms_of(const Removal& removal, const Mean& mean, const Patch& patch) const {
        return fit_terms(fit_cell_of(args_.colour.luma(mean.colour),
                                     removal(args_.colour, mean, patch), patch.trust));
    }

    CF_DEVICE void refine(const FitSums& own, const Removal& removal,
                          const Verdict& verdict) const {
        auto& columns = *static_cast<uint64_t(*)[fit_groups][moments][grid_side]>(dynamic_shared());
        CF_SHARED uint64_t before[moments][grid_side + 1];
        CF_SHARED GuidedCoeffs weighted[grid_side];
        const float trust = load<Patch>(args_.patches + index_).trust;
        CF_UNROLL
        for (int c = 0; c < moments; c++)
            columns[group_][c][column_] = own[c];
        sync_block();
        if (group_ == 0)
            sum_along(columns, thread_x() / warp_size, before);
        sync_block();

        if (is_owner_) {
            const int begin = max(x_ - args_.plan.guided_radius, 0);
            const int end = min(x_ + args_.plan.guided_radius + 1, args_.grid.width);
            FitSums window;
            CF_UNROLL
            for (int c = 0; c < moments; c++)
                window[c] = before[c][end] - before[c][begin];
            const Line line = fitted_line(window, args_.plan.eps, removal);
            const auto weight = static_cast<float>(weight_of(trust));
            weighted[x_] = {static_cast<float>(line.slope) * weight,
                            static_cast<float>(line.offset) * weight};
            args_.coeffs->scales[y_][x_] = coeff_scale(window[moments - 1], verdict);
        }
        sync_block();
        sum_lines(weighted);
    }

    // Some lanes share each cell's window.
    CF_DEVICE void sum_lines(const GuidedCoeffs (&weighted)[grid_side]) const {
        const int x = thread_x() / fit_groups;
        const int part = thread_x() % fit_groups;
        const int last = min(x + args_.plan.guided_radius, args_.grid.width - 1);
        GuidedCoeffs sum{};
        CF_NO_UNROLL
        for (int first = max(x - args_.plan.guided_radius, 0) + part; first <= last;
             first += batch * fit_groups) {
            CF_UNROLL
            for (int i = 0; i < batch * fit_groups; i += fit_groups) {
                const GuidedCoeffs line = read_whole(weighted + min(first + i, last));
                sum = sum + (first + i <= last ? line : GuidedCoeffs{});
            }
        }
        sum = reduce_warp<fit_groups>(sum, [](auto a, auto b) { return a + b; });
        if (part == 0 && x < args_.grid.width)
            args_.coeffs->row_sums[y_][x] = sum;
    }

    // For the maps that show the estimate as it is.
    CF_DEVICE void skip(const Removal& removal, const Verdict& verdict) const {
        if (!is_owner_)
            return;
        const auto patch = load<Patch>(args_.patches + index_);
        const float amount = removal(args_.colour, load<Mean>(args_.means + index_), patch);
        args_.coeffs->row_sums[y_][x_] = {
            0, unrefined_coeffs(amount, patch, verdict, args_.plan).offset - 1};
        args_.coeffs->scales[y_][x_] = 1;
    }

    // A warp gives each column the sum of one moment over all the columns before it.
    static CF_DEVICE void sum_along(const uint64_t (&columns)[fit_groups][moments][grid_side],
                                    int c, uint64_t (&before)[moments][grid_side + 1]) {
        const int first = lane() * warps_per_group;
        uint64_t through[warps_per_group];
        uint64_t own = 0;
        CF_UNROLL
        for (int i = 0; i < warps_per_group; i++) {
            CF_UNROLL
            for (const auto& group : columns)
                own += group[c][first + i];
            through[i] = own;
        }
        const uint64_t earlier = scan_warp(own) - own;
        if (first == 0)
            before[c][0] = 0;
        CF_UNROLL
        for (int i = 0; i < warps_per_group; i++)
            before[c][first + i + 1] = earlier + through[i];
    }

    const EstimateArgs& args_;
    const int y_;
    const int group_;
    const int column_;
    const int x_;
    const int index_;
    const int top_; // row of the window
    const int last_;
    const bool is_owner_; // of the cell at index_
    Batch cells_{};
};

} // namespace cf::dehaze
