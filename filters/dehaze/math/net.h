// SPDX-License-Identifier: LGPL-2.1-or-later
// The net that steers mode=auto. It looks at each of a few regions alone, lets them vote on their
// own weight, and gives some numbers for the frame. The vote is held once with each side as the
// foot, so it can tell a dashboard from furniture and yet not know which way is up.
// tools/train-haze-net makes its weights.
#pragma once

#include "filters/dehaze/math/print.h"

namespace cf::dehaze {

constexpr int regions_across = 8;
constexpr int regions_down = 5;
constexpr int regions = regions_across * regions_down;
constexpr int region_side = 8; // in points
constexpr int region_points = region_side * region_side;
constexpr int features = 8;
constexpr int region_spots = region_points / 4; // each of two by two points
constexpr int spot_inputs = 3 * features;
constexpr int spot_channels = 32;
constexpr int quarter_channels = 64;
constexpr int pooled = 48;
constexpr int votes = 16; // each is for three of the pooled values
constexpr int sides = 4;
constexpr int place_numbers = 3;
constexpr int net_width = pooled + votes;
constexpr int answers = 8;

template <int Inputs, int Outputs>
struct alignas(16) Layer {
    float weights[Inputs][Outputs];
    float biases[Outputs];
};

// The same as a GPU reads it. A weight has three decimals, so it is held in thousandths. Some lanes
// share each output, four inputs at a time, and what a warp reads at once lies together.
template <int Inputs, int Outputs>
struct alignas(16) LayerByOutput {
    static constexpr int parts = Inputs < 32 ? 2 : Outputs < 16 ? 16 : 8;
    static constexpr int fours = Inputs / (4 * parts);
    static_assert(Inputs % (4 * parts) == 0);

    int16_t thousandths[fours][Outputs][4 * parts];
    float biases[Outputs];
};

// Three things that a region has found, and then the logarithm of their weight.
struct alignas(16) Ballot : Vector<float, 4> {};

template <template <int, int> class Dense>
struct Layers {
    Dense<spot_inputs, spot_channels> spots;
    // Each of these two takes the means, and then the maxima, of two by two of the last.
    Dense<2 * spot_channels, quarter_channels> quarters;
    Dense<2 * quarter_channels, net_width> region;
    // For each side: the pooled regions, and then the Overview.
    Dense<net_width, net_width> frame;
    // The means, and then the maxima, over the sides.
    Dense<2 * net_width, net_width> hidden;
    Dense<net_width, answers> answer;
    // What each number of a region's Place adds to its ballots.
    Ballot leanings[votes][place_numbers];
};
using Net = Layers<Layer>;
using NetByOutput = Layers<LayerByOutput>;

extern const Net trained_net;
extern const NetByOutput trained_net_by_output;

// A point stands for two by two cells.
struct PointCells {
    Mean means[4];
    Rgb darkest[4];
};

// The cells that the net sees of one region. An upright frame is read on its side.
class NetWindow {
public:
    CF_INLINE NetWindow(const Grid& grid, const View& view, int region)
        : grid_(grid), view_(view),
          region_(turned(region % regions_across, region / regions_across)),
          steps_(turned(regions_down, regions_across)) {}

    // These count half points from the region's corner.
    CF_INLINE int column(int x) const { return line(view_.columns(grid_), region_.x, x, steps_.x); }
    CF_INLINE int row(int y) const {
        return view_.banners.stand_in(line(view_.rows(grid_), region_.y, y, steps_.y));
    }
    // The points are in Z order.
    CF_INLINE CellPlace corner_of(int point) const {
        const auto even_bits = [](int bits) {
            return (bits & 1) | (bits >> 1 & 2) | (bits >> 2 & 4);
        };
        return turned(2 * even_bits(point), 2 * even_bits(point >> 1));
    }

private:
    CF_INLINE CellPlace turned(int along, int across) const {
        const bool is_upright = grid_.height > grid_.width;
        return {is_upright ? across : along, is_upright ? along : across};
    }
    // `steps` is the other side's count of regions, which gives both sides one constant divisor.
    static CF_INLINE int line(const Span& span, int region, int within, int steps) {
        return span.line_at((2 * (2 * region_side * region + within) + 1) * steps,
                            4 * region_side * regions);
    }

    const Grid& grid_;
    const View& view_;
    CellPlace region_;
    CellPlace steps_;
};

struct PointPlaces {
    CellPlace of_cell[4];

    // The two functions are a NetWindow's, or tables of them.
    template <class Column, class Row>
    static CF_INLINE PointPlaces from(CellPlace corner, const Column& column, const Row& row) {
        const int left = column(corner.x);
        const int right = column(corner.x + 1);
        const int top = row(corner.y);
        const int bottom = row(corner.y + 1);
        return {{{left, top}, {right, top}, {left, bottom}, {right, bottom}}};
    }

    CF_INLINE void avoid(const Prints& prints) {
        CF_UNROLL
        for (CellPlace& place : of_cell)
            place.y = prints.stand_in(place);
    }

    // `Dark` is Shade or Extremes.
    template <class Dark>
    CF_INLINE PointCells cells_in(const Grid& grid, const Mean* means, const Dark* darks) const {
        PointCells cells;
        CF_UNROLL
        for (int i = 0; i < 4; i++) {
            const int index = of_cell[i].y * grid.width + of_cell[i].x;
            cells.means[i] = read(means + index);
            cells.darkest[i] = read(darks + index).darkest;
        }
        return cells;
    }
};

struct Point {
    Mean mean;
    Extremes extremes; // of its cells
};

// The net has learnt these weights, whatever the frame's own.
CF_INLINE float net_luma(const Rgb& colour) {
    return 0.299f * colour.value[0] + 0.587f * colour.value[1] + 0.114f * colour.value[2];
}

// The cells are screened.
CF_INLINE Point point_of(const PointCells& cells) {
    Vector<float, 4> sum{};
    Rgb darkest{{1e9f, 1e9f, 1e9f}};
    float brightest = 0;
    CF_UNROLL
    for (int i = 0; i < 4; i++) {
        sum = sum + bit_cast<Vector<float, 4>>(cells.means[i]);
        darkest = darker(darkest, cells.darkest[i]);
        brightest = max(brightest, net_luma(cells.means[i].colour));
    }
    return {bit_cast<Mean>(sum * 0.25f), {darkest, brightest}};
}

CF_INLINE Vector<float, features> features_of(const Point& point) {
    const Mean& mean = point.mean;
    const auto& [darkest, brightest] = point.extremes;
    const auto& [red, green, blue] = mean.colour.value;
    const float luma = net_luma(mean.colour);
    // Most are ratios, which the exposure hardly changes.
    const float scale = fast_reciprocal(luma + 0.04f);
    return {{4 * min(luma, 1.0f) - 2, 2 * (red - blue) * scale,
             2 * (2 * green - red - blue) * scale, 4 * least(darkest) * scale - 2,
             4 * fast_sqrt((brightest - net_luma(darkest)) * scale + 0.01f) - 2,
             8 * fast_sqrt(mean.edge * scale + 0.002f) - 1.5f,
             6 * fast_sqrt(saturate(least(darkest)) + 0.01f) - 3,
             6 * fast_sqrt(saturate(net_luma(darkest)) + 0.01f) - 3.5f}};
}

CF_INLINE float mean_of_four(float a, float b, float c, float d) {
    return 0.25f * ((a + b) + (c + d));
}
CF_INLINE float greatest_of_four(float a, float b, float c, float d) {
    return max(max(a, b), max(c, d));
}

// Sets a spot's three inputs for one feature of its four points.
CF_INLINE void summarise(const Vector<float, features>* points, int feature, float* inputs) {
    const float a = points[0][feature];
    const float b = points[1][feature];
    const float c = points[2][feature];
    const float d = points[3][feature];
    inputs[feature] = mean_of_four(a, b, c, d);
    inputs[features + feature] = min(min(a, b), min(c, d));
    inputs[2 * features + feature] = greatest_of_four(a, b, c, d);
}

// Where a region lies, if one side of the view is taken as its foot.
using Place = Vector<float, place_numbers>;

CF_INLINE Place place_of(int column, int row, int side) {
    const float x = static_cast<float>(column) * (2.0f / (regions_across - 1)) - 1;
    const float y = static_cast<float>(row) * (2.0f / (regions_down - 1)) - 1;
    const float down = side < 2 ? x : y;
    const float across = side < 2 ? y : x;
    return {{side % 2 == 0 ? down : -down, down * down, across * across}};
}

CF_INLINE Vector<float, 4> leaned(Vector<float, 4> ballot, const Ballot (&leanings)[place_numbers],
                                  const Place& place) {
    CF_UNROLL
    for (int i = 0; i < place_numbers; i++)
        ballot = ballot + leanings[i] * place[i];
    return ballot;
}

// What a leaned ballot adds to the sums of its three values, and to that of their weight.
CF_INLINE Vector<float, 4> weighed(Vector<float, 4> ballot) {
    const float weight = power_of_two(1.44269504f * clamp(ballot[3], -8.0f, 8.0f));
    CF_UNROLL
    for (int i = 0; i < 3; i++)
        ballot[i] = weight * max(ballot[i], 0.0f);
    ballot[3] = weight;
    return ballot;
}

// Over the trusted cells.
struct Spread {
    float mean;
    float deviation;
};

// What the net is told of the whole view, and then zeros.
using Overview = Vector<float, net_width - pooled>;

CF_INLINE Overview overview_of(const Rgb& airlight, Spread dark, Spread luma) {
    const auto centred = [&](int c) { return 4 * min(airlight.value[c], 1.0f) - 3; };
    return {{centred(0), centred(1), centred(2), 4 * dark.mean - 2, 4 * luma.mean - 2,
             8 * dark.deviation - 1, 8 * luma.deviation - 1}};
}

// What the net says of a frame. None of it has a unit of light.
struct Steering {
    float level;      // of the haze; with_raised_level holds it to 0..1
    float share;      // of the believed veil, to take out
    float sure_veil;  // believed with no detail to show for it
    float own_veil;   // what the scene would have with no haze; may be below 0
    float brightness; // the share of the lost mean luma to give back
    float most_haze;  // the share of a pixel's light that may be taken for haze
    float airlight_gain;
    float airlight_tint; // scales its distance from gray
};

using Answer = Vector<float, answers>;

CF_INLINE Steering steering_from(const Answer& answer) {
    const auto logistic = [](float x) {
        return fast_reciprocal(1 + power_of_two(clamp(-1.44269504f * x, -60.0f, 60.0f)));
    };
    const float gain = power_of_two(0.8f * logistic(answer[5]) - 0.5f);
    // The veils are measured against the airlight as it was found.
    return {0.25f * answer[0],
            (0.6f + 0.5f * logistic(answer[1])) * fast_reciprocal(gain),
            logistic(answer[2]) * gain,
            0.3f * logistic(answer[3]) - 0.1f,
            max(1.2f * logistic(answer[4]) - 0.3f, 0.0f),
            0.75f + 0.2f * logistic(answer[7]),
            gain,
            0.4f + 1.2f * logistic(answer[6])};
}

} // namespace cf::dehaze
