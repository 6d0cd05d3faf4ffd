// SPDX-License-Identifier: LGPL-2.1-or-later
// A thread's fragment of samples, and the sums of taps along one axis of it.
#pragma once

#include "cuda/common/thread_intrinsics.h"
#include "filters/gaussgrad/math/kernels.h"

namespace cf::gaussgrad {

constexpr int fragment_pixels = fragment_columns * fragment_rows;
using Fragment = Vector<float, fragment_pixels>; // row by row
using FragmentRow = Vector<float, fragment_columns>;
using FragmentColumn = Vector<float, fragment_rows>;

template <class ValueAt>
CF_DEVICE Fragment fragment_of(const ValueAt& value_at) {
    Fragment fragment;
    CF_UNROLL
    for (int i = 0; i < fragment_pixels; i++)
        fragment[i] = value_at(i);
    return fragment;
}

CF_DEVICE Fragment stack(const FragmentRow& upper, const FragmentRow& lower) {
    return fragment_of(
        [&](int i) { return (i < fragment_columns ? upper : lower)[i % fragment_columns]; });
}

CF_DEVICE FragmentRow row_of(const Fragment& fragment, int row) {
    FragmentRow result;
    CF_UNROLL
    for (int i = 0; i < fragment_columns; i++)
        result[i] = fragment[row * fragment_columns + i];
    return result;
}

// Calls step(runs, m) for each distance fragment_columns * runs + m from 1 to `radius`. `m` is
// known when compiling, so that a step can choose registers by it.
template <class Step>
CF_DEVICE void for_each_distance(int radius, const Step& step) {
    CF_NO_UNROLL
    for (int runs = 0; runs * fragment_columns < radius; runs++) {
        CF_UNROLL
        for (int m = 1; m <= fragment_columns; m++) {
            if (runs * fragment_columns + m > radius)
                return;
            step(runs, m);
        }
    }
}

// A walk has the fragment itself as `centre`. Called with a radius, it calls take(k, before, after)
// with the fragments at each distance k on either side, and fetches only what is new in them.

// row_at(offset) gives the row that far below the fragment's first.
template <class RowAt>
struct WalkDown {
    RowAt row_at;
    Fragment centre;

    template <class Take>
    CF_DEVICE void operator()(int radius, const Take& take) const {
        Fragment before = centre;
        Fragment after = centre;
        for_each_distance(radius, [&](int runs, int m) {
            const int k = runs * fragment_columns + m;
            before = stack(row_at(-k), row_of(before, 0));
            after = stack(row_of(after, 1), row_at(1 + k));
            take(k, before, after);
        });
    }
};

template <class RowAt>
CF_DEVICE WalkDown<RowAt> walk_down(const RowAt& row_at) {
    return {row_at, stack(row_at(0), row_at(1))};
}

// beside(fragments) stands for the fragment that many to the right, and gives its column i when
// called with i.
template <class Beside>
struct WalkAcross {
    Beside beside;
    Fragment centre;

    template <class Take>
    CF_DEVICE void operator()(int radius, const Take& take) const {
        constexpr int last = fragment_columns - 1;
        Fragment before = centre;
        Fragment after = centre;
        CF_NO_UNROLL
        for (int runs = 0; runs * fragment_columns < radius; runs++) {
            const auto left_at = beside(-runs - 1), right_at = beside(runs + 1);
            CF_UNROLL
            for (int m = 1; m <= fragment_columns; m++) {
                if (runs * fragment_columns + m > radius)
                    return;
                const FragmentColumn left = left_at(fragment_columns - m), right = right_at(m - 1);
                before = fragment_of([&](int i) {
                    return i % fragment_columns == 0 ? left[i / fragment_columns]
                                                     : before[max(i - 1, 0)];
                });
                after = fragment_of([&](int i) {
                    return i % fragment_columns == last ? right[i / fragment_columns]
                                                        : after[(i + 1) % fragment_pixels];
                });
                take(runs * fragment_columns + m, before, after);
            }
        }
    }
};

CF_DEVICE FragmentColumn column_of(const Fragment& fragment, int i) {
    return {{fragment[i], fragment[fragment_columns + i]}};
}

// fragment_at(offset) gives the fragment that many slices on.
template <class FragmentAt>
struct WalkThrough {
    FragmentAt fragment_at;
    Fragment centre;

    template <class Take>
    CF_DEVICE void operator()(int radius, const Take& take) const {
        for (int k = 1; k <= radius; k++)
            take(k, fragment_at(-k), fragment_at(k));
    }
};

template <class FragmentAt>
CF_DEVICE WalkThrough<FragmentAt> walk_through(const FragmentAt& fragment_at) {
    return {fragment_at, fragment_at(0)};
}

template <class Walk>
CF_DEVICE Fragment smoothed(const Walk& walk, const float* taps, int radius) {
    Fragment sum = fragment_of([&](int i) { return taps[0] * walk.centre[i]; });
    walk(radius, [&](int k, const Fragment& before, const Fragment& after) {
        sum = fragment_of([&](int i) { return sum[i] + taps[k] * (after[i] + before[i]); });
    });
    return sum;
}

template <class Walk>
CF_DEVICE Fragment derived(const Walk& walk, const float* taps, int radius) {
    Fragment sum{};
    walk(radius, [&](int k, const Fragment& before, const Fragment& after) {
        sum = fragment_of([&](int i) { return sum[i] + taps[k] * (after[i] - before[i]); });
    });
    return sum;
}

struct Filtered {
    Fragment smooth, derivative;
};

// Both in one walk. A derivative of `smooth` follows, so it is summed as a change to the centre:
// its rounding then does not grow with the samples' offset.
template <class Walk, int most>
CF_DEVICE Filtered filtered(const Walk& walk, const Taps<most>& taps, int radius, bool smooths) {
    Fragment change{};
    Fragment derivative{};
    walk(radius, [&](int k, const Fragment& before, const Fragment& after) {
        CF_UNROLL
        for (int i = 0; i < fragment_pixels; i++) {
            change[i] += taps.smooth[k] * (after[i] + before[i] - 2 * walk.centre[i]);
            derivative[i] += taps.derivative[k] * (after[i] - before[i]);
        }
    });
    return {smooths ? walk.centre + change : walk.centre, derivative};
}

// Lowers `least` to the least sample that the walk meets.
template <class Walk>
CF_DEVICE void lower(Fragment& least, const Walk& walk, int radius) {
    walk(radius, [&](int /*k*/, const Fragment& before, const Fragment& after) {
        least = fragment_of([&](int i) { return min(least[i], min(before[i], after[i])); });
    });
}

} // namespace cf::gaussgrad
