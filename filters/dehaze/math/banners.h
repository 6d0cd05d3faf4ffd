// SPDX-License-Identifier: LGPL-2.1-or-later
// Finds bands of one colour across the view, such as a news ticker or a camera's strip of figures.
#pragma once

#include "filters/dehaze/math/view.h"

namespace cf::dehaze {

// In the upper or lower half of the grid. A banner has two edges: rows whose middle has one colour,
// with another two rows further out. What lies between them, such as print, does not matter.
class BannerSearch {
public:
    static constexpr int most_lines = 40;
    static constexpr int samples = 8; // along a line
    static constexpr int middle = samples / 2;
    static constexpr int reach = 2; // the line between may hold both colours

    CF_INLINE BannerSearch(const Grid& grid, int half)
        : grid_(grid), lines_(min(most_lines, grid.height / 2)),
          top_(half * (grid.height - lines_)) {}

    // Lines that are out of range give some row.
    CF_INLINE int row_of(int line) const { return clamp(top_ + line, 0, grid_.height - 1); }
    static CF_INLINE int column_of(int sample, const Grid& grid) {
        return middle_of(samples / 2 + sample, 2 * samples, grid.width);
    }

    // A byte each: whether a sample has the middle's colour, and whether those above and below it
    // are far from that.
    static CF_INLINE uint32_t marks_of(const Rgb& centre, const Rgb& own, const Rgb& above,
                                       const Rgb& below, float white) {
        const auto apart = [&](const Rgb& colour) { return BarSearch::distance(colour, centre); };
        return (BarSearch::is_alike(apart(own), white) ? 1 : 0) |
               (BarSearch::is_step(apart(above), white) ? 0x100 : 0) |
               (BarSearch::is_step(apart(below), white) ? 0x10000 : 0);
    }

    static CF_INLINE Banner no_edges() { return {grid_side, 0}; }
    // Both take the sum of a line's marks.
    static CF_INLINE bool may_be_edge(uint32_t marks) {
        return (marks & 0xFF) == samples && max(marks >> 8 & 0xFF, marks >> 16) >= least_steps;
    }
    CF_INLINE Banner edges_at(int line, uint32_t marks, const View& view) const {
        const auto is_edge = [&](int beyond, uint32_t steps) {
            return may_be_edge(marks) && steps >= least_steps && beyond >= 0 &&
                   max(line, beyond) < lines_ && view.holds(view.left, top_ + beyond);
        };
        return {is_edge(line - reach, marks >> 8 & 0xFF) ? top_ + line - reach : no_edges().above,
                is_edge(line + reach, marks >> 16) ? top_ + line + reach : no_edges().below};
    }
    static CF_INLINE Banner outermost(const Banner& first, const Banner& second) {
        return {min(first.above, second.above), max(first.below, second.below)};
    }

    CF_INLINE bool may_be_banner(const Banner& edges) const {
        return edges.below - edges.above > 2 * reach && grid_.width >= 2 * samples;
    }

    // The one of those edges that is nearer the frame's.
    CF_INLINE int outer_line(const Banner& edges) const {
        return (top_ == 0 ? edges.above + reach : edges.below - reach) - top_;
    }
    // Whether a line can be of its banner, and is no horizon. A deeper band is more likely a wall
    // or the sky. `apart` is the distance between their middles' colours.
    CF_INLINE bool goes_with(int outer, int line, float apart, float white) const {
        return BarSearch::is_alike(apart, white) &&
               max(line - outer, outer - line) <= grid_.height / 5;
    }

private:
    static constexpr uint32_t least_steps = samples * 3 / 4;

    const Grid& grid_;
    int lines_;
    int top_;
};

// Those of every row, gathered. A block of a GPU would be slow to read them from the grid.
struct BannerSamples {
    Mean of_row[grid_side][BannerSearch::samples];

    // Keeps a cell if it is one.
    CF_INLINE void offer(const Grid& grid, int x, int y, const Mean& mean) {
        constexpr int samples = BannerSearch::samples;
        const int nearest = static_cast<int>(static_cast<float>((2 * x + 1) * samples) *
                                             fast_reciprocal(static_cast<float>(grid.width))) -
                            samples / 2;
        if (nearest >= 0 && nearest < samples && BannerSearch::column_of(nearest, grid) == x)
            of_row[y][nearest] = mean;
    }
};

} // namespace cf::dehaze
