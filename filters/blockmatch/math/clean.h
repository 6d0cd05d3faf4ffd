// SPDX-License-Identifier: LGPL-2.1-or-later
// The passes of clean=1: a forward-backward check, a fill from the nearest vector that passed, and
// medians that are weighted by likeness in the first image, so that they keep to an object's edge.
#pragma once

#include "filters/blockmatch/math/search.h"
#include "filters/blockmatch/math/weighted_median.h"

namespace cf::blockmatch {

// Two numbers in a word; `none` in x marks it as empty.
struct alignas(4) ShortPair {
    int16_t x;
    int16_t y;

    static constexpr int16_t none = -32768;
};

struct KeepBackward {
    Field field;
    float units; // to a pixel
    Plane<ShortPair> backward;

    CF_INLINE void operator()(int x, int y) const {
        entry_of(backward, x, y) =
            entry_of(field.tag, x, y).block == 0
                ? ShortPair{ShortPair::none, 0}
                : ShortPair{static_cast<int16_t>(round_small(units * entry_of(field.u, x, y))),
                            static_cast<int16_t>(round_small(units * entry_of(field.v, x, y)))};
    }
};

// In pixels, between a point and where the backward vector brings it back to.
constexpr float round_trip_tolerance = 1;

// An entry that passes is its own donor.
struct CheckRoundTrip {
    Field field;
    float min_score;
    float units;
    Plane<ShortPair> backward;
    Plane<ShortPair> donors;

    CF_INLINE void operator()(int x, int y) const {
        entry_of(donors, x, y) = field.has_vector(x, y, min_score) && returns(x, y)
                                     ? ShortPair{static_cast<int16_t>(x), static_cast<int16_t>(y)}
                                     : ShortPair{ShortPair::none, 0};
    }

    CF_INLINE bool returns(int x, int y) const {
        const float u = entry_of(field.u, x, y);
        const float v = entry_of(field.v, x, y);
        const auto step = static_cast<float>(field.step);
        const ShortPair back = backward.row(
            clamp(y + round_small(v / step), 0,
                  field.height - 1))[clamp(x + round_small(u / step), 0, field.width - 1)];
        const float miss_x = u + back.x / units;
        const float miss_y = v + back.y / units;
        return back.x != ShortPair::none &&
               miss_x * miss_x + miss_y * miss_y <= round_trip_tolerance * round_trip_tolerance;
    }
};

// One round of jump flooding. With the distance halved each round, every entry learns of the
// nearest donor, or rarely of one that is almost as near.
struct FloodDonors {
    Plane<ShortPair> from;
    Plane<ShortPair> to;
    Rect entries;
    int distance;
    bool is_first; // after which both planes hold the donors themselves

    CF_INLINE void operator()(int x, int y) const {
        const ShortPair known = entry_of(from, x, y);
        if (is_first || known.x != x || known.y != y)
            entry_of(to, x, y) = nearest_to(x, y, known);
    }

    CF_INLINE ShortPair nearest_to(int x, int y, ShortPair nearest) const {
        const auto gap_to = [&](ShortPair donor) {
            return donor.x == ShortPair::none ? ~0U : squared_length(donor.x - x, donor.y - y);
        };
        uint32_t least = gap_to(nearest);
        if (least <= 1)
            return nearest;
        const bool has_column[] = {x >= distance, true, x + distance < entries.right};
        const bool has_row[] = {y >= distance, true, y + distance < entries.bottom};
        CF_UNROLL
        for (int i = 0; i < 9; i++) {
            if (i == 4)
                continue;
            // The entry itself stands in for those outside, so that no load waits for a branch.
            const int onward = ((i / 3 - 1) * from.stride + i % 3 - 1) * distance;
            const ShortPair donor =
                entry_of(from, has_column[i % 3] && has_row[i / 3] ? x + onward : x, y);
            const uint32_t gap = gap_to(donor);
            nearest = gap < least ? donor : nearest;
            least = min(least, gap);
        }
        return nearest;
    }
};

// What an entry brings to its neighbours' medians.
struct alignas(16) Vote {
    float u, v; // in whole vote_units
    float luma;
    float trust; // 0 for no vector
};
constexpr float vote_units = 1024;
constexpr float filled_trust = 0.3f;

// Only entries that are not donors change, and they read only donors.
struct Fill {
    Field field;
    LumaPlane first;
    Plane<ShortPair> donors;
    Plane<Vote> votes;

    CF_INLINE void operator()(int x, int y) const {
        const ShortPair donor = entry_of(donors, x, y);
        Tag& tag = entry_of(field.tag, x, y);
        if (!tag.is_wanted || donor.x == ShortPair::none) {
            tag.block = 0;
            entry_of(votes, x, y) = {};
            return;
        }
        const bool is_filled = donor.x != x || donor.y != y;
        if (is_filled) {
            tag.block = entry_of(field.tag, donor.x, donor.y).block;
            tag.is_filled = true;
            tag.is_dropped = false;
            entry_of(field.score, x, y) = entry_of(field.score, donor.x, donor.y);
        }
        const auto in_units = [&](const Plane<float>& plane) {
            return static_cast<float>(
                static_cast<int>(vote_units * entry_of(plane, donor.x, donor.y)));
        };
        entry_of(votes, x, y) = {in_units(field.u), in_units(field.v),
                                 static_cast<float>(first.at(x * field.step, y * field.step)),
                                 is_filled ? filled_trust : 1};
    }
};

// A median takes this many entries across. The first spreads them wide, to outvote whole patches,
// and the second removes the pattern that its gaps leave.
constexpr int median_side = 5;
constexpr int wide_median_pixels = 7; // from one to the next
constexpr int close_median_pixels = 3;
// A neighbour's weight is halved where its luma differs by this share of the mean difference.
constexpr float likeness = 0.8f;

struct Median {
    Field field;
    int spacing;
    Plane<Vote> votes;
    Plane<Vote> next_votes; // null in the last round, whose result goes into the field

    static constexpr int count = median_side * median_side;

    CF_INLINE void operator()(int x, int y) const {
        const Vote own = vote_at(x, y);
        const Vote result = own.trust == 0 ? own : median_around(x, y, own);
        if (next_votes.data) {
            entry_of(next_votes, x, y) = result;
            return;
        }
        entry_of(field.u, x, y) = result.u / vote_units;
        entry_of(field.v, x, y) = result.v / vote_units;
    }

    CF_INLINE Vote median_around(int x, int y, const Vote& own) const {
        Vote around[count];
        float differences = 0;
        CF_UNROLL
        for (int i = 0; i < count; i++) {
            const auto place = [&](int middle, int index, int length) {
                return clamp(middle + (index - median_side / 2) * spacing, 0, length - 1);
            };
            around[i] = vote_at(place(x, i % median_side, field.width),
                                place(y, i / median_side, field.height));
            differences += around[i].trust > 0 ? abs(around[i].luma - own.luma) : 0;
        }
        const float per_difference = count / (likeness * max(differences, 1.0f));

        WeightedMedian<count> median;
        CF_UNROLL
        for (int i = 0; i < count; i++) {
            const float unlike = (around[i].luma - own.luma) * per_difference;
            median.weigh(i, around[i].trust * fast_reciprocal(1 + unlike * unlike));
        }
        return {median.of([&](int i) { return around[i].u; }, own.u),
                median.of([&](int i) { return around[i].v; }, own.v), own.luma, 1};
    }

    CF_INLINE Vote vote_at(int x, int y) const {
        const Vote* vote = votes.data + static_cast<uint32_t>(y * votes.stride + x);
#if CF_GPU
        return load<Vote>(vote);
#else
        return *vote;
#endif
    }
};

} // namespace cf::blockmatch
