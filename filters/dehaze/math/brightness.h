// SPDX-License-Identifier: LGPL-2.1-or-later
// Gives back the light that clearing takes: each pixel grows by 1 + lift (1 - luma). The result's
// mean luma is foreseen from some cells, so that it can be steadied and needs no further pass.
#pragma once

#include "filters/dehaze/math/removal.h"

namespace cf::dehaze {

// The cells lie on a square lattice, in short runs. Within a tile of runs the removal is averaged,
// much as the guided filter will, and the trusted cells stand in for those that a caption hides.
constexpr int lattice_side = 32;
constexpr int run_samples = 4;
constexpr int tile_runs = 8;
constexpr int lattice_runs = lattice_side * lattice_side / run_samples;

CF_INLINE int lattice_line(const Span& span, int part) {
    return span.line_at(2 * part + 1, 2 * lattice_side);
}

// The lumas at each amount, their squares, and the weight.
constexpr int tone_terms = 2 * amounts + 1;
// Those of all cells, and then of the ones that are far darker than the airlight.
using ToneSums = Vector<float, 2 * tone_terms>;

// The weighted removal, its weight, and the weight in the tones.
using TileSums = Vector<float, 3>;

struct SampleRun {
    // Where on the lattice sample i of a run lies.
    static CF_INLINE int column_of(int run, int i) { return run / lattice_side * run_samples + i; }
    static CF_INLINE int row_of(int run) { return run % lattice_side; }

    Mean means[run_samples];
    Patch patches[run_samples];
    float paints[run_samples];

    CF_INLINE TileSums tile_sums(const Removal& removal, const Lighting& lighting,
                                 const Colour& colour) const {
        TileSums sums{};
        CF_UNROLL
        for (int i = 0; i < run_samples; i++) {
            const float weight = patches[i].trust + least_weight;
            sums = sums + TileSums{{weight * removal(colour, means[i], patches[i]), weight,
                                    tone_weight(i, lighting, colour)}};
        }
        return sums;
    }

    // `tile` is the total of its tile_sums.
    CF_INLINE ToneSums tone_sums(const TileSums& tile, const Removal& removal,
                                 const Lighting& lighting, const Colour& colour,
                                 const Plan& plan) const {
        const float removed = tile[0] * fast_reciprocal(tile[1]);
        const float airlight = colour.luma(removal.airlight());
        const float share = fast_reciprocal(max(tile[2], full_tile));
        ToneSums sums{};
        CF_UNROLL
        for (int i = 0; i < run_samples; i++) {
            const float luma = min(colour.luma(means[i].colour), 1.0f);
            const float weight = tone_weight(i, lighting, colour) * share;
            const float darkness = linearstep(0.28f, 0.18f, luma * removal.luma_scale());
            const auto add = [&](int term, float value) {
                sums[term] += value;
                sums[tone_terms + term] += darkness * value;
            };
            const float least = max(1 + removal.shadow_slope(colour) * luma, plan.floor);
            CF_UNROLL
            for (int a = 0; a < amounts; a++) {
                const float t =
                    max(1 - (a == 3 ? 2 : 0.5f * static_cast<float>(a)) * removed, least);
                const float result =
                    a == 0 ? luma : saturate(luma + (luma - airlight) * stretch_of(t, false));
                add(a, weight * result);
                add(amounts + a, weight * result * result);
            }
            add(2 * amounts, weight);
        }
        return sums;
    }

private:
    static constexpr float least_weight = 1.0f / 256;
    // A tile whose cells weigh less than this counts less.
    static constexpr float full_tile = 6;
    // A white tile just reaches that in a sky that is fully blown, so its part grows gradually.
    static constexpr float white_weight = 0.2f;

    CF_INLINE float tone_weight(int i, const Lighting& lighting, const Colour& colour) const {
        const float luma = colour.luma(means[i].colour);
        // What outshines the airlight is a lamp or a logo.
        const float trust =
            patches[i].trust * linearstep(0.08f, 0.03f, luma - colour.luma(lighting.airlight));
        // So is paint, unless all its tile has some. Encoders flatten a night's shadows too.
        const float paint =
            0.9f * paints[i] * linearstep(0.25f, 0.35f, max(luma, lighting.luma.mean));
        return least_weight +
               max(trust * trust * (1 - paint), white_weight * whiteness(luma) * lighting.blown +
                                                    dimness(luma) * lighting.unlit * (1 - paint));
    }
};

CF_INLINE Measures measures_from(const Steering& steering, const Lighting& lighting,
                                 const ToneSums& tones, float white) {
    Measures measures{own_gate(steering.level), steering, scaled(lighting.airlight, white), {}, {}};
    // Darkness that fills much of the picture, or in a dim one, is the night. Else it is a
    // dashboard or a doorway, which does not make the day dim.
    const float per_weight = fast_reciprocal(tones[2 * amounts]);
    const float left_out = linearstep(0.55f, 0.35f, tones[tone_terms + 2 * amounts] * per_weight) *
                           linearstep(0.24f, 0.34f, tones[0] * per_weight);
    const auto total = [&](int term) { return tones[term] - left_out * tones[tone_terms + term]; };
    const float share = white * fast_reciprocal(total(2 * amounts));
    CF_UNROLL
    for (int a = 0; a < amounts; a++) {
        measures.luma[a] = total(a) * share;
        measures.squares[a] = total(amounts + a) * share * white;
    }
    return measures;
}

struct Finish {
    float amount; // scales the removal
    float lift;
};

CF_INLINE Finish finish_for(const Measures& measures, float white, const Plan& plan) {
    Finish finish{plan.strength * lerp(1, saturate(measures.gate), plan.adapt), 0};
    const float scale = fast_reciprocal(white);
    const auto foreseen = [&](const float(&at)[amounts]) {
        return at[0] + (at[1] - at[0]) * linearstep(0, 0.5f, finish.amount) +
               (at[2] - at[1]) * linearstep(0.5f, 1, finish.amount) +
               (at[3] - at[2]) * saturate(finish.amount - 1);
    };
    const auto after = [&] { return foreseen(measures.luma) * scale; };
    // What a lift of 1 adds.
    const auto room = [&] {
        return max(after() - foreseen(measures.squares) * scale * scale, 0.0f) + 1e-4f;
    };
    const float before = measures.luma[0] * scale;
    // A day scene may lose more of its light than a night scene.
    const float least =
        plan.has_brightness ? 0 : min(min(0.93f * before, 0.14f + 0.56f * before), 0.4f);

    // A great lift brings out noise and flicker, so less is removed instead; but not if the user
    // has asked for more.
    constexpr float usual_lift = 0.42f;
    if (const float shortfall = least - after() - usual_lift * room(); shortfall > 0) {
        const float spare =
            before + usual_lift * (before - measures.squares[0] * scale * scale) - least;
        finish.amount *= lerp(saturate(spare * fast_reciprocal(spare + shortfall)), 1,
                              saturate(plan.strength - 1));
    }
    // The net may ask for more, but a result well above mid-gray is not dim.
    const float lost = before - after();
    const float wanted = plan.has_brightness ? plan.brightness * lost
                                             : min(measures.steering.brightness * plan.adapt * lost,
                                                   0.55f - after());
    // By day a large lack is not quite made up, so that what a bar hides moves the rest less.
    const float lack = least - after();
    const float owed = lerp(lack, min(lack, 0.5f * lack + 0.02f), linearstep(0.36f, 0.44f, before));
    finish.lift = saturate(max(owed, wanted) * fast_reciprocal(room()));
    return finish;
}

// What the full-size pass needs of the frame.
struct alignas(16) Verdict {
    Scene scene;
    Finish finish;
    float white;
    float shadow_slope;
};

// All that follows from the steadied measures.
struct Decision {
    Verdict verdict;
    Removal removal;
};

CF_INLINE Removal removal_for(const Measures& measures, float white, const Colour& colour,
                              const Plan& plan) {
    return {measures.steering, scaled(measures.airlight, fast_reciprocal(white)), white, colour,
            plan};
}

CF_INLINE Decision decide(const Measures& measures, float white, const Colour& colour,
                          const Plan& plan) {
    const Removal removal = removal_for(measures, white, colour, plan);
    return {{{scaled(removal.airlight(), white), measures.steering.level},
             finish_for(measures, white, plan),
             white,
             removal.shadow_slope(colour)},
            removal};
}

} // namespace cf::dehaze
