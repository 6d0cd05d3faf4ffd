// SPDX-License-Identifier: LGPL-2.1-or-later
// The camera's motion, as the homography that most of the trusted cells agree on.
#pragma once

#include "filters/core/cell_motion.h"
#include "filters/core/histogram.h"
#include "filters/stabilize/math/homography.h"

namespace cf::stabilize {

constexpr int full_trust = 256;
constexpr int clear_texture = 3000; // in the units of CellMotion
// In pixels of the tracked level: less than this is standing still.
constexpr float least_motion = 0.3f;

struct Match {
    Point at;
    Point move;
    int trust; // an integer, so that both sides draw the same samples
};

struct Fit {
    Matrix motion;
    bool is_blind;     // too little texture to tell a cut from anything else
    float agreeing;    // the share of the trust that the motion explains
    float still_share; // the share that stands still, above where a dashboard would be
    float trust;       // all that there is up there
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
        int sample[samples];
        float score[guesses * parts];
        int best;
        Histogram misses;
        float typical_miss;
    };

    MotionGrid grid;
    Measures measures;
    Match* matches;
    Fit* fit;

    CF_INLINE int cells() const { return grid.columns * grid.rows; }
    CF_INLINE bool is_low(const Match& match) const {
        return match.at[1] > 0.2f * measures.extent[1];
    }
    CF_INLINE bool is_still(int i) const {
        constexpr int limit = static_cast<int>(least_motion * subpixels);
        const CellMotion& cell = grid.cells[i];
        return int64_t{cell.u} * cell.u + int64_t{cell.v} * cell.v < limit * limit;
    }

    // Texture counts as far as it stands out of what the match leaves unexplained.
    CF_INLINE Match match_of(int i) const {
        const CellMotion& cell = grid.cells[i];
        const int column = i % grid.columns, row = i / grid.columns;
        const auto is_inside = [](int index, int count, int move) {
            const int reached = index + ((move / motion_cell + subpixels / 2) >> 8);
            return min(index, reached) >= 1 && max(index, reached) < count - 1;
        };
        const int64_t residue = int64_t{cell.difference} * cell.difference / 4;
        const int64_t signal = max(int64_t{cell.texture} * 32 - residue * 5 / 4, int64_t{0});
        // An encoder freezes faint texture, such as a sky's, so standing still takes more of it.
        const int floor = is_still(i) ? 100000 : 13000;
        // Subjects sit in the middle, and the rim shows the background.
        const auto off_centre = [](int index, int count) {
            const int share = (2 * index + 1 - count) * 16 / count;
            return share * share;
        };
        const int most =
            full_trust + 2 * max(off_centre(column, grid.columns), off_centre(row, grid.rows));
        const bool counts =
            is_inside(column, grid.columns, cell.u) && is_inside(row, grid.rows, cell.v);
        const auto [across, down] = measures.pixel.value;
        return {Point{{(static_cast<float>(column) + 0.5f) * motion_cell * across,
                       (static_cast<float>(row) + 0.5f) * motion_cell * down}} -
                    measures.extent,
                {{static_cast<float>(cell.u) / subpixels * across,
                  static_cast<float>(cell.v) / subpixels * down}},
                counts ? static_cast<int>(most * signal / (signal + residue + floor)) : 0};
    }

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

    // Returns a fit in which nothing agrees. If only the bottom stands still, it is fixed to the
    // camera.
    template <class Team>
    CF_INLINE Fit take_matches(const Team& team) const {
        using Sums = Vector<float, 3>;
        const auto [upper, still, textured] =
            team.template sum<Sums>(
                    cells(),
                    [&](int i, Sums& sums) {
                        const Match match = matches[i] = match_of(i);
                        const auto trust = static_cast<float>(is_low(match) ? 0 : match.trust);
                        sums = sums + Sums{{trust, is_still(i) ? trust : 0,
                                            grid.cells[i].texture > clear_texture ? 1.0f : 0.0f}};
                    })
                .value;
        const float still_share = still / (upper + 1);
        const bool sees_past = upper > 6 * full_trust && still_share < 0.35f;
        team.each(sees_past ? cells() : 0, [&](int i) {
            if (is_still(i) && is_low(matches[i]))
                matches[i].trust /= 16;
        });
        return {identity(), 4 * textured < static_cast<float>(cells()), 0, still_share, upper};
    }

    // Cells at even steps of the running sum of trust.
    template <class Team>
    CF_INLINE void draw_samples(const Team& team, Workspace& shared) const {
        const int length = ceil_div(cells(), samples);
        team.each(samples, [&](int run) {
            int sum = 0;
            for (int i = run * length; i < min((run + 1) * length, cells()); i++)
                sum += matches[i].trust;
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
            int i = min(run * length, cells() - 1);
            for (int sum = shared.trust_before[run];
                 i < cells() - 1 && (sum += matches[i].trust) <= wanted;)
                i++;
            shared.sample[n] = i;
        });
    }

    // The similarity through two of the samples.
    CF_INLINE Model guess(const Workspace& shared, int n) const {
        const Match& first = matches[shared.sample[n * parts + parts / 2]];
        const Match& second = matches[shared.sample[(n * 317 + 154) % samples]];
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
            for (int n = i / guesses; n < samples; n += parts)
                score += fast_reciprocal(1 + miss_of(model, matches[shared.sample[n]]));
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
                            bool takes_all) const {
        Histogram::clear(team, &shared.misses, 1);
        team.each(samples, [&](int n) {
            shared.misses.add(team, miss_of(model, matches[shared.sample[n]]));
        });
        team.each(1, [&](int) { shared.typical_miss = shared.misses.quantile(0.4f); });
        const float tolerance = leniency * clamp(3 * fast_sqrt(shared.typical_miss), 0.15f, 2.0f);
        const float strictness = 1 / (tolerance * tolerance);

        return solve(team.template sum<Equations>(
            takes_all ? cells() : samples, [&](int i, Equations& sums) {
                const Match match = matches[takes_all ? i : shared.sample[i]];
                const int trust = takes_all ? match.trust : full_trust;
                const float doubt = 1 + miss_of(model, match) * strictness;
                const float weight = static_cast<float>(trust) * fast_reciprocal(doubt * doubt);
                const auto [across, down] = gradients(match).value;
                CF_UNROLL
                for (int row = 0; row < unknowns; row++) {
                    const float first = weight * across[row], second = weight * down[row];
                    CF_UNROLL
                    for (int column = 0; column < unknowns; column++)
                        if (column >= row)
                            sums[entry(row, column)] +=
                                first * across[column] + second * down[column];
                    sums[entry(row, unknowns)] += first * match.move[0] + second * match.move[1];
                }
            }));
    }

    template <class Team>
    CF_INLINE void run(const Team& team, Workspace& shared, int /*index*/) const {
        Fit found = take_matches(team);
        draw_samples(team, shared);
        if (shared.trust_before[samples] >= 3 * full_trust) {
            Model q = best_guess(team, shared);
            CF_NO_UNROLL
            for (int round = 0; round < 6; round++)
                q = refined(team, shared, q, max(1.0f, 2 - 0.5f * static_cast<float>(round)),
                            round >= 4);
            using One = Vector<float, 1>;
            const One agreeing = team.template sum<One>(samples, [&](int n, One& sum) {
                sum[0] += miss_of(q, matches[shared.sample[n]]) < 4 ? 1.0f : 0.0f;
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
