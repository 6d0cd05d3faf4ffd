// SPDX-License-Identifier: LGPL-2.1-or-later
// A warp's fragments side by side, which it filters down the columns and then, by shuffles, along
// the rows. The lanes over the margins write nothing.
#pragma once

#include "cuda/gaussgrad/finish.h"

namespace cf::gaussgrad {

struct WarpColumns {
    int x;        // of this lane's fragment
    int inside_x; // of the nearest run that can be read
    bool writes;

    CF_DEVICE WarpColumns(int index, int radius, int width) {
        const int margin = tile_margin(radius), column = thread_x() * fragment_columns;
        x = index * (block_columns - 2 * margin) - margin + column;
        inside_x = clamp(x, 0, (width - 1) & -fragment_columns);
        writes = column >= margin && column < block_columns - margin && x < width;
    }

    CF_DEVICE bool passes_edge(int width) const { return x < 0 || x + fragment_columns > width; }

    // Which pixel of the run at inside_x stands for pixel i, if borders repeat the edge.
    CF_DEVICE int nearest(int i, int width) const { return clamp(x + i, 0, width - 1) - inside_x; }

    CF_DEVICE FragmentRow with_edge(const FragmentRow& run, int width) const {
        const int edge_index = nearest(fragment_columns - 1, width);
        float edge = run[0];
        CF_UNROLL
        for (int i = 1; i < fragment_columns; i++)
            edge = i <= edge_index ? run[i] : edge;
        FragmentRow row;
        CF_UNROLL
        for (int i = 0; i < fragment_columns; i++)
            row[i] = x < 0 || x + i >= width ? edge : run[i];
        return row;
    }
};

CF_DEVICE auto walk_lanes(const Fragment& fragment) {
    const auto beside = [=](int fragments) {
        return [=](int i) { return shuffle(column_of(fragment, i), thread_x() + fragments); };
    };
    return WalkAcross<decltype(beside)>{beside, fragment};
}

// The gradient in a slice, from its columns as filtered along y.
CF_DEVICE Gradients along_rows(const Filtered& columns, const Taps<max_tile_radius>& taps,
                               int radius, bool smooths) {
    Gradients gradients;
    gradients.x = derived(walk_lanes(columns.smooth), taps.derivative, radius);
    gradients.y = smoothed(walk_lanes(columns.derivative), taps.smooth, smooths ? radius : 0);
    CF_UNROLL
    for (int i = 0; i < fragment_pixels; i++) {
        finish_here(gradients.x[i]);
        finish_here(gradients.y[i]);
    }
    return gradients;
}

} // namespace cf::gaussgrad
