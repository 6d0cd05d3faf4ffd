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
    CF_DEVICE explicit RowFit(const EstimateArgs& args)
        : args_(args), decision_(load<Decision>(&args.findings->decision)),
          x_(min(thread_x(), args.grid.width - 1)), index_(block_y() * args.grid.width + x_),
          is_owner_(thread_y() == 0 && thread_x() < args.grid.width) {}

    CF_DEVICE void refine() const {
        CF_SHARED uint64_t columns[fit_groups][moments][grid_side];
        CF_SHARED uint64_t before[moments][grid_side + 1];
        CF_SHARED GuidedCoeffs weighted[grid_side];
        const float trust = load<Patch>(args_.patches + index_).trust;
        const FitSums own = column_share();
        CF_UNROLL
        for (int c = 0; c < moments; c++)
            columns[thread_y()][c][thread_x()] = own[c];
        sync_block();
        if (thread_y() == 0)
            sum_along(columns, thread_x() / warp_size, before);
        sync_block();

        const int begin = max(x_ - args_.plan.guided_radius, 0);
        const int end = min(x_ + args_.plan.guided_radius + 1, args_.grid.width);
        if (is_owner_) {
            FitSums window;
            CF_UNROLL
            for (int c = 0; c < moments; c++)
                window[c] = before[c][end] - before[c][begin];
            const Line line = fitted_line(window, args_.plan.eps);
            const auto weight = static_cast<float>(weight_of(trust));
            weighted[x_] = {static_cast<float>(line.slope) * weight,
                            static_cast<float>(line.offset) * weight};
            args_.coeffs.scales[index_] = coeff_scale(window[moments - 1], decision_.verdict);
        }
        sync_block();
        if (!is_owner_)
            return;
        GuidedCoeffs sum{};
        CF_UNROLL_OPEN(4)
        for (int x = begin; x < end; x++)
            sum = sum + weighted[x];
        args_.coeffs.row_sums[index_] = sum;
    }

    // For the maps that show the estimate as it is.
    CF_DEVICE void skip() const {
        if (!is_owner_)
            return;
        const auto patch = load<Patch>(args_.patches + index_);
        const float amount =
            decision_.removal(args_.colour, load<Mean>(args_.cells.means + index_), patch);
        args_.coeffs.row_sums[index_] = {
            0, unrefined_coeffs(amount, patch, decision_.verdict, args_.plan).offset - 1};
        args_.coeffs.scales[index_] = 1;
    }

private:
    static constexpr int moments = sizeof(FitSums) / sizeof(uint64_t);
    static constexpr int warps_per_group = grid_side / warp_size;
    static_assert(moments == warps_per_group);

    // The sums over this group's rows of the column's window.
    CF_DEVICE FitSums column_share() const {
        constexpr int batch = 5; // the whole default window is in flight at once
        const int top = max(block_y() - args_.plan.guided_radius, 0);
        const int last = min(block_y() + args_.plan.guided_radius, args_.grid.height - 1);
        FitSums sums{};
        for (int first = top; first <= last; first += batch * fit_groups) {
            const auto row = [&](int i) { return first + i * fit_groups + thread_y(); };
            Mean means[batch];
            Patch patches[batch];
            CF_UNROLL
            for (int i = 0; i < batch; i++) {
                const int index = min(row(i), last) * args_.grid.width + x_;
                means[i] = load<Mean>(args_.cells.means + index);
                patches[i] = load<Patch>(args_.patches + index);
            }
            CF_UNROLL
            for (int i = 0; i < batch; i++)
                if (row(i) <= last)
                    sums =
                        sums +
                        fit_terms(fit_cell_of(args_.colour.luma(means[i].colour),
                                              decision_.removal(args_.colour, means[i], patches[i]),
                                              patches[i].trust));
        }
        return sums;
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
    const Decision decision_;
    const int x_;
    const int index_;
    const bool is_owner_; // of the cell at index_
};

} // namespace cf::dehaze
