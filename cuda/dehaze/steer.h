// SPDX-License-Identifier: LGPL-2.1-or-later
// The one block that turns what the others have found into the decision for the frame.
#pragma once

#include "cuda/dehaze/net.h"

namespace cf::dehaze {

// For the whole block, which then waits at sync_block.
CF_DEVICE void sum_rows(const EstimateArgs& args, Sums& totals) {
    constexpr int lanes = 16;
    static_assert(terms * lanes <= steer_threads && grid_side % lanes == 0);
    const int term = thread_x() / lanes;
    double sum = 0;
    CF_UNROLL
    for (int first = 0; first < grid_side; first += lanes)
        if (const int y = first + thread_x() % lanes; term < terms && y < args.grid.height)
            sum += load<double>(&args.findings->row_sums[term][y]);
    sum = reduce_warp<lanes>(sum, [](double a, double b) { return a + b; });
    if (term < terms && thread_x() % lanes == 0)
        totals[term] = sum;
}

// For one warp: records the frame's own measures, and decides by their mean with the earlier ones.
CF_DEVICE void record_and_decide(const EstimateArgs& args, const Measures& own,
                                 const EarlierSum& earlier, float white) {
    CF_SHARED Numbers numbers;
    if (lane() == 0)
        numbers = bit_cast<Numbers>(own);
    sync_warp();
    if (lane() < Measures::count) {
        args.history->record(args.cursor, 0).measures[lane()] = numbers[lane()];
        numbers[lane()] = earlier.mean_with(numbers[lane()]);
    }
    sync_warp();
    if (lane() == 0)
        store(&args.findings->decision,
              decide(bit_cast<Measures>(numbers), white, args.colour, args.plan));
}

CF_DEVICE void steer(const EstimateArgs& args) {
    constexpr int warps = steer_threads / warp_size;
    CF_SHARED Sums totals;
    CF_SHARED Values<net_width> first;
    CF_SHARED Values<net_width> second;
    CF_SHARED Answer answered;
    CF_SHARED ToneSums of_warp[warps];
    const auto plus = [](auto a, auto b) { return a + b; };
    const auto view = load<View>(&args.findings->view);
    const auto earlier =
        load<EarlierSum>(args.findings->earlier + min(lane(), Measures::count - 1));
    const auto frame = share_of<1, 4>(args.net->frame);
    const auto hidden = share_of<1, 4>(args.net->hidden);
    const auto answer = share_of<1, 4>(args.net->answer);
    const SampleRun samples(args.cells, args.patches, args.grid, view, thread_x());
    sum_rows(args, totals);
    pool_regions(*args.findings, first.value);
    sync_block();

    const Lighting lighting = lighting_from(totals, view);
    if (thread_x() == 0) {
        const Overview overview = overview_of(lighting.airlight, lighting.dark, lighting.luma);
        CF_UNROLL
        for (int i = pooled; i < net_width; i++)
            first.value[i] = overview[i - pooled];
    }
    sync_block();
    frame.run(first, second.value);
    sync_block();
    hidden.run(second, first.value);
    sync_block();
    answer.run(first, answered.value, false);
    sync_block();

    const Steering steering = steering_from(answered);
    const Removal removal(steering, lighting.airlight, view.white, args.colour, args.plan);
    const auto tile =
        reduce_warp<tile_runs>(samples.tile_sums(removal, lighting, args.colour), plus);
    ToneSums tones =
        reduce_warp(samples.tone_sums(tile, removal, lighting, args.colour, args.plan), plus);
    if (lane() == 0)
        of_warp[thread_x() / warp_size] = tones;
    sync_block();
    if (thread_x() >= warp_size)
        return;
    tones = reduce_warp<warps>(of_warp[lane() % warps], plus);
    record_and_decide(args, measures_from(steering, lighting, tones, view.white), earlier,
                      view.white);
}

} // namespace cf::dehaze
