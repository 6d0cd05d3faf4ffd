// SPDX-License-Identifier: LGPL-2.1-or-later
// The net on the CPU.
#include <algorithm>
#include <cstring>

#include "filters/dehaze/cpu.h"

namespace cf::dehaze {
namespace {

// At `Places` places, whose sums stay in registers.
template <int Places, int Inputs, int Outputs>
void run_layer(const Layer<Inputs, Outputs>& layer, const float* from, float* to,
               bool rectifies = true) {
    widely_vectorised([=, &layer] {
        float sums[Places][Outputs];
        for (auto& place : sums)
            std::copy_n(layer.biases, Outputs, place);
        for (int i = 0; i < Inputs; i++)
#pragma GCC unroll 4
            for (int place = 0; place < Places; place++) {
                const float value = from[place * Inputs + i];
#pragma omp simd
                for (int o = 0; o < Outputs; o++)
                    sums[place][o] += value * layer.weights[i][o];
            }
        for (int place = 0; place < Places; place++)
            for (int o = 0; o < Outputs; o++)
                to[place * Outputs + o] = rectifies ? max(sums[place][o], 0.0f) : sums[place][o];
    });
}

// At four places: the means of its results, and then their maxima.
template <int Inputs, int Outputs>
void run_pooled(const Layer<Inputs, Outputs>& layer, const float* from, float* to) {
    float each[4][Outputs];
    run_layer<4>(layer, from, each[0]);
    for (int o = 0; o < Outputs; o++) {
        to[o] = mean_of_four(each[0][o], each[1][o], each[2][o], each[3][o]);
        to[Outputs + o] = greatest_of_four(each[0][o], each[1][o], each[2][o], each[3][o]);
    }
}

void look_at_region(const ScreenedPlanes& cells, const Grid& grid, const View& view,
                    const Prints& prints, int region, float* results) {
    float spots[region_spots * spot_inputs];
    const NetWindow window(grid, view, region);
    int columns[2 * region_side], rows[2 * region_side];
    for (int i = 0; i < 2 * region_side; i++) {
        columns[i] = window.column(i);
        rows[i] = window.row(i);
    }
    vectorised([&] {
        alignas(64) Point points[region_points];
        for (int i = 0; i < region_points; i++) {
            auto places = PointPlaces::from(
                window.corner_of(i), [&](int x) { return columns[x]; },
                [&](int y) { return rows[y]; });
            places.avoid(prints);
            points[i] = point_of(places.cells_in(grid, cells.means, cells.shades));
        }
        alignas(64) Vector<float, features> found[region_points];
        CF_NO_OVERLAP
        for (int i = 0; i < region_points; i++) {
            const Vector<float, features> own = features_of(points[i]);
#pragma GCC unroll 8
            for (int feature = 0; feature < features; feature++)
                found[i][feature] = own[feature];
        }
        for (ptrdiff_t spot = 0; spot < region_spots; spot++)
#pragma omp simd
            for (int feature = 0; feature < features; feature++)
                summarise(found + 4 * spot, feature, spots + spot * spot_inputs);
    });
    float quarters[4 * 2 * spot_channels];
    float whole[2 * quarter_channels];
    for (ptrdiff_t quarter = 0; quarter < 4; quarter++)
        run_pooled(trained_net.spots, spots + quarter * 4 * spot_inputs,
                   quarters + quarter * 2 * spot_channels);
    run_pooled(trained_net.quarters, quarters, whole);
    run_layer<1>(trained_net.region, whole, results, false);
}

// The frame layer's inputs from the regions, as seen from one side.
void pool_regions(const Ballot (&ballots)[regions][votes], int side, float* pooled_values) {
    alignas(64) float sums[4][votes] = {};
    widely_vectorised([&] {
        for (int region = 0; region < regions; region++) {
            const Place place = place_of(region % regions_across, region / regions_across, side);
            alignas(64) float leant[votes][4];
            for (int vote = 0; vote < votes; vote++) {
                const auto own = leaned(ballots[region][vote], trained_net.leanings[vote], place);
                std::copy_n(own.value, 4, leant[vote]);
            }
#pragma GCC unroll 1
            for (int vote = 0; vote < votes; vote++) {
                const auto& own = leant[vote];
                const Vector<float, 4> found = weighed({{own[0], own[1], own[2], own[3]}});
#pragma GCC unroll 4
                for (int i = 0; i < 4; i++)
                    sums[i][vote] += found[i];
            }
        }
    });
    for (int i = 0; i < pooled; i++)
        pooled_values[i] = sums[i % 3][i / 3] / sums[3][i / 3];
}

} // namespace

Steering ask_net(Cpu& cpu, const ScreenedPlanes& cells, const Grid& grid, const View& view,
                 const Prints& prints, const Overview& overview) {
    Ballot ballots[regions][votes];
    cpu.in_stripes(regions, [&](Stripe part) {
        for (int region = part.begin; region < part.end; region++) {
            float results[net_width];
            look_at_region(cells, grid, view, prints, region, results);
            std::memcpy(ballots[region], results, sizeof results);
        }
    });
    float of_side[sides * net_width];
    for (int side = 0; side < sides; side++) {
        float* const inputs = of_side + ptrdiff_t{side} * net_width;
        pool_regions(ballots, side, inputs);
        std::ranges::copy(overview.value, inputs + pooled);
    }
    float of_sides[2 * net_width];
    float last[net_width];
    run_pooled(trained_net.frame, of_side, of_sides);
    run_layer<1>(trained_net.hidden, of_sides, last);
    Answer answer;
    run_layer<1>(trained_net.answer, last, answer.value, false);
    return steering_from(answer);
}

} // namespace cf::dehaze
