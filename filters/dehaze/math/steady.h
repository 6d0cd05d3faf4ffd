// SPDX-License-Identifier: LGPL-2.1-or-later
// Steadiness in time for mode=auto: the mean of the measures of a scene's frames, each brought to
// the present exposure. What a gain cannot explain, such as a fade to white, shortens the memory.
#pragma once

#include "filters/dehaze/math/history.h"
#include "filters/dehaze/math/measures.h"

namespace cf::dehaze {

// Cells along each side of a thumbnail's zone that stand for it.
constexpr int cell_samples = 5;

// From the last frame of the same scene to this one.
struct Step {
    int link;
    float gain;
    float keep; // the weight that earlier frames keep
    float gate_keep;

    CF_INLINE float keep_for(int measure) const {
        return measure == Measures::gate_index ? gate_keep : keep;
    }
};

struct alignas(16) Record {
    Numbers measures;
    Step step;
};
using History = Ring<Record>;

// A zone's luma in those two frames.
struct ZoneChange {
    float before;
    float after;

    static constexpr float dimmest = 1e-4f;
    CF_INLINE float ratio() const {
        return 1 + (after - before) * fast_reciprocal(before + dimmest);
    }
    CF_INLINE float weight() const { return before + after + dimmest; }
};

struct alignas(8) ZoneVote {
    float ratio;
    float weight;
};

// Of the zones `first`, `first + step` and so on: the weight of those with a lower ratio than this
// one, and of all.
CF_INLINE Vector<float, 2> rank_of(const ZoneVote* zones, int zone, int first, int step) {
    const float own = zones[zone].ratio;
    Vector<float, 2> weights{};
    for (int n = 0; n < thumbnail_zones / step; n++) {
        const int i = first + n * step;
        const ZoneVote other = zones[i];
        const float if_tied = i < zone ? other.weight : 0;
        const float unless_lower = other.ratio == own ? if_tied : 0;
        weights[0] += other.ratio < own ? other.weight : unless_lower;
        weights[1] += other.weight;
    }
    return weights;
}

// Sums over the zones. The gain is the mean of their middle ratios, so no object sways it. The rest
// are moments of x, a zone's earlier luma less the first zone's, and d, its change.
struct ChangeSums {
    enum { middle, middle_excess, x, d, xx, xd, dd, count };
    Vector<float, count> of;

    CF_INLINE ChangeSums operator+(const ChangeSums& other) const { return {of + other.of}; }
};

CF_INLINE ChangeSums change_sums(const ZoneChange& zone, float first_before,
                                 const Vector<float, 2>& rank) {
    const float middle =
        max(min(rank[0] + zone.weight(), 0.65f * rank[1]) - max(rank[0], 0.35f * rank[1]), 0.0f);
    const float x = zone.before - first_before;
    const float d = zone.after - zone.before;
    return {{{middle, middle * (zone.ratio() - 1), x, d, x * x, x * d, d * d}}};
}

CF_INLINE Step step_from(int link, const ChangeSums& sums, float white) {
    const auto& of = sums.of;
    using S = ChangeSums;
    const float excess = of[S::middle_excess] * fast_reciprocal(of[S::middle]);
    const auto centred = [&](int product, int first, int second) {
        return of[product] - of[first] * of[second] * (1.0f / thumbnail_zones);
    };
    // A line through what the gain leaves of the change. It counts as far as it fits.
    const float noise = 1e-5f * white * white;
    const float spread = max(centred(S::xx, S::x, S::x), 0.0f) + noise;
    const float along = centred(S::xd, S::x, S::d);
    const float contrast = along * fast_reciprocal(spread);
    const float slope = contrast - excess;
    const float explained = slope * slope * spread;
    const float scatter =
        max(centred(S::dd, S::d, S::d) - along * along * fast_reciprocal(spread), 0.0f);
    const float fit = explained * fast_reciprocal(explained + scatter + noise);
    const float fading = fit * fit;
    const float by_exposure = 1 + 15 * abs(excess);
    // A clear picture looks hazy on its way to or from white. A gate that kept up with that would
    // move the picture against the fade. From white it lags less, to be shut by the fade's end.
    const float gate_by_fade = 1 + max(-3 * contrast, 6 * contrast);
    return {link, 1 + excess, fast_reciprocal(by_exposure + 100 * abs(slope) * fading),
            fast_reciprocal(lerp(by_exposure, gate_by_fade, fading))};
}

// One of the measures, over the earlier frames of a scene.
struct alignas(8) EarlierSum {
    float sum;
    float weight;

    // As the frame after that step sees it. `i` says which measure it is.
    CF_INLINE EarlierSum after(const Step& step, int i) const {
        const float keep = step.keep_for(i);
        return {sum * keep * Measures::growth(i, step.gain), weight * keep};
    }
    CF_INLINE float mean_with(float own) const { return (sum + own) * fast_reciprocal(weight + 1); }
};

// As the frame `link` back sees it. record_at(age) gives the records from 1 to now.earlier frames
// back.
template <class RecordAt>
CF_INLINE EarlierSum earlier_sum(int i, int link, HistoryCursor now, const RecordAt& record_at) {
    EarlierSum total{};
    float weight = 1;
    float gain = 1;
    // Every record is read and the chain only picks among them, so no read waits for another.
    int next = link;
    CF_UNROLL_BY(3)
    for (int age = 1; age <= now.earlier; age++) {
        const Record& record = record_at(age);
        const bool is_linked = age == next;
        const Step step = record.step;
        const float counted = is_linked ? weight : 0;
        total.sum += counted * Measures::growth(i, gain) * record.measures[i];
        total.weight += counted;
        weight *= is_linked ? step.keep_for(i) : 1;
        gain *= is_linked ? step.gain : 1;
        next += is_linked ? step.link : 0;
    }
    return total;
}

} // namespace cf::dehaze
