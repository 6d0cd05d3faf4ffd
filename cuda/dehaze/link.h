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

// For a whole warp.
CF_DEVICE void fetch_records(const EstimateArgs& args, Record* by_age) {
    CF_NO_UNROLL
    for (int age = lane() + 1; age <= args.cursor.earlier; age += warp_size)
        by_age[age] = load<Record>(&args.history->record(args.cursor, age));
    sync_warp();
}

// Some lanes take each zone of the thumbnail. Meanwhile a warp sums the earlier records, as they
// count if the scene goes on from the last frame.
CF_DEVICE void link_frame(const EstimateArgs& args) {
    CF_SHARED EarlierSum earlier[Measures::count];
    CF_SHARED SceneDistance distances[thumbnail_zones];
    CF_SHARED float lumas[3][thumbnail_zones]; // by age
    CF_SHARED ZoneVote zones[thumbnail_zones];
    CF_SHARED ChangeSums changes[thumbnail_zones];
    History& history = *args.history;
    const HistoryCursor now = args.cursor;
    auto* const records = static_cast<Record*>(dynamic_shared());
    const auto sum_at = [&](int link) {
        return earlier_sum(lane(), link, now,
                           [&](int age) -> const Record& { return records[age]; });
    };
    const auto view = load<View>(&args.findings->view);
    const int zone = thread_x() / zone_lanes;
    const int row = thread_x() % zone_lanes;
    const bool has_zone = zone < thumbnail_zones;
    if (has_zone) {
        const Rgb before[2] = {history.thumbnail(now, 1)[zone], history.thumbnail(now, 2)[zone]};
        load_here(before);
        const Rgb colour = zone_colour(args, view, zone, row);
        if (row == 0) {
            distances[zone] = scene_distance(before, now, colour);
            history.thumbnail(now, 0)[zone] = colour;
            lumas[0][zone] = args.colour.luma(colour);
            lumas[1][zone] = args.colour.luma(before[0]);
            lumas[2][zone] = args.colour.luma(before[1]);
        }
    } else if (thread_x() < zone_threads + warp_size) {
        fetch_records(args, records);
        if (lane() < Measures::count)
            earlier[lane()] = sum_at(1);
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
    }
    sync_block();

    if (thread_x() >= warp_size)
        return;
    const Step step = step_from(link, sum_of_zones(changes), view.white);
    if (lane() < Measures::count)
        args.findings->earlier[lane()] =
            (link == 1 ? earlier[lane()] : sum_at(link)).after(step, lane());
    if (lane() == 0)
        history.record(now, 0).step = step;
}

} // namespace cf::dehaze
