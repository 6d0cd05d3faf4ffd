// SPDX-License-Identifier: LGPL-2.1-or-later
// Every search has a best score, even if the true match is out of reach or hidden. These passes
// tell such peaks from real ones, by the vectors around them.
#pragma once

#include "filters/blockmatch/math/search.h"

namespace cf::blockmatch {

// The eight directions, with opposite ones next to each other.
CF_INLINE Shift direction(int i) {
    const int sign = 1 - i % 2 * 2;
    return {i / 2 == 1 ? 0 : sign, i / 2 == 0 ? 0 : i / 2 == 3 ? -sign : sign};
}

struct Tally {
    uint32_t peaks;
    uint32_t dropped;
};
constexpr int tally_side = 32; // the most along an axis

// The middles of equal parts of an axis, whose length is a power of two.
struct TallyLines {
    int log2_part;

    static TallyLines along(int length) {
        int log2_part = 0;
        while (length > tally_side << log2_part)
            log2_part++;
        return {log2_part};
    }
    CF_INLINE int part() const { return 1 << log2_part; }
    CF_INLINE bool holds(int place) const { return (place & (part() - 1)) == part() >> 1; }
    CF_INLINE int count(int length) const { return ceil_div(length - part() / 2, part()); }
};

// Counts at some places all over the field, from frame to frame.
struct Tallies {
    Plane<Tally> plane; // null to count nothing
    TallyLines columns, rows;
    int started; // how many hold counts already

    CF_INLINE void count(int x, int y, Tag tag) const {
        if (!rows.holds(y) || !columns.holds(x) || !plane.data)
            return;
        const int i = (y >> rows.log2_part) * plane.stride + (x >> columns.log2_part);
        const Tally before = i < started ? plane.data[i] : Tally{};
        plane.data[i] = {before.peaks + (tag.block != 0), before.dropped + tag.is_dropped};
    }
};

// A false peak is chance, so blocks that share no pixel with it seldom repeat it. Of other entries
// it reads no tag, and it writes nothing else.
struct Verify {
    Field field;
    LumaPlane second;
    int block;
    int radius;
    int distance; // in entries, to the witnesses
    float tolerance;
    Tallies tallies;

    // Enough with no witness, as for a small object, if the search has seen all there is.
    static constexpr float convincing_score = 0.9f;

    static Verify of(const Field& field, const LumaPlane& second, int block, int radius,
                     const Tallies& tallies) {
        const int distance = field.step >= block ? 1 : 2 * field.half_block(block);
        // Far witnesses may move differently, but most of the search must stay out of agreement.
        const int loosest =
            distance * field.step * 3 < radius * 8 ? distance * field.step * 3 : radius * 8;
        return {field,  second,   block,
                radius, distance, loosest > 48 ? static_cast<float>(loosest) / 48 : 1,
                tallies};
    }

    CF_INLINE void operator()(int x, int y) const {
        Tag tag = entry_of(field.tag, x, y);
        if (!is_settled(x, y, tag))
            judge(x, y, tag);
        tallies.count(x, y, tag);
    }

    // Most entries need no change, and their first two witnesses show it. With no branch, a GPU has
    // all those loads under way at once.
    CF_INLINE bool is_settled(int x, int y, Tag tag) const {
        if (!CF_GPU && tag.block == 0)
            return true;
        const bool has_both = (x >= distance) & (x + distance < field.width);
        const int step = has_both ? distance : 0;
        const float* const u = &entry_of(field.u, x, y);
        const float* const v = &entry_of(field.v, x, y);
        const auto agrees = [&](int i) {
            return (Motion{u[i], v[i]} - Motion{*u, *v}).is_within(tolerance);
        };
        const bool left = agrees(-step);
        const bool right = agrees(step);
        return (tag.block == 0) | (has_both & left & right & !tag.is_open & !tag.is_dropped);
    }

    CF_INLINE void judge(int x, int y, Tag& tag) const {
        const bool is_dropped = tag.is_open || !(is_confirmed(x, y) || stands_alone(x, y, tag));
        if (is_dropped != tag.is_dropped) {
            tag.is_dropped = is_dropped;
            entry_of(field.tag, x, y) = tag;
        }
    }

    CF_INLINE Motion witness(int x, int y, int i) const {
        const Shift at{x + direction(i).x * distance, y + direction(i).y * distance};
        // With no branch, a GPU has all the loads of a pair of witnesses under way at once.
        const bool is_inside = field.entries().holds(at.x, at.y);
        const Shift read = is_inside ? at : Shift{x, y};
        return field.motion(read.x, read.y) + (is_inside ? Motion{} : Motion::none());
    }

    struct Votes {
        int witnesses, in_favour;
    };
    // Of witness i and its opposite. Where the field turns or shears, they agree only in their
    // mean.
    CF_INLINE Votes votes_of(int x, int y, int i) const {
        const Motion own = field.motion(x, y);
        const Motion a = witness(x, y, i) - own;
        const Motion b = witness(x, y, i + 1) - own;
        const int alike = a.is_within(tolerance) + b.is_within(tolerance);
        const bool is_between = (a + b).is_within(tolerance) && a.is_within(4 * tolerance);
        return {a.exists() + b.exists(), max(alike, is_between ? 1 : 0)};
    }

    CF_INLINE bool is_confirmed(int x, int y) const {
        Votes all{};
        CF_UNROLL
        for (int i = 0; i < 8; i += 2) {
            const Votes two = votes_of(x, y, i);
            all = {all.witnesses + two.witnesses, all.in_favour + two.in_favour};
            if (all.in_favour >= 2)
                return true;
        }
        return all.in_favour == all.witnesses;
    }

    CF_INLINE bool stands_alone(int x, int y, Tag tag) const {
        const float score = entry_of(field.score, x, y);
        if (score < convincing_score)
            return false;
        const Shift centre{x * field.step + round_small(entry_of(field.u, x, y)) - tag.x,
                           y * field.step + round_small(entry_of(field.v, x, y)) - tag.y};
        constexpr int probes = 5;
        bool has_gaps = false;
        CF_UNROLL
        for (int i = 0; i < probes * probes; i++)
            has_gaps |= second.at_or_none(centre.x + (i % probes - 2) * radius / 2,
                                          centre.y + (i / probes - 2) * radius / 2) == no_data;
        return !has_gaps;
    }
};

// The eight vectors at some distance from an entry.
class VectorsAround {
public:
    CF_INLINE VectorsAround(const Field& field, int x, int y, int distance, bool even_dropped) {
        float u[8], v[8];
        CF_UNROLL
        for (int i = 0; i < 8; i++) {
            const Shift at{x + direction(i).x * distance, y + direction(i).y * distance};
            const bool exists =
                field.entries().holds(at.x, at.y) && field.has_peak(at.x, at.y, even_dropped);
            u[i] = exists ? entry_of(field.u, at.x, at.y) : not_a_number();
            v[i] = exists ? entry_of(field.v, at.x, at.y) : not_a_number();
            count_ += exists;
        }
        median_ = {median_of(u), median_of(v)};
        CF_UNROLL
        for (int i = 0; i < 8; i++) {
            u[i] = abs(u[i] - median_.u);
            v[i] = abs(v[i] - median_.v);
        }
        spread_ = {median_of(u), median_of(v)};
    }

    CF_INLINE Motion median() const { return median_; }
    // Their median distance from that, on each axis.
    CF_INLINE Motion spread() const { return spread_; }

    // The normalised median test of Westerweel and Scarano.
    CF_INLINE bool rejects(Motion own, float threshold) const {
        const Motion residual{(own.u - median_.u) / (spread_.u + noise),
                              (own.v - median_.v) / (spread_.v + noise)};
        return count_ >= 3 && !residual.is_within(threshold);
    }

private:
    static constexpr float noise = 0.1f; // pixels by which good vectors differ anyway

    // NaN is never below, so it has no rank.
    CF_INLINE float median_of(const float (&values)[8]) const {
        float low = not_a_number();
        float high = low;
        CF_UNROLL
        for (int i = 0; i < 8; i++) {
            int rank = is_nan(values[i]) ? 8 : 0;
            CF_UNROLL
            for (int j = 0; j < 8; j++)
                rank += j < i ? values[j] <= values[i] : values[j] < values[i];
            low = rank == (count_ - 1) / 2 ? values[i] : low;
            high = rank == count_ / 2 ? values[i] : high;
        }
        return (low + high) / 2;
    }

    int count_ = 0;
    Motion median_, spread_;
};

struct FindOutliers {
    Field field;
    int distance;
    float threshold;
    Plane<bool> outliers;

    CF_INLINE void operator()(int x, int y) const {
        outliers.row(y)[x] =
            field.has_vector(x, y, below_any_score) &&
            VectorsAround(field, x, y, distance, false).rejects(field.motion(x, y), threshold);
    }
};

struct DropOutliers {
    Field field;
    Plane<bool> outliers;

    CF_INLINE void operator()(int x, int y) const {
        if (outliers.row(y)[x])
            entry_of(field.tag, x, y).is_dropped = true;
    }
};

} // namespace cf::blockmatch
