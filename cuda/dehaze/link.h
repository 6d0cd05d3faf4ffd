// SPDX-License-Identifier: LGPL-2.1-or-later
// The block that ties a frame to the earlier ones of its scene, and sums those.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

constexpr int zone_lanes = 8;
constexpr int zone_threads = thumbnail_zones * zone_lanes;
static_assert(cell_samples <= zone_lanes && zone_threads + warp_size <= measure_groups * grid_side);
static_assert(Measures::count <= warp_size);

// For a zone's lanes, which all get it.
CF_DEVICE Rgb zone_colour(const EstimateArgs& args, const View& view, int zone, int row) {
    Vector<float, 3> part{};
    if (row < cell_samples)
        part = thumbnail_row<cell_samples>(zone, row, view.width, view.height, [&](int x, int y) {
            return load<Mean>(args.shrunk.means +
                              ((view.top + y) * args.grid.width + view.left + x))
                .colour;
        });
    return bit_cast<Rgb>(reduce_warp<zone_lanes>(part, [](auto a, auto b) { return a + b; }));
}

// For a whole warp.
template <class T>
CF_DEVICE T sum_of_zones(const T (&parts)[thumbnail_zones]) {
    return reduce_warp(parts[lane()] + parts[lane() + warp_size], [](T a, T b) { return a + b; });
}

// Some lanes take each zone of the thumbnail. Meanwhile the other threads fetch the earlier
// records, and sum them.
CF_DEVICE void link_frame(const EstimateArgs& args) {
    CF_SHARED EarlierSum earlier[Measures::count];
    CF_SHARED SceneDistance distances[thumbnail_zones];
    CF_SHARED float lumas[3][thumbnail_zones]; // by age
    CF_SHARED ZoneVote zones[thumbnail_zones];
    CF_SHARED ChangeSums changes[thumbnail_zones];
    auto* const records = static_cast<Record*>(dynamic_shared());
    History& history = *args.history;
    const HistoryCursor now = args.cursor;
    const auto view = load<View>(&args.findings->view);
    const int zone = thread_x() / zone_lanes;
    const int row = thread_x() % zone_lanes;
    const bool has_zone = zone < thumbnail_zones;
    if (has_zone) {
        Rgb colour = zone_colour(args, view, zone, row);
        if (row == 0) {
            distances[zone] = scene_distance(history, now, zone, colour);
            history.thumbnail(now, 0)[zone] = colour;
        } else if (row <= min(now.earlier, 2)) {
            colour = history.thumbnail(now, row)[zone];
        }
        if (row < 3)
            lumas[row][zone] = args.colour.luma(colour);
    } else {
        CF_NO_UNROLL
        for (int age = thread_x() - zone_threads + 1; age <= now.earlier;
             age += block_width() - zone_threads)
            records[age] = load<Record>(&history.record(now, age));
    }
    sync_block();

    const int link = link_from(sum_of_zones(distances), now);
    const ZoneChange change{lumas[link][zone % thumbnail_zones], lumas[0][zone % thumbnail_zones]};
    if (has_zone && row == 0)
        zones[zone] = {change.ratio(), change.weight()};
    sync_block();
    if (has_zone) {
        const auto rank = reduce_warp<zone_lanes>(rank_of(zones, zone, row, zone_lanes),
                                                  [](auto a, auto b) { return a + b; });
        if (row == 0)
            changes[zone] = change_sums(change, lumas[link][0], rank);
    } else if (const int i = thread_x() - zone_threads; i < Measures::count) {
        earlier[i] =
            earlier_sum(i, link, now, [&](int age) -> const Record& { return records[age]; });
    }
    sync_block();

    if (thread_x() >= warp_size)
        return;
    const Step step = step_from(link, sum_of_zones(changes), view.white);
    if (lane() < Measures::count)
        args.findings->earlier[lane()] = earlier[lane()].after(step, lane());
    if (lane() == 0)
        history.record(now, 0).step = step;
}

} // namespace cf::dehaze
