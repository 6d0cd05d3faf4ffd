// SPDX-License-Identifier: LGPL-2.1-or-later
// The blocks that tie a frame to the earlier ones of its scene, and sum those.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

constexpr int zone_lanes = 8;
constexpr int zone_threads = thumbnail_zones * zone_lanes;
static_assert(cell_samples <= zone_lanes && zone_threads <= measure_threads);
static_assert(Measures::count <= warp_size && history_slots <= measure_threads);

// One column of a zone's samples. Neighbouring lanes then read the same lines of memory.
struct ZoneColumn {
    Rgb colours[cell_samples];
};

CF_DEVICE ZoneColumn zone_column(const EstimateArgs& args, const View& view, int zone, int column) {
    const int x = view.left + thumbnail_place<cell_samples>(
                                  zone % thumbnail_side, min(column, cell_samples - 1), view.width);
    ZoneColumn result;
    CF_UNROLL
    for (int row = 0; row < cell_samples; row++) {
        const int y =
            view.top + thumbnail_place<cell_samples>(zone / thumbnail_side, row, view.height);
        result.colours[row] = load<Mean>(args.shrunk.means + (y * args.grid.width + x)).colour;
    }
    return result;
}

// For a zone's lanes, which all get it.
CF_DEVICE Rgb zone_colour(const ZoneColumn& own, int column) {
    Vector<float, 3> sum{};
    CF_UNROLL
    for (const Rgb& colour : own.colours)
        sum = sum + bit_cast<Vector<float, 3>>(colour);
    const float share = column < cell_samples ? 1.0f / (cell_samples * cell_samples) : 0;
    return bit_cast<Rgb>(
        reduce_warp<zone_lanes>(sum * share, [](auto a, auto b) { return a + b; }));
}

// For a whole warp.
template <class T>
CF_DEVICE T sum_of_zones(const T (&parts)[thumbnail_zones]) {
    return reduce_warp(parts[lane()] + parts[lane() + warp_size], [](T a, T b) { return a + b; });
}

// A warp sums the earlier records for each link that the frame may turn out to have.
CF_DEVICE void sum_earlier(const EstimateArgs& args) {
    auto* const records = static_cast<Record*>(dynamic_shared()); // by age
    if (const int age = thread_x() + 1; age <= args.cursor.earlier)
        records[age] = load<Record>(&args.history->record(args.cursor, age));
    sync_block();
    if (const int link = thread_x() / warp_size + 1; link <= 2 && lane() < Measures::count)
        args.findings->earlier[lane()].by_link[link - 1] = earlier_sum(
            lane(), link, args.cursor, [&](int age) -> const Record& { return records[age]; });
}

// Some lanes take each zone of the thumbnail.
CF_DEVICE void link_frame(const EstimateArgs& args, const View& view) {
    CF_SHARED SceneDistance distances[thumbnail_zones];
    CF_SHARED float lumas[3][thumbnail_zones]; // by age
    CF_SHARED ZoneVote zones[thumbnail_zones];
    CF_SHARED ChangeSums changes[thumbnail_zones];
    History& history = *args.history;
    const HistoryCursor now = args.cursor;
    const int zone = thread_x() / zone_lanes;
    const int part = thread_x() % zone_lanes;
    const bool has_zone = zone < thumbnail_zones;
    if (has_zone) {
        const Rgb before[] = {history.thumbnail(now, 1)[zone], history.thumbnail(now, 2)[zone]};
        const ZoneColumn column = zone_column(args, view, zone, part);
        load_here(before);
        const Rgb colour = zone_colour(column, part);
        if (part == 0) {
            distances[zone] = scene_distance(before, now, colour);
            history.thumbnail(now, 0)[zone] = colour;
            lumas[0][zone] = args.colour.luma(colour);
            lumas[1][zone] = args.colour.luma(before[0]);
            lumas[2][zone] = args.colour.luma(before[1]);
        }
    }
    sync_block();

    const int link = link_from(sum_of_zones(distances), now);
    const ZoneChange change{lumas[link][zone % thumbnail_zones], lumas[0][zone % thumbnail_zones]};
    if (has_zone && part == 0)
        zones[zone] = {change.ratio(), change.weight()};
    sync_block();
    if (has_zone) {
        const auto rank = reduce_warp<zone_lanes>(rank_of(zones, zone, part, zone_lanes),
                                                  [](auto a, auto b) { return a + b; });
        if (part == 0)
            changes[zone] = change_sums(change, lumas[link][0], rank);
    }
    sync_block();

    if (thread_x() >= warp_size)
        return;
    const Step step = step_from(link, sum_of_zones(changes), view.white);
    if (lane() < Measures::count)
        args.findings->earlier[lane()].step = step;
    if (lane() == 0) {
        history.record(now, 0).step = step;
        store(&args.findings->view, view);
    }
}

} // namespace cf::dehaze
