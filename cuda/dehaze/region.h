// SPDX-License-Identifier: LGPL-2.1-or-later
// The block that takes one region through the net's first layers.
#pragma once

#include "cuda/dehaze/net.h"
#include "cuda/dehaze/print_search.h"

namespace cf::dehaze {

// For the warps that hold a region's points.
CF_DEVICE void see_spots(const EstimateArgs& args, const View& view, const PointPlaces& places,
                         int point, Values<spot_inputs>* spots) {
    CF_SHARED Vector<float, features> points[region_points];
    PointCells cells = places.cells_in(args.grid, args.shrunk.means, args.shrunk.extremes);
    CF_UNROLL
    for (int i = 0; i < 4; i++) {
        cells.means[i] = screened_mean(cells.means[i], view.white);
        cells.darkest[i] = scaled(cells.darkest[i], fast_reciprocal(view.white));
    }
    points[point] = features_of(point_of(cells));
    sync_warp();
    CF_UNROLL
    for (int feature = 0; feature < features; feature += 4)
        summarise(points + (point & ~3), feature + point % 4, spots[point / 4].value);
}

// The block's last warps find the features, while the others' weights arrive. Two more look for
// print meanwhile: most frames have none, and the rest find their features again.
CF_DEVICE void look_at_region(const EstimateArgs& args, const View& view, int region) {
    CF_SHARED Prints prints;
    CF_SHARED Values<spot_inputs> spots[region_spots];
    CF_SHARED Values<2 * spot_channels> quarters[4];
    CF_SHARED Values<2 * quarter_channels> whole;
    const int point = thread_x() - (measure_threads - region_points);
    const int half =
        thread_x() / warp_size - (measure_threads - region_points) / warp_size + Prints::halves;
    if (is_among(half, 0, Prints::halves))
        if (const Print print = find_print(args, view, half); lane() == 0)
            write_whole(prints.in_half + half, print);
    const auto first = share_of<4>(args.net->spots);
    const auto second = share_of(args.net->quarters);
    const auto third = share_of(args.net->region);
    PointPlaces places{};
    if (point >= 0) {
        const NetWindow window(args.grid, view, region);
        places = PointPlaces::from(
            window.corner_of(point), [&](int x) { return window.column(x); },
            [&](int y) { return window.row(y); });
    }
    CF_NO_UNROLL
    for (bool has_print = false;; has_print = true) {
        if (point >= 0)
            see_spots(args, view, places, point, spots);
        sync_block();
        if (has_print || !prints.any())
            break;
        places.avoid(read_whole(&prints));
    }
    first.run_pooled(spots, quarters);
    sync_block();
    second.run_pooled(quarters, &whole);
    sync_block();
    third.run(whole,
              [&](int i, float sum) { args.findings->ballots[i >> 2][region][i & 3] = sum; });
}

} // namespace cf::dehaze
