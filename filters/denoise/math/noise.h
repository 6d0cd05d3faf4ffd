// SPDX-License-Identifier: LGPL-2.1-or-later
// From the probes to what is done to each plane. Variances are in squared 8-bit codes.
#pragma once

#include "filters/denoise/math/probes.h"

namespace cf::denoise {

constexpr int level_bins = 8;
using LevelGains = Vector<float, level_bins>;

CF_INLINE float linearstep(float from, float to, float value) {
    return saturate((value - from) / (to - from));
}

struct Noise {
    Bands variance;
    LevelGains gains; // on that, from dark to bright
    float proven;     // a variance that texture cannot explain
};

// A team's job for each plane.
struct MeasureNoise {
    // Of the blocks in each subset, a histogram for each band. Up to `change` they hold this
    // frame's energy, and from there on its mean change.
    enum Subset { own, plain, plainest, calmest_own, change, calm, calmest, subsets };
    enum Ranking { by_own_detail, by_shared_detail, rankings };
    static constexpr int by_level = subsets * band_count;
    static constexpr int histograms = by_level + level_bins + 1;
    static constexpr int fewest_probes = 16;

    struct Workspace {
        Histogram histogram[histograms];
        int last_bin[4]; // of plain, plainest, calm and calmest
        float median[histograms];
        int total[histograms];
    };

    Probes probes;
    const Likeness* likeness;
    int earlier;
    Noise* noise;

    // The mean over the usable earlier frames, as luma judges them.
    CF_INLINE Probe mean_change(int plane, int i, int usable) const {
        Probe mean{};
        CF_NO_UNROLL
        for (int layer = 0; layer < earlier; layer++) {
            if (!likeness[layer * max_planes].is_usable)
                continue;
            const Probe& probe = probes.of(plane, layer + 1)[i];
            mean.energy = mean.energy + probe.energy * (1 / static_cast<float>(usable));
            mean.detail += probe.detail / static_cast<float>(usable);
        }
        return mean;
    }

    template <class Team>
    CF_INLINE void run(const Team& team, Workspace& shared, int plane) const {
        int usable = 0;
        for (int layer = 0; layer < earlier; layer++)
            usable += likeness[layer * max_planes].is_usable;
        const auto each_probe = [&](const auto& step) {
            team.each(Probes::count_in(probes.places.of[plane]), [&](int i) {
                if (probes.is_live(plane, i))
                    step(probes.of(plane, 0)[i], mean_change(plane, i, usable));
            });
        };

        Histogram::clear(team, shared.histogram, rankings);
        each_probe([&](const Probe& alone, const Probe& changed) {
            shared.histogram[by_own_detail].add(team, alone.detail);
            shared.histogram[by_shared_detail].add(team, changed.detail);
        });
        team.each(4, [&](int i) {
            const Histogram& ranking = shared.histogram[i / 2];
            const int percent = i == 0 ? 10 : i == 1 ? 2 : i == 2 ? 25 : 8;
            const int wanted = max(ranking.total() * percent / 100, fewest_probes);
            int before = 0;
            shared.last_bin[i] = ranking.bin_reaching(static_cast<float>(wanted), before);
        });

        Histogram::clear(team, shared.histogram, histograms);
        each_probe([&](const Probe& alone, const Probe& changed) {
            const int own_bin = Histogram::bin_of(alone.detail);
            const int shared_bin = Histogram::bin_of(changed.detail);
            const bool is_in[subsets] = {true,
                                         own_bin <= shared.last_bin[0],
                                         own_bin <= shared.last_bin[1],
                                         shared_bin <= shared.last_bin[3],
                                         true,
                                         shared_bin <= shared.last_bin[2],
                                         shared_bin <= shared.last_bin[3]};
            CF_UNROLL
            for (int i = 0; i < by_level; i++) {
                const int subset = i / band_count, band = i % band_count;
                if (is_in[subset])
                    shared.histogram[i].add(team, subset < change ? alone.energy[band]
                                                                  : changed.energy[band]);
            }
            const float fine = mean_from(2, usable > 0 ? changed.energy : alone.energy);
            const int bin = min(static_cast<int>(alone.level) * level_bins / 256, level_bins - 1);
            shared.histogram[by_level + bin].add(team, fine);
            shared.histogram[by_level + level_bins].add(team, fine);
        });
        team.each(histograms, [&](int i) {
            shared.total[i] = shared.histogram[i].total();
            shared.median[i] = shared.histogram[i].quantile(0.5f);
        });
        team.each(1, [&](int) { noise[plane] = conclude(shared, usable > 0); });
    }

    // The median of a mean of n squared normal numbers is (1 - 2 / 9n)^3 of their variance.
    static CF_INLINE Bands variance_in(const Workspace& shared, Subset subset) {
        Bands variance;
        CF_UNROLL
        for (int band = 0; band < band_count; band++) {
            const float root = 1 - 2 / (9 * coefficients_in(band));
            variance[band] = shared.median[subset * band_count + band] / (root * root * root);
        }
        return variance;
    }

    struct Evidence {
        Bands bound;    // on the variance
        float steepest; // the most that a band may have over the next
        float proven;
    };

    static CF_INLINE Evidence in_time(const Workspace& shared) {
        const auto of = [&](Subset subset) { return variance_in(shared, subset); };
        // About this share of texture survives the alignment, as aliasing and blur.
        constexpr float leaks[band_count] = {0.15f, 0.2f, 0.3f, 0.4f};
        Bands bound, unexplained;
        CF_UNROLL
        for (int band = 0; band < band_count; band++) {
            bound[band] =
                min(4 * of(plain)[band], min(of(change)[band], 2 * of(calm)[band]) * 1.05f);
            unexplained[band] = max(0.0f, of(calmest)[band] - leaks[band] * of(calmest_own)[band]) /
                                (1 - leaks[band]);
        }
        return {bound, 20, mean_from(0, unexplained)};
    }

    // One frame alone shows noise by a flat spectrum, or by fine energy that does not fall where
    // the picture is plainer still. No noise is as steep as a blurred texture.
    static CF_INLINE Evidence in_one_frame(const Workspace& shared) {
        const Bands in_plain = variance_in(shared, plain), least = variance_in(shared, plainest);
        const float floor = mean_from(2, least), slope = in_plain[1] / in_plain[3];
        const float evenness = linearstep(1.6f, 1.25f, mean_from(2, in_plain) / floor);
        const float certainty =
            max(linearstep(5, 3, slope), evenness * linearstep(200, 100, slope));
        // The blocks were chosen by their coarse bands, which so read low.
        constexpr float corrections[band_count] = {2.4f, 1.8f, 1.2f, 1.2f};
        Bands bound;
        CF_UNROLL
        for (int band = 0; band < band_count; band++)
            bound[band] = min(1.3f * in_plain[band], corrections[band] * least[band]);
        // Blurred noise is steepest at the fine end, and texture over white noise at the coarse.
        return {bound, 1 + evenness * max(in_plain[2] / in_plain[3] - 1, 0.0f), certainty * floor};
    }

    // Each measure is the noise and something more, so the least is the nearest.
    static CF_INLINE Noise conclude(const Workspace& shared, bool has_earlier) {
        const Evidence evidence = has_earlier ? in_time(shared) : in_one_frame(shared);
        Noise found{variance_in(shared, own), {}, evidence.proven};
        CF_UNROLL
        for (int band = band_count - 1; band >= 0; band--) {
            found.variance[band] = min(found.variance[band], evidence.bound[band]);
            if (band + 1 < band_count)
                found.variance[band] =
                    min(found.variance[band], evidence.steepest * found.variance[band + 1]);
        }
        if (shared.total[own * band_count] < fewest_probes)
            found.proven = 0;

        CF_UNROLL
        for (int bin = 0; bin < level_bins; bin++) {
            const float gain = shared.median[by_level + bin] / shared.median[by_level + level_bins];
            found.gains[bin] = shared.total[by_level + bin] < 32 ? 1 : clamp(gain, 0.5f, 4.0f);
        }
        return found;
    }
};

// All that the merge needs of a plane.
struct Treatment {
    struct Earlier {
        int frame; // in the Stack
        float scale;
        float offset; // of the mean's coefficient, in units
    };

    bool is_active; // or the plane passes through
    float reported; // the variance, before `strength`
    Bands variance; // in squared units
    LevelGains gains;
    int earlier_count;
    Earlier earlier[max_temporal];
};

// A pass over the planes.
struct Decide {
    const Noise* noise; // or null, and then `given` holds
    float given[max_planes];
    float strength[max_planes];
    const Likeness* likeness;
    int earlier;
    Treatment* treatments;

    // How much of the measured variance to remove: little more than is proven while that is
    // small, so that clean footage stays as it is.
    static CF_INLINE float believed(const Noise& noise, float credit) {
        const float sigma = fast_sqrt(credit * noise.proven);
        const float most =
            linearstep(0.45f, 0.7f, sigma) * lerp(1.3f, 5, linearstep(0.9f, 2, sigma));
        return min(1.0f, most * noise.proven / mean_from(0, noise.variance));
    }

    CF_INLINE void operator()(int plane, int /*y*/) const {
        Treatment& treatment = treatments[plane];
        Bands variance = Bands{{1, 1, 1, 1}} * given[plane];
        treatment.reported = given[plane];
        if (noise) {
            // Chroma has so little texture that its faint grain reads as noise in clean footage.
            const float share = max(believed(noise[0], 1), believed(noise[plane], 0.125f));
            treatment.reported = share * mean_from(0, noise[plane].variance);
            // An encoder freezes the noise of chroma, which then does not show as change.
            CF_UNROLL
            for (int band = 0; band < band_count; band++)
                variance[band] =
                    share * max(noise[plane].variance[band], 0.3f * noise[0].variance[band]);
        }
        variance = variance * (strength[plane] * strength[plane]);
        treatment.is_active = mean_from(0, variance) > 1e-5f;
        treatment.variance = variance * (units_per_code * units_per_code);
        for (int bin = 0; bin < level_bins; bin++)
            treatment.gains[bin] = noise && plane == 0 ? noise[0].gains[bin] : 1;

        treatment.earlier_count = 0;
        for (int layer = 0; layer < earlier; layer++) {
            const Likeness& light = likeness[layer * max_planes + plane];
            if (likeness[layer * max_planes].is_usable)
                treatment.earlier[treatment.earlier_count++] = {
                    layer + 1, light.scale, light.offset * block_side * units_per_code};
        }
    }
};

} // namespace cf::denoise
