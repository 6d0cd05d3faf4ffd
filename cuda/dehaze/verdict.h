// SPDX-License-Identifier: LGPL-2.1-or-later
// The block that foresees the result's brightness, records the frame, and gives the verdict.
#pragma once

#include "cuda/dehaze/steer.h"
#include "filters/dehaze/math/level.h"

namespace cf::dehaze {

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
        store(&args.findings->verdict,
              decide(bit_cast<Measures>(numbers), white, args.colour, args.plan).verdict);
}

CF_DEVICE SampleRun read_run(const Lattice& lattice, int run) {
    SampleRun samples;
    CF_UNROLL
    for (int i = 0; i < run_samples; i++) {
        samples.means[i] = load<Mean>(&lattice.means[i][run]);
        samples.patches[i] = load<Patch>(&lattice.patches[i][run]);
        samples.paints[i] = load<float>(&lattice.paints[i][run]);
    }
    return samples;
}

CF_DEVICE LevelSums level_sums_of_run(const EstimateArgs& args, const Lighting& lighting, int run) {
    const Lattice& lattice = args.findings->lattice;
    LevelSums sums{};
    CF_NO_UNROLL
    for (int i = 0; i < run_samples; i++)
        sums = sums + level_terms(load<Patch>(&lattice.patches[i][run]),
                                  args.colour.luma(load<Mean>(&lattice.means[i][run]).colour),
                                  lighting, run, i);
    return sums;
}

struct LatticeSums {
    ToneSums tones;
    LevelSums level;
};

CF_DEVICE void give_verdict(const EstimateArgs& args, const Steered& steered) {
    const float white = steered.view.white;
    constexpr int tone_count = 2 * tone_terms;
    constexpr int count = words_in<LatticeSums>;
    constexpr int lanes = 16;
    static_assert(count * lanes <= fit_threads && count * lanes % warp_size == 0);
    static_assert(2 * lattice_runs <= fit_threads);
    using Parts = float[count][lattice_runs + lanes]; // padded against bank conflicts
    static_assert(sizeof(Parts) <= fit_shared_bytes);
    Parts& parts = *static_cast<Parts*>(dynamic_shared());
    CF_SHARED Vector<float, count> totals;
    const auto plus = [](auto a, auto b) { return a + b; };
    const EarlierSum earlier = steered.earlier.of[min(lane(), Measures::count - 1)];
    if (thread_x() < lattice_runs) {
        const SampleRun samples = read_run(args.findings->lattice, thread_x());
        const auto tile = reduce_warp<tile_runs>(
            samples.tile_sums(steered.own, steered.lighting, args.colour), plus);
        const ToneSums own =
            samples.tone_sums(tile, steered.own, steered.lighting, args.colour, args.plan);
        CF_UNROLL
        for (int i = 0; i < tone_count; i++)
            parts[i][thread_x()] = own[i];
    } else if (const int run = thread_x() - lattice_runs; run < lattice_runs) {
        const LevelSums own = level_sums_of_run(args, steered.lighting, run);
        CF_UNROLL
        for (int i = tone_count; i < count; i++)
            parts[i][run] = own[i - tone_count];
    }
    sync_block();
    if (const int term = thread_x() / lanes; term < count) {
        float sum = 0;
        CF_UNROLL
        for (int first = 0; first < lattice_runs; first += lanes)
            sum += parts[term][first + thread_x() % lanes];
        sum = reduce_warp<lanes>(sum, plus);
        if (thread_x() % lanes == 0)
            totals[term] = sum;
    }
    sync_block();
    if (thread_x() >= warp_size)
        return;
    const auto sums = bit_cast<LatticeSums>(totals);
    const Steering steering = with_raised_level(steered.steering, steered.lighting, sums.level);
    record_and_decide(args, measures_from(steering, steered.lighting, sums.tones, white), earlier,
                      white);
}

} // namespace cf::dehaze
