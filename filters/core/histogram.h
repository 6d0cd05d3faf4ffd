// SPDX-License-Identifier: LGPL-2.1-or-later
// Quantiles of positive numbers with no sorting. Counts are integers, so their order is free.
#pragma once

#include "filters/core/intrinsics.h"

namespace cf {

// Eight bins to an octave, from 2^-12 to 2^20. The end bins take what lies beyond.
struct Histogram {
    static constexpr int bins = 256;

    int count[bins + 1]; // an odd length puts neighbours on different banks

    static CF_INLINE int bin_of(float value) {
        return clamp((bit_cast<int>(max(0.0f, value)) >> bin_shift) - first_bin, 0, bins - 1);
    }

    template <class Team>
    static CF_INLINE void clear(const Team& team, Histogram* histograms, int number) {
        team.each(number * bins, [&](int i) { histograms[i / bins].count[i % bins] = 0; });
    }

    template <class Team>
    CF_INLINE void add(const Team& team, float value, int weight = 1) {
        team.increase(count[bin_of(value)], weight);
    }

    CF_INLINE int total() const {
        int sum = 0;
        CF_UNROLL_BY(16)
        for (int i = 0; i < bins; i++)
            sum += count[i];
        return sum;
    }

    // The first bin by which so many have been counted, and how many came before it.
    CF_INLINE int bin_reaching(float wanted, int& before) const {
        const int whole = static_cast<int>(wanted);
        const int needed = whole + (static_cast<float>(whole) < wanted);
        int bin = 0, sum = 0;
        before = 0;
        CF_UNROLL_BY(15)
        for (int i = 0; i < bins - 1; i++) {
            sum += count[i];
            bin += sum < needed;
            before = sum < needed ? sum : before;
        }
        return bin;
    }

    // As if each bin's numbers were spread evenly over it.
    CF_INLINE float quantile(float share) const {
        const float wanted = share * static_cast<float>(total());
        int before = 0;
        const int bin = bin_reaching(wanted, before);
        return lerp(bit_cast<float>((first_bin + bin) << bin_shift),
                    bit_cast<float>((first_bin + bin + 1) << bin_shift),
                    (wanted - static_cast<float>(before)) / static_cast<float>(max(count[bin], 1)));
    }

private:
    static constexpr int bin_shift = 20; // leaves a float's exponent and three bits more
    static constexpr int first_bin = (127 - 12) * 8;
};

} // namespace cf
