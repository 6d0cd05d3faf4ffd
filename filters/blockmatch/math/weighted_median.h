// SPDX-License-Identifier: LGPL-2.1-or-later
// The weighted median of a few whole numbers. Each is packed with its weight into a word, and a
// network of exchanges sorts those with no branch.
#pragma once

#include "filters/core/intrinsics.h"

namespace cf::blockmatch {

// Batcher's odd-even merge sort, a round at a time.
template <int N, int Merged, int Distance = Merged>
CF_INLINE void sort_from(uint32_t (&keys)[N]) {
    if constexpr (Distance == 0) {
        if constexpr (2 * Merged < N)
            sort_from<N, 2 * Merged>(keys);
    } else {
#if CF_GPU
        CF_UNROLL
#else
#pragma GCC unroll 32
#endif
        for (int i = 0; i + Distance < N; i++) {
            const int j = i + Distance;
            if (i / (2 * Merged) == j / (2 * Merged) && i / Distance % 2 == (Distance < Merged)) {
                const uint32_t low = min(keys[i], keys[j]);
                keys[j] = max(keys[i], keys[j]);
                keys[i] = low;
            }
        }
        sort_from<N, Merged, Distance / 2>(keys);
    }
}

template <int N>
class WeightedMedian {
public:
    // From 0 to 1, for each value in turn.
    CF_INLINE void weigh(int i, float weight) {
        weights_[i] = round_small(full_weight * weight);
        total_ += weights_[i];
    }

    // The least value(i) that has half of the weight at or below it. Keys hold the values near a
    // guess, and those beyond only as lower or higher, so a median out there takes another try.
    template <class Value>
    CF_INLINE float of(const Value& value, float guess) const {
        CF_NO_UNROLL
        while (true) {
            uint32_t keys[N];
            CF_UNROLL
            for (int i = 0; i < N; i++) {
                const float share = saturate((value(i) - guess) * (1.0f / span) + 0.5f);
                keys[i] =
                    (bit_cast<uint32_t>(share + counts_in_spans) << weight_bits) + weights_[i];
            }
            sort_from<N, 1>(keys);
            int missing = (total_ + 1) / 2;
            uint32_t middle = 0;
            CF_UNROLL
            for (int i = 0; i < N; i++) {
                middle = missing > 0 ? keys[i] : middle;
                missing -= static_cast<int>(keys[i] % (1 << weight_bits));
            }
            const int place = static_cast<int>(middle >> weight_bits);
            const int change = place - span / 2;
            guess += static_cast<float>(change);
            if (place % span != 0)
                return guess;
        }
    }

private:
    static constexpr int full_weight = 4096;
    static constexpr int weight_bits = 13;
    static constexpr int span = 1 << 18;
    // A float whose last place is 1 / span.
    static constexpr float counts_in_spans = 0x1p23f / span;

    int weights_[N];
    int total_ = 0;
};

} // namespace cf::blockmatch
