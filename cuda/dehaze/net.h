// SPDX-License-Identifier: LGPL-2.1-or-later
// The nets on a GPU, side by side: a block for each region, and then one for the frame.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

// A thread's weights for one output of one net's layer. `Groups` threads share out the places, and
// `Parts` neighbouring lanes each sum. They are read when it is made, so that hides the wait.
template <int Groups, int Parts, int Inputs, int Outputs>
class LayerShare {
public:
    // Given the first net's.
    CF_DEVICE explicit LayerShare(const Layer<Inputs, Outputs>& first) {
        const auto& layer = *reinterpret_cast<const Layer<Inputs, Outputs>*>(
            reinterpret_cast<const uint8_t*>(&first) + net() % net_count * sizeof(Net));
        bias_ = load<float>(layer.biases + output());
        CF_UNROLL
        for (int i = 0; i < Inputs / Parts; i++)
            weights_[i] = load<float>(&layer.weights[part()][output()] + i * Parts * Outputs);
    }

    // For the whole block, which then waits at sync_block. A net's inputs lie `net_step` after the
    // last one's, and its results right after.
    template <int Places>
    CF_DEVICE void run(const float* from, int net_step, float* to, bool rectifies = true) const {
        static_assert(Groups * Outputs * Parts % warp_size == 0 && Places % Groups == 0);
        if (net() >= net_count)
            return;
        CF_UNROLL
        for (int first = 0; first < Places; first += Groups) {
            const int place = first + digit(Parts * Outputs, Groups);
            const float* const inputs = from + (net() * net_step + place * Inputs + part());
            float sum = 0;
            CF_UNROLL
            for (int i = 0; i < Inputs / Parts; i++)
                sum += weights_[i] * inputs[i * Parts];
            sum = bias_ + reduce_warp<Parts>(sum, [](float a, float b) { return a + b; });
            if (part() == 0)
                to[(net() * Places + place) * Outputs + output()] =
                    rectifies ? max(sum, 0.0f) : sum;
        }
    }

private:
    static CF_DEVICE int digit(unsigned unit, unsigned base) {
        return static_cast<int>(static_cast<unsigned>(thread_x()) / unit % base);
    }
    static CF_DEVICE int part() { return digit(1, Parts); }
    static CF_DEVICE int output() { return digit(Parts, Outputs); }
    static CF_DEVICE int net() { return digit(Parts * Outputs * Groups, 1024); }

    float bias_;
    float weights_[Inputs / Parts];
};

template <int Groups, int Parts, int Inputs, int Outputs>
CF_DEVICE LayerShare<Groups, Parts, Inputs, Outputs> share_of(const Layer<Inputs, Outputs>& layer) {
    return LayerShare<Groups, Parts, Inputs, Outputs>(layer);
}

CF_DEVICE void look_at_region(const EstimateArgs& args, int region) {
    static_assert(net_count * 8 * channels <= measure_groups * grid_side);
    CF_SHARED Vector<float, features> seen[region_points];
    CF_SHARED float points[net_count * 16 * channels];
    CF_SHARED float quarters[net_count * 4 * channels];
    const auto first = share_of<8, 1>(args.nets->points);
    if (thread_x() < region_points)
        seen[thread_x()] = features_at(args.cells, args.grid, load<View>(&args.findings->view),
                                       region, thread_x());
    sync_block();
    const auto second = share_of<2, 4>(args.nets->quarters);
    first.run<16>(seen[0].value, 0, points);
    sync_block();
    const auto third = share_of<1, 4>(args.nets->region);
    second.run<4>(points, 16 * channels, quarters);
    sync_block();
    third.run<1>(quarters, 4 * channels, args.findings->region_results[region][0], false);
}

// For the whole block, which then waits at sync_block.
CF_DEVICE void pool_regions(const Findings& findings, float* inputs) {
    constexpr int lanes = 2;
    constexpr int net_threads = pooled * lanes;
    static_assert(regions % lanes == 0 && net_threads % warp_size == 0 &&
                  net_count * net_threads <= steer_threads);
    const int net = thread_x() / net_threads;
    const int i = thread_x() % net_threads / lanes;
    if (net >= net_count)
        return;
    Vector<float, 2> sums{};
    CF_UNROLL
    for (int first = 0; first < regions; first += lanes)
        sums = sums + vote_on(findings.region_results[first + thread_x() % lanes][net], i);
    sums = reduce_warp<lanes>(sums, [](auto a, auto b) { return a + b; });
    if (thread_x() % lanes == 0)
        inputs[net * net_width + i] = sums[0] * fast_reciprocal(sums[1]);
}

} // namespace cf::dehaze
