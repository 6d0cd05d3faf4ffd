// SPDX-License-Identifier: LGPL-2.1-or-later
// What mode=auto measures on one row of the grid. With one block on a multiprocessor, the time is
// that of the longest thread, so each step is spread over many.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

// Of term_at(i), for up to grid_side of them.
template <class TermAt>
CF_DEVICE double sum_over_warp(int count, const TermAt& term_at) {
    double parts[grid_side / warp_size];
    CF_UNROLL
    for (int i = 0; i < grid_side / warp_size; i++)
        parts[i] = i * warp_size + lane() < count ? term_at(i * warp_size + lane()) : 0;
    double sum = 0;
    CF_UNROLL
    for (const double part : parts)
        sum += part;
    return reduce_warp(sum, [](double a, double b) { return a + b; });
}

// The darkest colour of column x over one group's rows of the patch. The thread that meets row y
// leaves that cell's trust.
CF_DEVICE Rgb column_darkest(const EstimateArgs& args, const View& view, int x, int y, int group,
                             float& own_trust) {
    const Grid& grid = args.grid;
    const int last = min(y + args.plan.patch_radius, grid.height - 1);
    const auto row_of = [&](int row) { return clamp(row, 0, grid.height - 1) * grid.width; };
    constexpr int batch = 3; // the whole default patch is in flight at once
    constexpr float highest = 1e9f;
    Rgb result{{highest, highest, highest}};
    CF_NO_UNROLL
    for (int top = max(y - args.plan.patch_radius, 0) + group * batch; top <= last;
         top += measure_groups * batch) {
        float across[batch + 2];
        Shade own[batch];
        CF_UNROLL
        for (int i = 0; i < batch + 2; i++) {
            const auto trust_at = [&](int column) {
                return load<float>(args.cells.trust + (row_of(top + i - 1) + column));
            };
            across[i] = min(min(trust_at(max(x - 1, 0)), trust_at(x)),
                            trust_at(min(x + 1, grid.width - 1)));
            if (i < batch)
                own[i] = load<Shade>(args.cells.shades + (row_of(top + i) + x));
        }
        load_here(own);
        CF_UNROLL
        for (int i = 0; i < batch; i++) {
            const float trust =
                view.holds(x, top + i) ? min(min(across[i], across[i + 1]), across[i + 2]) : 0;
            if (top + i <= last)
                result = darker(result, as_evidence(own[i].darkest, trust));
            if (top + i == y)
                own_trust = trust;
        }
    }
    return result;
}

// Each cell's patch, and the row's part of the frame's sums.
CF_DEVICE void measure_row(const EstimateArgs& args, int y) {
    CF_SHARED Rgb columns[measure_groups][grid_side];
    CF_SHARED float trust[grid_side];
    auto* const parts = static_cast<double(*)[grid_side]>(dynamic_shared());
    const Grid& grid = args.grid;
    const int group = thread_x() / grid_side;
    const int x = thread_x() % grid_side;
    const bool is_owner = thread_x() < grid.width;
    const int index = y * grid.width + min(x, grid.width - 1);
    const auto view = load<View>(&args.findings->view);
    const auto mean = load<Mean>(args.cells.means + index);
    const auto shade = load<Shade>(args.cells.shades + index);
    Rgb darkest = shade.darkest;
    if (x < grid.width)
        columns[group][x] = column_darkest(args, view, x, y, group, trust[x]);
    sync_block();
    if (is_owner) {
        CF_UNROLL
        for (int other = 1; other < measure_groups; other++)
            columns[0][x] = darker(columns[0][x], columns[other][x]);
    }
    sync_block();

    if (is_owner) {
        const int radius = args.plan.patch_radius;
        CF_UNROLL_OPEN(4)
        for (int i = max(x - radius, 0); i <= min(x + radius, grid.width - 1); i++)
            darkest = darker(darkest, columns[0][i]);
        const Patch patch{darkest, trust[x]};
        args.patches[index] = patch;
        const Sums sums = sums_of(args.colour, mean, patch, shade.paint);
        CF_UNROLL
        for (int i = 0; i < terms; i++)
            parts[i][x] = view.holds(x, y) ? sums[i] : 0;
    }
    sync_block();
    const int warp = thread_x() / warp_size;
    if (warp >= terms)
        return;
    const double sum = sum_over_warp(grid.width, [&](int i) { return parts[warp][i]; });
    if (lane() == 0)
        args.findings->row_sums[warp][y] = sum;
}

} // namespace cf::dehaze
