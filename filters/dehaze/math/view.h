// SPDX-License-Identifier: LGPL-2.1-or-later
// What of a frame is the scene: the part inside its bars and beside its banners, the level that
// stands for white, and how far each cell can be trusted.
#pragma once

#include "filters/dehaze/math/grid.h"

namespace cf::dehaze {

CF_INLINE bool is_among(int index, int first, int count) {
    return static_cast<unsigned>(index - first) < static_cast<unsigned>(count);
}

// The view's columns or rows, among all of the grid's. Bars that match are taken as added to the
// scene. One with no match on the far side is taken to hide some of it, since only such a bar can
// come and go within a clip.
struct Span {
    int start;
    int length;
    int whole;

    // Below 0 if they lie before the start.
    CF_INLINE int hidden() const { return whole - length - 2 * start; }

    // The one that lies so many of `steps` into the scene. The line beside a bar is the best guess
    // of those that it hides.
    CF_INLINE int line_at(unsigned step, unsigned steps) const {
        const int scene = length + max(hidden(), -hidden());
        return start +
               clamp(min(hidden(), 0) + static_cast<int>(step * scene / steps), 0, length - 1);
    }

    // Air that is palest beside a bar is likely to be paler still behind it, by this share.
    CF_INLINE float glow_behind_bar(int line) const {
        const int distance = hidden() > 0 ? start + length - 1 - line : line - start;
        return static_cast<float>(max(5 * max(hidden(), -hidden()) - 8 * distance, 0)) *
               fast_reciprocal(static_cast<float>(10 * whole));
    }
};

// A band across the view, by the rows of the scene on either side of it. Both are 0 if there is
// none.
struct alignas(8) Banner {
    int above;
    int below;

    CF_INLINE bool covers(int y) const { return is_among(y, above + 1, max(below - above - 1, 0)); }
    // The nearest row that it does not cover.
    CF_INLINE int stand_in(int y) const {
        return !covers(y) ? y : 2 * y < above + below ? above : below;
    }
};

struct alignas(16) Banners {
    static constexpr int halves = 2;
    Banner in_half[halves];

    CF_INLINE bool cover(int y) const { return in_half[0].covers(y) || in_half[1].covers(y); }
    CF_INLINE int stand_in(int y) const { return in_half[1].stand_in(in_half[0].stand_in(y)); }
};

struct alignas(16) View {
    int left; // in cells
    int top;
    int width;
    int height;
    float white; // below 1 in a dim picture, such as 12 bits in 16
    Banners banners;

    CF_INLINE bool holds(int x, int y) const {
        return is_among(x, left, width) && is_among(y, top, height) && !banners.cover(y);
    }
    CF_INLINE Span columns(const Grid& grid) const { return {left, width, grid.width}; }
    CF_INLINE Span rows(const Grid& grid) const { return {top, height, grid.height}; }
    // A cell's colour times this is what it says of the airlight.
    CF_INLINE float glow_at(const Grid& grid, int x, int y) const {
        return 1 + columns(grid).glow_behind_bar(x) + rows(grid).glow_behind_bar(y);
    }
};

// A frame with one pixel as bright as this is not dim.
constexpr float least_lit_peak = 0.2f;

// The power of two above the frame's peak, reached by a slope so that a fade has no steps.
CF_INLINE float white_for(float peak, Transfer transfer) {
    constexpr float dim = 0.125f;
    if (transfer != Transfer::sdr)
        return 1;
    if (peak >= dim)
        return lerp(dim, 1, linearstep(dim, least_lit_peak, peak));
    peak = max(peak, 0x1p-9f);
    const auto below = bit_cast<float>(bit_cast<uint32_t>(peak) & 0x7F800000);
    return min(below + 5 * (peak - below), 2 * below);
}

// Looks for a bar or a border of any colour, along one side. That is an outermost line of one
// colour, and further in another line of that colour, behind which the picture starts at once.
class BarSearch {
public:
    enum Side { left, right, top, bottom, sides };
    static constexpr int most_lines = grid_side * 2 / 5;
    static constexpr int samples = 16;         // along a line
    static constexpr int middle = samples / 2; // the one that the others are compared with

    CF_INLINE BarSearch(const Mean* means, const Grid& grid, int side)
        : lines_(side < top ? grid.width : grid.height),
          length_(side < top ? grid.height : grid.width), along_(side < top ? grid.width : 1),
          inwards_((side < top ? 1 : grid.width) * (side % 2 == 0 ? 1 : -1)),
          outermost_(means + (side % 2 == 0 ? 0 : (1 - lines_) * inwards_)),
          colour_(read(cell_at(0, middle)).colour) {}

    CF_INLINE const Mean* cell_at(int line, int i) const {
        return outermost_ + (line * inwards_ + middle_of(i, samples, length_) * along_);
    }
    static CF_INLINE float distance(Rgb first, const Rgb& second) {
        CF_UNROLL
        for (int c = 0; c < 3; c++)
            first.value[c] = abs(first.value[c] - second.value[c]);
        return greatest(first);
    }
    static CF_INLINE bool is_alike(float distance, float white) {
        return distance <= 0.0085f * white;
    }
    static CF_INLINE bool is_step(float distance, float white) { return distance > 0.025f * white; }
    CF_INLINE float distance_at(int line, int i) const {
        return distance(read(cell_at(line, i)).colour, colour_);
    }

    // Of some samples: how many have the bar's colour on this line, and how many are far from it
    // two lines further in. The line between may hold both.
    using Counts = Vector<int, 2>;
    CF_INLINE Counts counts_at(int line, float white, int first, int count) const {
        Counts counts{};
        if (line + 2 > lines_ * 2 / 5 || length_ < samples)
            return counts;
        CF_UNROLL_BY(2)
        for (int i = 0; i < count; i++) {
            counts[0] += is_alike(distance_at(line, first + i), white);
            counts[1] += is_step(distance_at(line + 2, first + i), white);
        }
        return counts;
    }

    // Where all of the outermost line is alike: the lines to leave out if the bar's last whole one
    // is this, and else 0. `counts` are of all samples.
    static CF_INLINE int depth_of(int line, const Counts& counts) {
        return counts[0] >= samples - 1 && counts[1] >= samples / 2 ? line + 2 : 0;
    }

private:
    int lines_;
    int length_;
    int along_;
    int inwards_;
    const Mean* outermost_;
    Rgb colour_;
};

CF_INLINE View view_inside(const Grid& grid, const int (&bars)[BarSearch::sides], float white) {
    return {bars[BarSearch::left],
            bars[BarSearch::top],
            grid.width - bars[BarSearch::left] - bars[BarSearch::right],
            grid.height - bars[BarSearch::top] - bars[BarSearch::bottom],
            white,
            {}};
}

CF_INLINE float whiteness(float luma) {
    return linearstep(0.97f, 0.985f, luma);
}
// By day, what is so dark is too near to be veiled: a dashboard, a pole or print.
CF_INLINE float dimness(float luma) {
    return linearstep(0.2f, 0.12f, luma);
}

struct alignas(16) Shade {
    Rgb darkest; // of the cell's blocks
    float paint; // 1 where all its pixels are equal, as no camera's are
};

// A cell with the view's white at 1.
struct Screened {
    Mean mean;
    Shade shade;
    float trust; // 0 where the prior says nothing: in black, in print and in blown highlights
};

struct ScreenedPlanes {
    Mean* means;
    Shade* shades;
    float* trust;
};

CF_INLINE Mean screened_mean(const Mean& mean, float white) {
    constexpr float noise = 0.001f; // a quarter of a code value at 8 bits
    const float scale = fast_reciprocal(white);
    return {scaled(mean.colour, scale), max(mean.edge * scale - noise, 0.0f)};
}

CF_INLINE Screened screened(const Cell& cell, const Colour& colour, float white) {
    const Transfer transfer = colour.transfer;
    const float scale = fast_reciprocal(white);
    const Mean mean = screened_mean(cell.mean, white);
    const Rgb darkest = scaled(cell.extremes.darkest, scale);
    const float strongest = greatest(mean.colour);
    // Haze would have faded a pure colour.
    const float ink = linearstep(0.3f, 0.15f, least(darkest) * fast_reciprocal(strongest + 1e-6f)) *
                      linearstep(0.15f, 0.3f, strongest);

    const float peak = cell.peak * scale;
    const float sdr_peak = transfer == Transfer::sdr ? peak : curve_of(transfer).to_sdr(peak);
    // Small print falls short of white, but it is bright and thinner than a block.
    const float stroke = linearstep(0.8f, 0.87f, sdr_peak) *
                         linearstep(0.2f, 0.3f, sdr_peak - cell.extremes.brightest * scale);
    // Dark print has corners, and more contrast within a cell than haze leaves.
    const float shadow = colour.luma(darkest);
    const float print = linearstep(0.55f, 0.4f, shadow * fast_reciprocal(max(sdr_peak, 0.1f))) *
                        linearstep(0.01f, 0.03f, mean.edge);
    // These may also be a near, clear part of the scene, so they keep some weight.
    const float nearness = max(max(ink, print), dimness(shadow));
    const float blackness = linearstep(0.03f, 0.015f, sdr_peak);
    const float doubt = max(max(whiteness(peak), stroke), max(blackness, 0.7f * nearness));
    const float paint = linearstep(0.0006f, 0.0002f, abs(sdr_peak - colour.luma(mean.colour)));
    return {mean, {darkest, paint}, 1 - doubt};
}

// Lifts a cell out of its neighbours' dark channel, as far as it is not trusted.
CF_INLINE Rgb as_evidence(Rgb darkest, float trust) {
    CF_UNROLL
    for (float& value : darkest.value)
        value += 1 - trust;
    return darkest;
}

// A cell among its neighbours.
struct alignas(16) Patch {
    Rgb darkest;
    float trust; // the least within one cell, which a letter spoils too; 0 outside the view
};

} // namespace cf::dehaze
