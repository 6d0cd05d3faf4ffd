// SPDX-License-Identifier: LGPL-2.1-or-later
// The net on a GPU: a block for each region, and then one for the frame.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

// Values in shared memory, which are read four at a time.
template <int Count>
struct alignas(16) Values {
    float value[Count];
};

// A thread's weights for one output of a layer. `Groups` threads share out the places, and `Parts`
// neighbouring lanes each sum. They are read when it is made, so that hides the wait.
template <int Groups, int Parts, int Inputs, int Outputs>
class LayerShare {
public:
    CF_DEVICE explicit LayerShare(const Layer<Inputs, Outputs>& layer) {
        if (!has_work())
            return;
        bias_ = load<float>(layer.biases + output());
        CF_UNROLL
        for (int i = 0; i < Inputs / Parts; i++)
            weights_[i] = load<float>(&layer.weights[input(i)][output()]);
    }

    // Both are for the whole block, which then waits at sync_block.
    CF_DEVICE void run(const Values<Inputs>& from, float* to, bool rectifies = true) const {
        if (!has_work())
            return;
        const float sum = sum_of(from);
        if (part() == 0)
            to[output()] = rectifies ? max(sum, 0.0f) : sum;
    }

    // Each group takes four places, and leaves the means and the maxima of their results.
    CF_DEVICE void run_pooled(const Values<Inputs>* from, Values<2 * Outputs>* to) const {
        if (!has_work())
            return;
        float each[4];
        CF_UNROLL
        for (int i = 0; i < 4; i++)
            each[i] = max(sum_of(from[4 * group() + i]), 0.0f);
        if (part() > 0)
            return;
        float* const results = to[group()].value + output();
        results[0] = mean_of_four(each[0], each[1], each[2], each[3]);
        results[Outputs] = greatest_of_four(each[0], each[1], each[2], each[3]);
    }

private:
    static constexpr int threads = Groups * Outputs * Parts;
    static_assert(threads % warp_size == 0 && threads <= steer_threads &&
                  Inputs % (4 * Parts) == 0);

    static CF_DEVICE bool has_work() { return thread_x() < threads; }
    static CF_DEVICE int digit(unsigned unit, unsigned base) {
        return static_cast<int>(static_cast<unsigned>(thread_x()) / unit % base);
    }
    static CF_DEVICE int part() { return digit(1, Parts); }
    static CF_DEVICE int output() { return digit(Parts, Outputs); }
    static CF_DEVICE int group() { return digit(Parts * Outputs, Groups); }
    static CF_DEVICE int input(int i) { return 4 * part() + i / 4 * 4 * Parts + i % 4; }

    CF_DEVICE float sum_of(const Values<Inputs>& from) const {
        float sum = 0;
        CF_UNROLL
        for (int first = 0; first < Inputs / Parts; first += 4) {
            const auto four = *reinterpret_cast<const Values<4>*>(from.value + input(first));
            CF_UNROLL
            for (int i = 0; i < 4; i++)
                sum += weights_[first + i] * four.value[i];
        }
        return bias_ + reduce_warp<Parts>(sum, [](float a, float b) { return a + b; });
    }

    float bias_ = 0;
    float weights_[Inputs / Parts] = {};
};

template <int Groups, int Parts, int Inputs, int Outputs>
CF_DEVICE LayerShare<Groups, Parts, Inputs, Outputs> share_of(const Layer<Inputs, Outputs>& layer) {
    return LayerShare<Groups, Parts, Inputs, Outputs>(layer);
}

// The block's last warps find the features, while the first ones fetch their weights.
CF_DEVICE void look_at_region(const EstimateArgs& args, int region) {
    CF_SHARED Vector<float, features> points[region_points];
    CF_SHARED Values<spot_inputs> spots[region_spots];
    CF_SHARED Values<2 * spot_channels> quarters[4];
    CF_SHARED Values<2 * quarter_channels> whole;
    if (const int point = thread_x() - (measure_groups * grid_side - region_points); point >= 0) {
        points[point] =
            features_at(args.cells, args.grid, load<View>(&args.findings->view), region, point);
        sync_warp();
        CF_UNROLL
        for (int first = 0; first < features; first += 4)
            summarise(points + (point & ~3), first + point % 4, spots[point / 4].value);
    }
    const auto first = share_of<4, 2>(args.net->spots);
    const auto second = share_of<1, 4>(args.net->quarters);
    const auto third = share_of<1, 4>(args.net->region);
    sync_block();
    first.run_pooled(spots, quarters);
    sync_block();
    second.run_pooled(quarters, &whole);
    sync_block();
    third.run(whole, args.findings->region_results[region], false);
}

// For the whole block, which then waits at sync_block.
CF_DEVICE void pool_regions(const Findings& findings, float* inputs) {
    constexpr int lanes = 4;
    static_assert(regions % lanes == 0 && pooled * lanes % warp_size == 0 &&
                  pooled * lanes <= steer_threads);
    const int i = thread_x() / lanes;
    if (i >= pooled)
        return;
    Vector<float, 2> sums{};
    CF_UNROLL
    for (int first = 0; first < regions; first += lanes)
        sums = sums + vote_on(findings.region_results[first + thread_x() % lanes], i);
    sums = reduce_warp<lanes>(sums, [](auto a, auto b) { return a + b; });
    if (thread_x() % lanes == 0)
        inputs[i] = sums[0] * fast_reciprocal(sums[1]);
}

} // namespace cf::dehaze
