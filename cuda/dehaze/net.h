// SPDX-License-Identifier: LGPL-2.1-or-later
// The net's layers on a GPU, and the vote of its regions.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

// Values in shared memory, which are read four at a time.
template <int Count>
struct alignas(16) Values {
    float value[Count];
};

// A thread's weights for one output of a layer. `Groups` threads share out the places. They are
// read when it is made, so that hides the wait.
template <int Groups, int Inputs, int Outputs>
class LayerShare {
public:
    CF_DEVICE explicit LayerShare(const LayerByOutput<Inputs, Outputs>& layer) {
        if (!has_work())
            return;
        bias_ = load<float>(layer.biases + output());
        CF_UNROLL
        for (int i = 0; i < fours; i++)
            weights_[i] = load<Words<2>>(&layer.thousandths[i][output()][4 * part()]);
    }

    // Both are for the whole block, which then waits at sync_block. put(output, sum) takes each
    // result.
    template <class Put>
    CF_DEVICE void run(const Values<Inputs>& from, const Put& put) const {
        if (!has_work())
            return;
        const float sum = sum_of(from);
        if (part() == 0)
            put(output(), sum);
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
    static constexpr int parts = LayerByOutput<Inputs, Outputs>::parts;
    static constexpr int fours = LayerByOutput<Inputs, Outputs>::fours;
    static constexpr int threads = Groups * Outputs * parts;
    static_assert(threads % warp_size == 0 && threads <= measure_threads);

    static CF_DEVICE bool has_work() { return thread_x() < threads; }
    static CF_DEVICE int digit(unsigned unit, unsigned base) {
        return static_cast<int>(static_cast<unsigned>(thread_x()) / unit % base);
    }
    static CF_DEVICE int part() { return digit(1, parts); }
    static CF_DEVICE int output() { return digit(parts, Outputs); }
    static CF_DEVICE int group() { return digit(parts * Outputs, Groups); }
    static CF_DEVICE int input(int four) { return 4 * (four * parts + part()); }

    CF_DEVICE float sum_of(const Values<Inputs>& from) const {
        float sum = 0;
        CF_UNROLL
        for (int k = 0; k < fours; k++) {
            const auto four = read_whole(reinterpret_cast<const Values<4>*>(from.value + input(k)));
            CF_UNROLL
            for (int i = 0; i < 4; i++) {
                const uint32_t pair = weights_[k].word[i / 2];
                const auto weight =
                    static_cast<int32_t>(i % 2 == 0 ? pair << 16 : pair & 0xFFFF0000);
                sum += static_cast<float>(weight) * four.value[i];
            }
        }
        return bias_ +
               0.001f / 0x10000 * reduce_warp<parts>(sum, [](float a, float b) { return a + b; });
    }

    float bias_ = 0;
    Words<2> weights_[fours] = {};
};

template <int Groups = 1, int Inputs, int Outputs>
CF_DEVICE LayerShare<Groups, Inputs, Outputs>
share_of(const LayerByOutput<Inputs, Outputs>& layer) {
    return LayerShare<Groups, Inputs, Outputs>(layer);
}

constexpr int pool_threads = sides * votes * regions_across;

// For the first pool_threads of a block, which then wait at sync_block. A thread takes one vote of
// a column of regions, as seen from one side.
CF_DEVICE void pool_regions(const EstimateArgs& args, Values<net_width> (&of_side)[sides]) {
    const auto thread = static_cast<unsigned>(thread_x());
    const auto column = static_cast<int>(thread % regions_across);
    const auto vote = static_cast<int>(thread / regions_across % votes);
    const auto side = static_cast<int>(thread / regions_across / votes);
    Ballot leanings[place_numbers];
    CF_UNROLL
    for (int i = 0; i < place_numbers; i++)
        leanings[i] = load<Ballot>(&args.net->leanings[vote][i]);
    Vector<float, 4> sums{};
    CF_UNROLL
    for (int row = 0; row < regions_down; row++)
        sums =
            sums + weighed(leaned(
                       load<Ballot>(&args.findings->ballots[vote][row * regions_across + column]),
                       leanings, place_of(column, row, side)));
    sums = reduce_warp<regions_across>(sums, [](auto a, auto b) { return a + b; });
    if (column > 0)
        return;
    CF_UNROLL
    for (int i = 0; i < 3; i++)
        of_side[side].value[3 * vote + i] = sums[i] * fast_reciprocal(sums[3]);
}

} // namespace cf::dehaze
