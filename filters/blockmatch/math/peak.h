// SPDX-License-Identifier: LGPL-2.1-or-later
// From a pixel's scores over a window of offsets to its entry in the field.
#pragma once

#include "filters/blockmatch/math/search.h"

namespace cf::blockmatch {

// Scores this close count as equal: it is what rounding can put between two that are.
constexpr float tie = 1e-6f;

// NaN, which is no score, leaves `top`.
CF_INLINE float higher(float top, float score) {
    return max(top, score);
}

// The order in which a window's offsets win ties. A rank is a squared length, which varies by less
// than 2^22 in a window, and then the place.
struct TieOrder {
    Shift corner; // the window's first offset
    uint32_t shortest;

    static constexpr uint32_t side = 32;
    static constexpr uint32_t no_rank = ~0U;

    static CF_INLINE TieOrder of(const Search& search, Shift centre) {
        const Rect vectors = search.window.moved(centre);
        return {{vectors.left, vectors.top},
                squared_length(clamp(0, vectors.left, vectors.right - 1),
                               clamp(0, vectors.top, vectors.bottom - 1))};
    }
    CF_INLINE uint32_t rank(int i, int j) const {
        return ((squared_length(corner.x + i, corner.y + j) - shortest) * side + j) * side + i;
    }
    static CF_INLINE Shift place(uint32_t rank) {
        return {static_cast<int>(rank % side), static_cast<int>(rank / side % side)};
    }
};

struct Fraction {
    float x;
    float y;
};

// The summit of the quadratic surface that has the slopes and curvatures of 3x3 scores. Where it
// has none within a pixel, or a corner has no score, each axis gets a parabola of its own.
CF_INLINE Fraction summit(const float (&s)[3][3]) {
    const float slope_x = (s[1][2] - s[1][0]) / 2;
    const float slope_y = (s[2][1] - s[0][1]) / 2;
    const float fall_x = (s[1][1] - s[1][0]) + (s[1][1] - s[1][2]);
    const float fall_y = (s[1][1] - s[0][1]) + (s[1][1] - s[2][1]);
    const float twist = ((s[2][2] - s[2][0]) - (s[0][2] - s[0][0])) / 4;
    const float determinant = fall_x * fall_y - twist * twist;
    const float x = fall_y * slope_x + twist * slope_y;
    const float y = fall_x * slope_y + twist * slope_x;
    // With no branch, so that a CPU fits many at once.
    const float far = max(abs(x), abs(y));
    const bool has_summit = (fall_x > tie) & (fall_y > tie) & (far < determinant);
    const float reach = has_summit ? 1 : 0.5f;
    const auto along = [&](float joint, float slope, float fall) {
        const float place =
            (has_summit ? joint : slope) * fast_reciprocal(has_summit ? determinant : fall);
        return fall > tie ? clamp(place, -reach, reach) : 0;
    };
    return {along(x, slope_x, fall_x), along(y, slope_y, fall_y)};
}

// A window's best offset, counted from its corner.
struct Peak {
    Shift at;
    float score;
    Fraction fraction; // NaN if the peak is open
};

// For a peak next to an offset with no score: whether the true one may lie over there. No score
// passes 1, so a parabola whose summit is 0.6 pixels away leaves a sixth of its last rise to go.
CF_INLINE bool may_rise_on(const float (&around)[3][3], Shift place, float peak) {
    float runner_up = 0;
    CF_UNROLL
    for (int i = 0; i < 9; i++)
        runner_up = higher(runner_up, i == 3 * place.y + place.x ? 0 : around[i / 3][i % 3]);
    return 6 * (1 - peak) > peak - runner_up;
}

// A window's best offset, counted from its corner, with the nearest 3x3 scores of the window.
struct alignas(16) Patch {
    float around[3][3];
    float score;
    Shift at;
};

CF_INLINE Shift middle_of_patch(const Search& search, Shift at) {
    return {clamp(at.x, 1, search.window.width() - 2), clamp(at.y, 1, search.window.height() - 2)};
}

template <class Scores>
CF_INLINE Patch patch_around(const Search& search, Shift at, float score, const Scores& scores) {
    const Shift middle = middle_of_patch(search, at);
    Patch patch;
    CF_UNROLL
    for (int i = 0; i < 9; i++)
        patch.around[i / 3][i % 3] = scores(middle.x + i % 3 - 1, middle.y + i / 3 - 1);
    patch.score = score;
    patch.at = at;
    return patch;
}

CF_INLINE Peak fit_peak(const Search& search, Patch patch) {
    auto& [around, score, at] = patch;
    const Shift middle = middle_of_patch(search, at);
    float least = 1;
    float sum = 0;
    CF_UNROLL
    for (int i = 0; i < 9; i++) {
        least = min(least, around[i / 3][i % 3]);
        sum += around[i / 3][i % 3];
    }
    const Shift place{at.x - middle.x + 1, at.y - middle.y + 1};
    if ((place.x != 1 || place.y != 1 || is_nan(sum)) && may_rise_on(around, place, score))
        return {at, score, {not_a_number(), 0}};
    if (search.subpixel == Subpixel::none)
        return {at, score, {}};
    // A Gaussian is a quadratic in the logarithms, which only positive scores have.
    if (search.subpixel == Subpixel::gaussian && least > tie) {
        CF_UNROLL
        for (int i = 0; i < 9; i++)
            around[i / 3][i % 3] = fast_log2(around[i / 3][i % 3]);
    }
    return {at, score, summit(around)};
}

// Whether `a` wins a tie with `b`.
CF_INLINE bool goes_before(Tag a, Tag b, Shift centre) {
    if (a.block != b.block)
        return a.block > b.block;
    const uint32_t a_length = squared_length(centre.x + a.x, centre.y + a.y);
    const uint32_t b_length = squared_length(centre.x + b.x, centre.y + b.y);
    if (a_length != b_length)
        return a_length < b_length;
    return a.y != b.y ? a.y < b.y : a.x < b.x;
}

// For an entry that needs a vector, and has no score in the window.
CF_INLINE void keep_no_peak(const Search& search, int x, int y) {
    if (search.is_first)
        search.field.start(x, y, true);
}

// Puts the window's peak into the field's entry (x, y), if it beats what is there.
CF_INLINE void keep_peak(const Search& search, Shift centre, int x, int y, const Peak& peak) {
    const Field& field = search.field;
    const float top = peak.score;
    const Shift offset{search.window.left + peak.at.x, search.window.top + peak.at.y};
    const int rim = search.radius * search.radius;
    const bool is_on_rim = offset.x * offset.x == rim || offset.y * offset.y == rim;
    // Nothing between the pixels, or beyond them, can beat a perfect match.
    const bool is_perfect = top >= 1 - tie;
    const Tag found{.is_wanted = true,
                    .is_on_rim = is_on_rim,
                    .is_open = is_nan(peak.fraction.x) && !is_perfect,
                    .block = static_cast<uint32_t>(search.block),
                    .x = offset.x,
                    .y = offset.y};
    if (!search.is_first) {
        const Tag held = entry_of(field.tag, x, y);
        const float held_score = entry_of(field.score, x, y);
        if (top < held_score - tie ||
            (top <= held_score + tie && !goes_before(found, held, centre)))
            return;
    }

    const Fraction fraction = is_on_rim || is_perfect || found.is_open ? Fraction{} : peak.fraction;
    entry_of(field.u, x, y) = static_cast<float>(centre.x + offset.x) + fraction.x;
    entry_of(field.v, x, y) = static_cast<float>(centre.y + offset.y) + fraction.y;
    entry_of(field.score, x, y) = is_perfect ? 1 : max(top, -1.0f);
    entry_of(field.tag, x, y) = found;
}

} // namespace cf::blockmatch
