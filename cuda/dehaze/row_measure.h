// SPDX-License-Identifier: LGPL-2.1-or-later
// What mode=auto measures on one row of the grid, and the block that looks for a cut. With one
// block on a multiprocessor, the time is that of the longest thread, so each step is spread over
// many.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

// Of term_at(i), for up to grid_side of them.
template <class TermAt>
CF_DEVICE double sum_over_warp(int count, const TermAt& term_at) {
    double terms[grid_side / warp_size];
    CF_UNROLL
    for (int i = 0; i < grid_side / warp_size; i++)
        terms[i] = i * warp_size + lane() < count ? term_at(i * warp_size + lane()) : 0;
    double sum = 0;
    CF_UNROLL
    for (const double term : terms)
        sum += term;
    return reduce_warp(sum, [](double a, double b) { return a + b; });
}

CF_DEVICE Extremes wider(const Extremes& first, const Extremes& second) {
    return {darker(first.darkest, second.darkest), max(first.brightest, second.brightest)};
}

// The extremes of column x over one group's rows of the patch. The thread that meets the block's
// own row leaves that cell's trust.
CF_DEVICE Extremes column_extremes(const EstimateArgs& args, int x, int group, float& own_trust) {
    const Grid& grid = args.grid;
    const int y = block_y();
    const int last = min(y + args.plan.patch_radius, grid.height - 1);
    const auto row_of = [&](int row) { return clamp(row, 0, grid.height - 1) * grid.width; };
    constexpr int batch = 3; // the whole default patch is in flight at once
    constexpr float highest = 1e9f;
    Extremes result{{{highest, highest, highest}}, 0};
    CF_NO_UNROLL
    for (int top = max(y - args.plan.patch_radius, 0) + group * batch; top <= last;
         top += measure_groups * batch) {
        float across[batch + 2];
        Extremes own[batch];
        CF_UNROLL
        for (int i = 0; i < batch + 2; i++) {
            const auto trust_at = [&](int column) {
                return load<float>(args.cells.trust + (row_of(top + i - 1) + column));
            };
            across[i] = min(min(trust_at(max(x - 1, 0)), trust_at(x)),
                            trust_at(min(x + 1, grid.width - 1)));
            if (i < batch)
                own[i] = load<Extremes>(args.cells.extremes + (row_of(top + i) + x));
        }
        CF_UNROLL
        for (int i = 0; i < batch; i++) {
            const float trust = min(min(across[i], across[i + 1]), across[i + 2]);
            if (top + i <= last)
                result = wider(result, as_evidence(own[i], trust));
            if (top + i == y)
                own_trust = trust;
        }
    }
    return result;
}

// Each cell's patch, and the row's part of the frame's measures.
CF_DEVICE void measure_row(const EstimateArgs& args) {
    CF_SHARED Extremes columns[measure_groups][grid_side];
    CF_SHARED float trust[grid_side];
    CF_SHARED double terms[Sums::terms][grid_side];
    const Grid& grid = args.grid;
    const int group = thread_x() / grid_side;
    const int x = thread_x() % grid_side;
    const bool is_owner = thread_x() < grid.width;
    const int index = block_y() * grid.width + min(x, grid.width - 1);
    const auto mean = load<Mean>(args.cells.means + index);
    auto around = load<Extremes>(args.cells.extremes + index);
    if (x < grid.width)
        columns[group][x] = column_extremes(args, x, group, trust[x]);
    sync_block();
    if (is_owner) {
        CF_UNROLL
        for (int other = 1; other < measure_groups; other++)
            columns[0][x] = wider(columns[0][x], columns[other][x]);
    }
    sync_block();

    if (is_owner) {
        const int radius = args.plan.patch_radius;
        CF_UNROLL_OPEN(4)
        for (int i = max(x - radius, 0); i <= min(x + radius, grid.width - 1); i++)
            around = wider(around, columns[0][i]);
        const Patch patch{around.darkest, trust[x]};
        args.patches[index] = patch;
        const Sums sums = sums_of(args.colour, mean, patch, around.brightest);
        CF_UNROLL
        for (int i = 0; i < Sums::terms; i++)
            terms[i][x] = sums.term(i);
    }
    sync_block();
    const int warp = thread_x() / warp_size;
    if (warp >= Sums::terms)
        return;
    const double sum = sum_over_warp(grid.width, [&](int i) { return terms[warp][i]; });
    if (lane() == 0)
        args.row_sums[warp * grid_side + block_y()] = sum;
}

// For one warp: the earlier frames that each of the three links would bring in.
CF_DEVICE void sum_each_link(History& history, HistoryCursor now, EarlierFrames (&of_link)[3]) {
    CF_SHARED Record records[history_slots];
    CF_NO_UNROLL
    for (int age = lane() + 1; age <= now.earlier; age += warp_size)
        records[age] = history.record(now, age);
    sync_warp();
    if (lane() < 3)
        of_link[lane()] = earlier_frames(lane(), now, [&](int age) { return records[age]; });
}

// Records the frame's thumbnail and which frame before it shows the same scene, and sums that
// scene.
CF_DEVICE void link_frame(const EstimateArgs& args) {
    CF_SHARED EarlierFrames of_link[3];
    constexpr int zone_lanes = 8;
    static_assert(cell_samples <= zone_lanes &&
                  thumbnail_zones * zone_lanes < measure_groups * grid_side);
    History& history = *args.history;
    const int zone = thread_x() / zone_lanes;
    const int row = thread_x() % zone_lanes;
    SceneDistance distance{};
    if (zone < thumbnail_zones) {
        Vector<float, 3> part{};
        if (row < cell_samples)
            part = thumbnail_row<cell_samples>(
                zone, row, args.grid.width, args.grid.height, [&](int x, int y) {
                    return load<Mean>(args.cells.means + (y * args.grid.width + x)).colour;
                });
        const auto colour =
            bit_cast<Rgb>(reduce_warp<zone_lanes>(part, [](auto a, auto b) { return a + b; }));
        if (row == 0) {
            distance = scene_distance(history, args.cursor, zone, colour);
            history.thumbnail(args.cursor, 0)[zone] = colour;
        }
    } else if (thread_x() < thumbnail_zones * zone_lanes + warp_size) {
        sum_each_link(history, args.cursor, of_link);
    }
    // Its barrier also covers `of_link`.
    distance = reduce_block(distance, [](SceneDistance a, SceneDistance b) { return a + b; });
    if (thread_x() == 0)
        *args.earlier =
            of_link[history.record(args.cursor, 0).link = link_from(distance, args.cursor)];
}

} // namespace cf::dehaze
