// SPDX-License-Identifier: LGPL-2.1-or-later
// The net on the CPU.
#include <algorithm>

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

using RegionFeatures = float[region_points * features];

void look_at_region(const Net& net, const RegionFeatures& seen, float* results) {
    float points[16 * channels];
    float quarters[4 * channels];
    for (ptrdiff_t quarter = 0; quarter < 4; quarter++)
        run_layer<4>(net.points, seen + quarter * 16 * features, points + quarter * 4 * channels);
    run_layer<4>(net.quarters, points, quarters);
    run_layer<1>(net.region, quarters, results, false);
}

Answer answer_of(const Net& net, const float (&results)[regions][net_width], const Rgb& airlight) {
    float first[net_width];
    float second[net_width];
    for (int i = 0; i < pooled; i++) {
        Vector<float, 2> sums{};
        for (const float* const region : results)
            sums = sums + vote_on(region, i);
        first[i] = sums[0] / sums[1];
    }
    for (int i = pooled; i < net_width; i++)
        first[i] = airlight_input(airlight, i);
    run_layer<1>(net.frame, first, second);
    run_layer<1>(net.hidden, second, first);
    Answer answer;
    run_layer<1>(net.answer, first, answer.value, false);
    return answer;
}

} // namespace

Steering ask_net(Cpu& cpu, const ScreenedPlanes& cells, const Grid& grid, const View& view,
                 const Rgb& airlight) {
    float results[net_count][regions][net_width];
    cpu.in_stripes(regions, [&](Stripe part) {
        for (int region = part.begin; region < part.end; region++) {
            RegionFeatures seen;
            vectorised([&] {
                for (int point = 0; point < region_points; point++)
                    std::copy_n(features_at(cells, grid, view, region, point).value, features,
                                seen + ptrdiff_t{point} * features);
            });
            for (int n = 0; n < net_count; n++)
                look_at_region(trained_nets[n], seen, results[n][region]);
        }
    });
    Answer total{};
    for (int n = 0; n < net_count; n++)
        total = total + answer_of(trained_nets[n], results[n], airlight);
    return steering_from(total);
}

} // namespace cf::dehaze
