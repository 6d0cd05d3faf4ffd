// SPDX-License-Identifier: LGPL-2.1-or-later
// The second image, deformed by the field so far until it lies on the first. Blocks that shear or
// turn then match as rigid ones do.
#pragma once

#include "filters/blockmatch/math/verify.h"

namespace cf::blockmatch {

// A smooth stand-in for the field: bilinear between nodes that lie half a block or more apart.
struct Mesh {
    Plane<Motion> nodes;
    int width;
    int height;
    int entries; // of the field, from node to node
    int pixels;  // likewise

    // Pixels of motion for each pixel. Where a cell is steeper, two things move past each other.
    static constexpr float steepest = 0.4f;

    struct Cell {
        Motion corner[2][2];

        CF_INLINE Motion at(float across, float down) const {
            const Motion left = corner[0][0] + (corner[1][0] - corner[0][0]) * down;
            const Motion right = corner[0][1] + (corner[1][1] - corner[0][1]) * down;
            return left + (right - left) * across;
        }
    };

    // With no motion anywhere if it is torn, or lacks a node.
    CF_INLINE Cell cell(int x, int y) const {
        const Motion* top = nodes.row(min(y, height - 1));
        const Motion* bottom = nodes.row(min(y + 1, height - 1));
        const int left = min(x, width - 1);
        const int right = min(x + 1, width - 1);
        const float most = steepest * static_cast<float>(pixels);
        const bool is_whole = (top[right] - top[left]).is_within(most) &&
                              (bottom[left] - top[left]).is_within(most) &&
                              (bottom[right] - top[right]).is_within(most) &&
                              (bottom[right] - bottom[left]).is_within(most);
        return {
            {{is_whole ? top[left] : Motion::none(), top[right]}, {bottom[left], bottom[right]}}};
    }

    // At a pixel, moved by less than a cell.
    CF_INLINE Motion at(int x, int y, float right, float down) const {
        const auto place = [&](int pixel, float by, int& index) {
            const float share =
                (static_cast<float>(pixel % pixels) + by) / static_cast<float>(pixels);
            const int carry = share < 0 ? -1 : share >= 1 ? 1 : 0;
            index = max(pixel / pixels + carry, 0);
            return pixel / pixels + carry < 0 ? 0 : share - static_cast<float>(carry);
        };
        Shift index{};
        const float across = place(x, right, index.x);
        const float below = place(y, down, index.y);
        return cell(index.x, index.y).at(across, below);
    }
};

// A node takes its own vector, or where that is missing or an outlier, its neighbours' median.
struct PlaceNodes {
    Field field;
    Mesh mesh;

    static constexpr float outlier_threshold = 3;

    CF_INLINE void operator()(int column, int row) const {
        const Shift at{column * mesh.entries, row * mesh.entries};
        // Dropped peaks count where they form a smooth field. In a vortex's core none is confirmed
        // by those a block away, but once deformed, its block convinces by its score.
        VectorsAround neighbours(field, at.x, at.y, mesh.entries, true);
        const bool is_smooth =
            neighbours.spread().is_within(Mesh::steepest * static_cast<float>(mesh.pixels));
        if (!is_smooth)
            neighbours = {field, at.x, at.y, mesh.entries, false};
        const bool has_own = field.has_peak(at.x, at.y, is_smooth) &&
                             !neighbours.rejects(field.motion(at.x, at.y), outlier_threshold);
        mesh.nodes.row(row)[column] = has_own ? field.motion(at.x, at.y) : neighbours.median();
    }
};

// Lagrange's polynomial through Taps samples, for each of Lanes places that count from the sample
// before the middle. Unlike a windowed sinc, it does not shift smooth images.
template <int Taps, int Lanes>
CF_INLINE void lagrange_weights(const float (&places)[Lanes], float (&weights)[Taps][Lanes]) {
    constexpr float factorial[] = {1, 1, 2, 6, 24, 120, 720, 5040};
    for (int lane = 0; lane < Lanes; lane++) {
        const float place = places[lane] + (Taps - 2) * 0.5f;
        float before[Taps] = {1};
        CF_UNROLL
        for (int i = 1; i < Taps; i++)
            before[i] = before[i - 1] * (place - static_cast<float>(i - 1));
        float after = 1;
        CF_UNROLL
        for (int i = Taps - 1; i >= 0; i--) {
            weights[i][lane] = before[i] * after * (1 / (factorial[i] * factorial[Taps - 1 - i]));
            after *= static_cast<float>(i) - place;
        }
    }
}

// The image at Lanes pixels from (x, y) on, each moved by its own (u, v). They share the whole part
// of that, so the loads are contiguous. Fails where a sample is missing.
template <int Taps, int Lanes>
CF_INLINE bool interpolate(const LumaPlane& image, int x, int y, const float* u, const float* v,
                           float (&values)[Lanes]) {
    const Shift whole{round_small((u[0] + u[Lanes - 1] - 1) / 2),
                      round_small((v[0] + v[Lanes - 1] - 1) / 2)};
    const Rect taps = Rect{0, 0, Lanes + Taps - 1, Taps}.moved(
        {x + whole.x + 1 - Taps / 2, y + whole.y + 1 - Taps / 2});
    if (!image.frame().holds(taps))
        return false;
    float right[Lanes], down[Lanes];
    for (int lane = 0; lane < Lanes; lane++) {
        right[lane] = u[lane] - static_cast<float>(whole.x);
        down[lane] = v[lane] - static_cast<float>(whole.y);
        values[lane] = 0;
    }
    float along[Taps][Lanes], across[Taps][Lanes];
    lagrange_weights(right, along);
    lagrange_weights(down, across);
    int32_t signs[Lanes] = {};
    for (int j = 0; j < Taps; j++) {
        const auto* row = reinterpret_cast<const int32_t*>(&image.at(taps.left, taps.top + j));
        for (int lane = 0; lane < Lanes; lane++) {
            float sum = 0;
            CF_UNROLL
            for (int i = 0; i < Taps; i++) {
                sum += along[i][lane] * static_cast<float>(row[lane + i]);
                signs[lane] |= row[lane + i];
            }
            values[lane] += across[j][lane] * sum;
        }
    }
    int32_t any = 0;
    for (int lane = 0; lane < Lanes; lane++)
        any |= signs[lane];
    return any >= 0;
}

// The pixels that one call of Deform takes, and that a CPU's vector holds.
constexpr int deform_run = 8;
// How far beyond a block Refine reads.
constexpr int slope_reach = 2;

// Called for each run of each row. Runs start anew in each cell.
struct Deform {
    LumaPlane second;
    Mesh mesh;
    int step;
    int block;
    Plane<float> deformed; // NaN where there is no data

    CF_INLINE int runs_in_cell() const { return ceil_div(mesh.pixels, deform_run); }

    CF_INLINE void operator()(int run, int y) const {
        const int column = run / runs_in_cell();
        const int start = run % runs_in_cell() * deform_run;
        const int x = column * mesh.pixels + start;
        const int count = min(min(deform_run, mesh.pixels - start), second.width - x);
        if (count <= 0 || !meets_a_block(y, 1) || !meets_a_block(x, count))
            return;
        const Mesh::Cell cell = mesh.cell(column, y / mesh.pixels);
        const float per_pixel = 1 / static_cast<float>(mesh.pixels);
        const float down = static_cast<float>(y % mesh.pixels) * per_pixel;
        const Motion left = cell.at(0, down);
        const Motion slope = (cell.at(1, down) - left) * per_pixel;
        float u[deform_run], v[deform_run], values[deform_run];
        for (int i = 0; i < deform_run; i++) {
            u[i] = left.u + slope.u * static_cast<float>(start + i);
            v[i] = left.v + slope.v * static_cast<float>(start + i);
        }
        float* out = deformed.row(y) + x;
        if (left.exists() && interpolate<8>(second, x, y, u, v, values)) {
            CF_UNROLL
            for (int i = 0; i < deform_run; i++)
                if (i < count)
                    out[i] = values[i];
            return;
        }
        for (int i = 0; i < count; i++) {
            const Motion own = left + slope * static_cast<float>(start + i);
            float value[1];
            out[i] = own.exists() && interpolate<4>(second, x + i, y, &own.u, &own.v, value)
                         ? value[0]
                         : not_a_number();
        }
    }

    // Along one axis.
    CF_INLINE bool meets_a_block(int start, int count) const {
        const int reach = block / 2 + slope_reach;
        return step <= 2 * reach + count || (start + count - 1 + reach) % step < 2 * reach + count;
    }
};

} // namespace cf::blockmatch
