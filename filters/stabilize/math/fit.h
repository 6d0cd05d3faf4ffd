// SPDX-License-Identifier: LGPL-2.1-or-later
// The camera's motion, as the homography that most of the trusted cells agree on.
#pragma once

#include "filters/stabilize/math/matches.h"

namespace cf::stabilize {

struct Fit {
    Matrix motion;
    bool is_blind;     // too little texture to tell a cut from anything else
    float agreeing;    // the share of the trust that the motion explains
    float still_share; // the share that stands still, above where a dashboard would be
    float trust;       // all that there is up there
};

// A histogram of squared misses, with eight bins to an octave from 2^-9 to 2^-1. A fit's tolerance
// is at its limits beyond those, and so few bins are quick for one thread to go through.
struct Misses {
    static constexpr int bins = 64;
    static constexpr int bin_shift = 20; // leaves a float's exponent and three bits more
    static constexpr int first_bin = (127 - 9) * 8;

    int count[bins];

    CF_INLINE int& count_of(float miss) {
        return count[clamp((bit_cast<int>(max(0.0f, miss)) >> bin_shift) - first_bin, 0, bins - 1)];
    }

    // As if each bin's misses were spread evenly over it.
    CF_INLINE float at_rank(float rank) const {
        const int needed = static_cast<int>(rank) + 1;
        int bin = 0, before = 0, sum = 0;
        CF_UNROLL
        for (int i = 0; i < bins - 1; i++) {
            sum += count[i];
            bin += sum < needed;
            before = sum < needed ? sum : before;
        }
        return lerp(bit_cast<float>((first_bin + bin) << bin_shift),
                    bit_cast<float>((first_bin + bin + 1) << bin_shift),
                    (rank - static_cast<float>(before)) / static_cast<float>(count[bin]));
    }
};

// A team's job.
struct FitMotion {
    static constexpr int samples = 512;
    static constexpr int guesses = 64;
    static constexpr int parts = 8; // of the samples, in scoring a guess
    static constexpr int unknowns = 8;
    // Shift, turn and zoom; stretch and shear; and two of perspective.
    using Model = Vector<float, unknowns>;

    struct Workspace {
        int trust_before[samples + 1]; // each of as many runs of cells
        Match sample[samples];
        float score[guesses * parts];
        int best;
        Misses misses;
        float typical_miss;
    };

    const Match* matches;
    const Trust* trusts;
    int cells;
    Measures measures;
    Fit* fit;

    static CF_INLINE Vector<Model, 2> gradients(const Match& match) {
        const auto [x, y] = match.at.value;
        const auto [to_x, to_y] = (match.at + match.move).value;
        return {
            {{{1, 0, -y, x, x, y, x * to_x, y * to_x}}, {{0, 1, x, y, -y, x, x * to_y, y * to_y}}}};
    }

    // Squared, in pixels.
    CF_INLINE float miss_of(const Model& q, const Match& match) const {
        const auto [x, y] = match.at.value;
        const float tilt = q[6] * x + q[7] * y;
        const Point miss = Point{{q[0] + (q[3] + q[4]) * x + (q[5] - q[2]) * y,
                                  q[1] + (q[5] + q[2]) * x + (q[3] - q[4]) * y}} +
                           (match.at + match.move) * tilt - match.move;
        return (miss[0] * miss[0] + miss[1] * miss[1]) *
               fast_reciprocal(measures.pixel[0] * measures.pixel[0]);
    }

    // A fit in which nothing agrees.
    template <class Team>
    CF_INLINE Fit survey(const Team& team) const {
        using Sums = Vector<float, 3>;
        constexpr int batch = 8; // cells whose loads go out together
        const auto add_batch = [&](int index, Sums& sums) {
            const int batches = ceil_div(cells, batch);
            CF_UNROLL
            for (int n = 0; n < batch; n++) {
                const int i = n * batches + index;
                const Trust trust = trusts[min(i, cells - 1)];
                const auto upper = static_cast<float>(trust.is_low ? 0 : trust.amount);
                if (i < cells)
                    sums = sums + Sums{{upper, trust.is_still ? upper : 0,
                                        trust.is_textured ? 1.0f : 0.0f}};
            }
        };
        const auto [upper, still, textured] =
            team.template sum<Sums>(ceil_div(cells, batch), add_batch).value;
        return {identity(), 4 * textured < static_cast<float>(cells), 0, still / (upper + 1),
                upper};
    }

    // Cells at even steps of the running sum of trust.
    template <class Team>
    CF_INLINE void draw_samples(const Team& team, Workspace& shared, bool rest_moves) const {
        const int length = ceil_div(cells, samples);
        team.each(samples, [&](int run) {
            int sum = 0;
            CF_UNROLL_BY(4)
            for (int i = run * length; i < min((run + 1) * length, cells); i++)
                sum += trusts[i].given(rest_moves);
            shared.trust_before[run] = sum;
        });
        team.each(1, [&](int) {
            int sum = 0;
            CF_UNROLL_BY(16)
            for (int run = 0; run < samples; run++) {
                const int own = shared.trust_before[run];
                shared.trust_before[run] = sum;
                sum += own;
            }
            shared.trust_before[samples] = sum;
        });
        team.each(samples, [&](int n) {
            const auto wanted = static_cast<int>(int64_t{shared.trust_before[samples]} *
                                                 (2 * n + 1) / (2 * samples));
            int run = 0;
            for (int step = samples / 2; step > 0; step /= 2)
                run += shared.trust_before[run + step] <= wanted ? step : 0;
            int i = min(run * length, cells - 1);
            for (int sum = shared.trust_before[run];
                 i < cells - 1 && (sum += trusts[i].given(rest_moves)) <= wanted;)
                i++;
            shared.sample[n] = matches[i];
        });
    }

    // The similarity through two of the samples.
    CF_INLINE Model guess(const Workspace& shared, int n) const {
        const Match& first = shared.sample[n * parts + parts / 2];
        const Match& second = shared.sample[(n * 317 + 154) % samples];
        const Point apart = first.at - second.at, change = first.move - second.move;
        const float scale = 1 / (apart[0] * apart[0] + apart[1] * apart[1] + 1e-12f);
        const float zoom = (change[0] * apart[0] + change[1] * apart[1]) * scale;
        const float turn = (change[1] * apart[0] - change[0] * apart[1]) * scale;
        return {{first.move[0] - zoom * first.at[0] + turn * first.at[1],
                 first.move[1] - turn * first.at[0] - zoom * first.at[1], turn, zoom}};
    }

    template <class Team>
    CF_INLINE Model best_guess(const Team& team, Workspace& shared) const {
        team.each(guesses * parts, [&](int i) {
            const Model model = guess(shared, i % guesses);
            float score = 0;
            CF_UNROLL_BY(8)
            for (int n = 0; n < samples; n += parts)
                score += fast_reciprocal(1 + miss_of(model, shared.sample[n + i / guesses]));
            shared.score[i] = score;
        });
        team.each(guesses, [&](int n) {
            for (int part = 1; part < parts; part++)
                shared.score[n] += shared.score[part * guesses + n];
        });
        team.each(1, [&](int) {
            int best = 0;
            for (int n = 1; n < guesses; n++)
                best = shared.score[n] > shared.score[best] ? n : best;
            shared.best = best;
        });
        return guess(shared, shared.best);
    }

    // Each row of the normal equations from its diagonal on, and then its right-hand side.
    using Equations = Vector<float, unknowns*(unknowns + 3) / 2>;
    static CF_INLINE int entry(int row, int column) {
        return row * (2 * unknowns + 1 - row) / 2 + column;
    }

    // The gradient is zero at `unused`, which is the shift along the other axis.
    static CF_INLINE void add_equation(Equations& sums, const Model& gradient, int unused,
                                       float move, float weight) {
        CF_UNROLL
        for (int row = 0; row < unknowns; row++) {
            CF_UNROLL
            for (int column = 0; column <= unknowns; column++)
                if (column >= row && row != unused && column != unused)
                    sums[entry(row, column)] +=
                        weight * gradient[row] * (column < unknowns ? gradient[column] : move);
        }
    }

    static CF_INLINE Model solve(Equations sums) {
        // Only clear evidence may stretch or tilt the picture.
        const float weight = sums[entry(0, 0)];
        CF_UNROLL
        for (int i = 0; i < unknowns; i++)
            sums[entry(i, i)] += (i < 4 ? 1e-6f : 2e-3f) * weight + 1e-9f;
        CF_UNROLL
        for (int i = 0; i < unknowns; i++) {
            CF_UNROLL
            for (int row = 0; row < unknowns; row++) {
                const float factor =
                    row > i ? sums[entry(i, row)] * fast_reciprocal(sums[entry(i, i)]) : 0;
                CF_UNROLL
                for (int column = 0; column <= unknowns; column++)
                    if (row > i && column >= row)
                        sums[entry(row, column)] -= factor * sums[entry(i, column)];
            }
        }
        Model q{};
        CF_UNROLL
        for (int i = unknowns - 1; i >= 0; i--) {
            float rest = sums[entry(i, unknowns)];
            CF_UNROLL
            for (int column = 0; column < unknowns; column++)
                if (column > i)
                    rest -= sums[entry(i, column)] * q[column];
            q[i] = rest * fast_reciprocal(sums[entry(i, i)]);
        }
        return q;
    }

    // A round of least squares, in which a cell counts less the more it missed the last. The
    // samples were drawn by trust, and are enough to come near.
    template <class Team>
    CF_INLINE Model refined(const Team& team, Workspace& shared, const Model& model, float leniency,
                            bool takes_all, bool rest_moves) const {
        team.each(Misses::bins, [&](int bin) { shared.misses.count[bin] = 0; });
        team.each(samples, [&](int n) {
            team.increase(shared.misses.count_of(miss_of(model, shared.sample[n])), 1);
        });
        team.each(1, [&](int) { shared.typical_miss = shared.misses.at_rank(0.4f * samples); });
        const float tolerance = leniency * clamp(3 * fast_sqrt(shared.typical_miss), 0.15f, 2.0f);
        const float strictness = 1 / (tolerance * tolerance);

        return solve(
            team.template sum<Equations>(takes_all ? cells : samples, [&](int i, Equations& sums) {
                const Match match = takes_all ? matches[i] : shared.sample[i];
                const int trust = takes_all ? trusts[i].given(rest_moves) : full_trust;
                const float doubt = 1 + miss_of(model, match) * strictness;
                const float weight = static_cast<float>(trust) * fast_reciprocal(doubt * doubt);
                add_equation(sums, gradients(match)[0], 1, match.move[0], weight);
                add_equation(sums, gradients(match)[1], 0, match.move[1], weight);
            }));
    }

    template <class Team>
    CF_INLINE void run(const Team& team, Workspace& shared, int /*index*/) const {
        Fit found = survey(team);
        const bool rest_moves = found.trust > 6 * full_trust && found.still_share < 0.35f;
        draw_samples(team, shared, rest_moves);
        if (shared.trust_before[samples] >= 3 * full_trust) {
            Model q = best_guess(team, shared);
            CF_NO_UNROLL
            for (int round = 0; round < 6; round++)
                q = refined(team, shared, q, max(1.0f, 2 - 0.5f * static_cast<float>(round)),
                            round >= 4, rest_moves);
            using One = Vector<float, 1>;
            const One agreeing = team.template sum<One>(samples, [&](int n, One& sum) {
                sum[0] += miss_of(q, shared.sample[n]) < 4 ? 1.0f : 0.0f;
            });
            found.motion = {{1 + q[3] + q[4], q[5] - q[2], q[0], q[5] + q[2], 1 + q[3] - q[4], q[1],
                             -q[6], -q[7], 1}};
            found.is_blind = false;
            found.agreeing = agreeing[0] / samples;
        }
        team.each(1, [&](int) { *fit = found; });
    }
};

} // namespace cf::stabilize
