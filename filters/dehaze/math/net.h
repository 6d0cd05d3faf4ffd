// SPDX-License-Identifier: LGPL-2.1-or-later
// The net that steers mode=auto. It looks at each of a few regions alone, lets them vote on their
// own weight, and gives some numbers for the frame. tools/train-haze-net makes its weights.
#pragma once

#include "filters/dehaze/math/view.h"

namespace cf::dehaze {

constexpr int regions_across = 8;
constexpr int regions_down = 5;
constexpr int regions = regions_across * regions_down;
constexpr int region_side = 8; // in points
constexpr int region_points = region_side * region_side;
constexpr int features = 10;
constexpr int channels = 32;
constexpr int pooled = 48;
constexpr int votes = 16; // each is for every 16th of the pooled values
constexpr int net_width = pooled + votes;
constexpr int answers = 8;

template <int Inputs, int Outputs>
struct alignas(16) Layer {
    float weights[Inputs][Outputs];
    float biases[Outputs];
};

struct Net {
    // Each of these takes the results of two by two of the last, which lie in a row.
    Layer<4 * features, channels> points;
    Layer<4 * channels, channels> quarters;
    Layer<4 * channels, net_width> region;
    // The pooled regions, the airlight, and then zeros.
    Layer<net_width, net_width> frame;
    Layer<net_width, net_width> hidden;
    Layer<net_width, answers> answer;
};

// Their answers are averaged. Nets that were trained alike err on different pictures.
constexpr int net_count = 2;
extern const Net trained_nets[net_count];

// A point stands for two by two cells. Those of a region are in Z order.
CF_INLINE Vector<float, features> features_at(const ScreenedPlanes& cells, const Grid& grid,
                                              const View& view, int region, int point) {
    constexpr int across = regions_across * region_side;
    constexpr int down = regions_down * region_side;
    const auto even_bits = [](int bits) { return (bits & 1) | (bits >> 1 & 2) | (bits >> 2 & 4); };
    const int x = region % regions_across * region_side + even_bits(point);
    const int y = region / regions_across * region_side + even_bits(point >> 1);
    // The net has learnt these, whatever the frame's own.
    const auto luma_of = [](const Rgb& colour) {
        return 0.299f * colour.value[0] + 0.587f * colour.value[1] + 0.114f * colour.value[2];
    };
    Vector<float, 4> sum{};
    Rgb darkest{{1e9f, 1e9f, 1e9f}};
    float brightest = 0;
    float ink = 0;
    CF_UNROLL
    for (int i = 0; i < 4; i++) {
        const int index = view.cell(grid, 2 * x + i % 2, 2 * across, 2 * y + i / 2, 2 * down);
        const Mean mean = read(cells.means + index);
        const Shade shade = read(cells.shades + index);
        sum = sum + bit_cast<Vector<float, 4>>(mean);
        darkest = darker(darkest, shade.darkest);
        brightest = max(brightest, luma_of(mean.colour));
        ink += shade.ink;
    }
    const auto mean = bit_cast<Mean>(sum * 0.25f);
    const auto [red, green, blue] = mean.colour.value;
    const float luma = luma_of(mean.colour);
    // Most are ratios, which the exposure hardly changes.
    const float scale = fast_reciprocal(luma + 0.04f);
    return {{4 * min(luma, 1.0f) - 2, 2 * (red - blue) * scale,
             2 * (2 * green - red - blue) * scale, 4 * least(darkest) * scale - 2,
             4 * fast_sqrt((brightest - luma_of(darkest)) * scale + 0.01f) - 2,
             8 * fast_sqrt(mean.edge * scale + 0.002f) - 1.5f, 0.25f * ink,
             static_cast<float>(y) * (2.0f / (down - 1)) - 1,
             6 * fast_sqrt(saturate(least(darkest)) + 0.01f) - 3,
             6 * fast_sqrt(saturate(luma_of(darkest)) + 0.01f) - 3.5f}};
}

// What a region adds to pooled value i: its weighted value, and its weight.
CF_INLINE Vector<float, 2> vote_on(const float* region_results, int i) {
    const float vote = clamp(read(region_results + pooled + i % votes), -8.0f, 8.0f);
    const float weight = power_of_two(1.44269504f * vote);
    return {{weight * max(read(region_results + i), 0.0f), weight}};
}

// Input i of the frame's layer, from `pooled` on.
CF_INLINE float airlight_input(const Rgb& airlight, int i) {
    const auto [red, green, blue] = airlight.value;
    const int c = i - pooled;
    return c < 3 ? 4 * min(c == 0 ? red : c == 1 ? green : blue, 1.0f) - 3 : 0;
}

// What the net says of a frame. None of it has a unit of light.
struct Steering {
    float level;      // of the haze
    float share;      // of the believed veil, to take out
    float sure_veil;  // believed with no detail to show for it
    float own_veil;   // what the scene would have with no haze
    float brightness; // the share of the lost mean luma to give back
    float most_haze;  // the share of a pixel's light that may be taken for haze
    float airlight_gain;
    float airlight_tint; // scales its distance from gray
};

using Answer = Vector<float, answers>;

// From the sum over the nets.
CF_INLINE Steering steering_from(const Answer& total) {
    const Answer answer = total * (1.0f / net_count);
    const auto logistic = [](float x) {
        return fast_reciprocal(1 + power_of_two(clamp(-1.44269504f * x, -60.0f, 60.0f)));
    };
    const float gain = power_of_two(0.8f * logistic(answer[5]) - 0.5f);
    // The veils are measured against the airlight as it was found.
    return {saturate(0.25f * answer[0]),
            (0.6f + 0.5f * logistic(answer[1])) * fast_reciprocal(gain),
            logistic(answer[2]) * gain,
            0.2f * logistic(answer[3]),
            logistic(answer[4]),
            0.8f + 0.15f * logistic(answer[7]),
            gain,
            0.4f + 1.2f * logistic(answer[6])};
}

} // namespace cf::dehaze
