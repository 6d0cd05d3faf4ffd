// SPDX-License-Identifier: LGPL-2.1-or-later
// From what the blocks of the last launch have found to the net's answer for the frame. Every block
// that needs it works it out, which costs less than another launch.
#pragma once

#include "cuda/dehaze/net.h"

namespace cf::dehaze {

// All but the gate have one weight.
struct alignas(16) EarlierSums {
    EarlierSum of[Measures::count];
};

struct Steered {
    View view;
    Steering steering;
    Lighting lighting;
    Removal own;
    Removal steadied;
    EarlierSums earlier;
};

// For threads from pool_threads on, which then wait at sync_block.
CF_DEVICE void sum_rows(const EstimateArgs& args, Sums& totals) {
    constexpr int lanes = 8;
    static_assert(pool_threads + terms * lanes == fit_threads && grid_side % (2 * lanes) == 0);
    const int term = (thread_x() - pool_threads) / lanes;
    const int last_pair = (args.grid.height - 1) & ~1;
    double sum = 0;
    CF_UNROLL
    for (int first = 0; first < grid_side; first += 2 * lanes) {
        const int y = first + 2 * (lane() % lanes);
        const auto two = load<Vector<double, 2>>(&args.findings->row_sums[term][min(y, last_pair)]);
        sum += (y < args.grid.height ? two[0] : 0) + (y + 1 < args.grid.height ? two[1] : 0);
    }
    sum = reduce_warp<lanes>(sum, [](double a, double b) { return a + b; });
    if (thread_x() % lanes == 0)
        totals[term] = sum;
}

// The frame's own, or that of its mean with the earlier ones.
CF_DEVICE Removal removal_of(const EstimateArgs& args, const Steering& steering,
                             const Rgb& airlight, float white, const EarlierSums& earlier,
                             bool is_steadied) {
    auto numbers = bit_cast<Numbers>(Measures{0, steering, scaled(airlight, white), {}, {}});
    constexpr int first = Measures::gate_index + 1;
    const float weight = earlier.of[first].weight;
    CF_UNROLL
    for (int i = first; i < Measures::ratios + 3; i++)
        numbers[i] =
            is_steadied ? EarlierSum{earlier.of[i].sum, weight}.mean_with(numbers[i]) : numbers[i];
    return removal_for(bit_cast<Measures>(numbers), white, args.colour, args.plan);
}

// For the whole block. fetch() starts the caller's own loads, which then arrive meanwhile.
template <class Fetch>
CF_DEVICE const Steered& steer(const EstimateArgs& args, const Fetch& fetch) {
    CF_SHARED Sums totals;
    CF_SHARED Values<net_width> of_side[sides];
    CF_SHARED Values<2 * net_width> of_sides;
    CF_SHARED Values<net_width> last;
    CF_SHARED Values<answers> answered;
    CF_SHARED Steered steered;
    constexpr int last_warp = fit_threads - warp_size; // has no part in a layer
    const int number = thread_x() - pool_threads;
    EarlierChoice choice{};
    if (number < 0) {
        pool_regions(args, of_side);
    } else {
        choice = load<EarlierChoice>(args.findings->earlier + min(number, Measures::count - 1));
        // A word for each lane: what all lanes read alike is waited for at once.
        const int word = number % words_in<View>;
        const auto view_word =
            load<uint32_t>(reinterpret_cast<const uint32_t*>(&args.findings->view) + word);
        load_here(choice);
        load_here(view_word);
        sum_rows(args, totals);
        if (number == word)
            reinterpret_cast<uint32_t*>(&steered.view)[word] = view_word;
    }
    // These are needed last, so they must not go out first.
    const auto frame = share_of(args.net->frame);
    const auto hidden = share_of(args.net->hidden);
    const auto answer = share_of(args.net->answer);
    sync_block();

    if (const int side = thread_x() - last_warp; side >= 0 && side < sides) {
        const Lighting lighting = lighting_from(totals, steered.view);
        const Overview overview = overview_of(lighting.airlight, lighting.dark, lighting.luma);
        CF_UNROLL
        for (int i = pooled; i < net_width; i++)
            of_side[side].value[i] = overview[i - pooled];
        if (side == 0)
            steered.lighting = lighting;
    } else if (number >= 0 && number < Measures::count) {
        steered.earlier.of[number] = choice.chosen(number);
    }
    sync_block();
    frame.run_pooled(of_side, &of_sides);
    sync_block();
    hidden.run(of_sides, [&](int i, float sum) { last.value[i] = max(sum, 0.0f); });
    sync_block();
    answer.run(last, [&](int i, float sum) { answered.value[i] = sum; });
    // Reads of shared memory would queue behind the caller's loads, so they come first.
    const auto sums = read_whole(&steered.earlier);
    const Rgb airlight = steered.lighting.airlight;
    const float white = steered.view.white;
    load_here(airlight);
    load_here(white);
    sync_block();
    const Answer said = bit_cast<Answer>(read_whole(&answered));
    fetch();
    if (thread_x() < 2) {
        const Steering steering = steering_from(said);
        const Removal removal = removal_of(args, steering, airlight, white, sums, lane() == 1);
        if (lane() == 0)
            steered.steering = steering;
        (lane() == 1 ? steered.steadied : steered.own) = removal;
    }
    sync_block();
    return steered;
}

} // namespace cf::dehaze
