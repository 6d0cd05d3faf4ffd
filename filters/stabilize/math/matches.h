// SPDX-License-Identifier: LGPL-2.1-or-later
// What each cell of the tracker says of the camera's motion, and how far to trust it.
#pragma once

#include "filters/core/cell_motion.h"
#include "filters/stabilize/math/homography.h"

namespace cf::stabilize {

constexpr int full_trust = 256;
constexpr int clear_texture = 3000; // in the units of CellMotion
// In pixels of the tracked level: less than this is standing still.
constexpr float least_motion = 0.3f;

struct alignas(16) Match {
    Point at;
    Point move;
};

// It is one word, since a single block goes through all of them several times.
struct Trust {
    uint32_t amount : 29; // an integer, so that both sides draw the same samples
    uint32_t is_still : 1;
    uint32_t is_low : 1; // where a dashboard would be
    uint32_t is_textured : 1;

    // If the rest of the picture moves, what stands still at the bottom is fixed to the camera.
    CF_INLINE int given(bool rest_moves) const {
        return static_cast<int>(rest_moves && is_still && is_low ? amount / 16 : amount);
    }
};

// A pass over the cells.
struct TakeMatches {
    MotionGrid grid;
    Measures measures;
    Match* matches;
    Trust* trusts;

    // Texture counts as far as it stands out of what the match leaves unexplained.
    CF_INLINE void operator()(int column, int row) const {
        const int i = row * grid.columns + column;
        const CellMotion cell = grid.cells[i];
        constexpr int limit = static_cast<int>(least_motion * subpixels);
        const bool is_still = int64_t{cell.u} * cell.u + int64_t{cell.v} * cell.v < limit * limit;
        const auto is_inside = [](int index, int count, int move) {
            const int reached = index + ((move / motion_cell + subpixels / 2) >> 8);
            return min(index, reached) >= 1 && max(index, reached) < count - 1;
        };
        const int64_t residue = int64_t{cell.difference} * cell.difference / 4;
        const int64_t signal = max(int64_t{cell.texture} * 32 - residue * 5 / 4, int64_t{0});
        // An encoder freezes faint texture, such as a sky's, so standing still takes more of it.
        const int floor = is_still ? 100000 : 13000;
        // Subjects sit in the middle, and the rim shows the background.
        const auto off_centre = [](int index, int count) {
            const int share = (2 * index + 1 - count) * 16 / count;
            return share * share;
        };
        const int most =
            full_trust + 2 * max(off_centre(column, grid.columns), off_centre(row, grid.rows));
        const bool counts =
            is_inside(column, grid.columns, cell.u) && is_inside(row, grid.rows, cell.v);
        const auto [across, down] = measures.pixel.value;
        const Point at = Point{{(static_cast<float>(column) + 0.5f) * motion_cell * across,
                                (static_cast<float>(row) + 0.5f) * motion_cell * down}} -
                         measures.extent;
        matches[i] = {at,
                      {{static_cast<float>(cell.u) / subpixels * across,
                        static_cast<float>(cell.v) / subpixels * down}}};
        trusts[i] = {counts ? static_cast<uint32_t>(most * signal / (signal + residue + floor)) : 0,
                     is_still, at[1] > 0.2f * measures.extent[1], cell.texture > clear_texture};
    }
};

} // namespace cf::stabilize
