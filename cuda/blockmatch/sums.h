// SPDX-License-Identifier: LGPL-2.1-or-later
// The kinds of running sum that the search kernels are compiled for.
//
// A pair holds two samples of a column: the one that enters the block as it moves down a row, and
// the one that leaves. `add` applies a column's change to a sum, and may skip the leaving samples
// where `leaves` says that there are none. `Neighbours` are the second image's pairs that a thread
// reads at once, and `first_run` counts the first image's that it stages at once. The first
// `columns_apart` of a tile take their changes in two additions, which spares registers.
#pragma once

#include "cuda/common/dot_products.h"
#include "filters/blockmatch/math/kernels.h"

namespace cf::blockmatch {

// Σpq alone, as Weights has it, for tiles that have no gap within the frame.
template <ThreadShape thread_shape>
struct ProductSums {
    static constexpr ThreadShape shape = thread_shape;
    static constexpr bool has_gaps = false;
    static constexpr int neighbours = 2;
};

// 8-bit samples: a pair's two products are one instruction.
template <ThreadShape shape>
struct BytePairs : ProductSums<shape> {
    using Sum = uint32_t;
    using First = uint32_t;
    using Second = uint16_t;
    using Neighbours = uint32_t;
    static constexpr bool can_skip_leaving = false;
    static constexpr int columns_apart = shape.offsets > 2 ? 8 : 0;

    static CF_DEVICE First first(uint32_t entering, uint32_t leaving, const Weights& weights) {
        return permute_bytes(weights.factor * (entering - weights.first_zero),
                             weights.factor * (weights.first_zero - leaving), 0x5410);
    }
    static CF_DEVICE Neighbours second(const uint32_t* entering, const uint32_t* leaving,
                                       const Weights& /*weights*/) {
        return permute_bytes(permute_bytes(entering[0], leaving[0], 0x40),
                             permute_bytes(entering[1], leaving[1], 0x40), 0x5410);
    }
    template <bool leaves>
    static CF_DEVICE void add(Sum& sum, First p, const Neighbours* q, int i) {
        sum = add_signed_halves_by_bytes(sum, p, q[i / 2], i % 2 != 0);
    }
};

// Each kind of product sum gives n Σpq + a b, for a whole block of n pixels or for a part of n.

// Up to block 15, where the factor fits in a half and all else in 32 bits.
template <ThreadShape shape>
struct NarrowSums : BytePairs<shape> {
    using Entry = LowMoments;
    static constexpr int first_run = 1;

    static CF_DEVICE float of_whole(uint32_t sum, int /*n*/, int a, int b) {
        return static_cast<float>(static_cast<int32_t>(sum + static_cast<uint32_t>(a) * b));
    }
    static CF_DEVICE float of_part(uint32_t sum, int n, int a, int b, uint64_t inverse) {
        return of_whole(sum * (n * static_cast<uint32_t>(inverse)), n, a, b);
    }
};

// With a factor of 1.
template <ThreadShape shape>
struct ByteSums : BytePairs<shape> {
    using Entry = Moments;
    static constexpr int first_run = shape.offsets > 2 ? 1 : 2;

    static CF_DEVICE float of_whole(uint32_t sum, int n, int a, int b) {
        uint64_t total = 0;
        add_product(total, static_cast<int32_t>(sum), n);
        add_product(total, a, b);
        return static_cast<float>(static_cast<int64_t>(total));
    }
    static CF_DEVICE float of_part(uint32_t sum, int n, int a, int b, uint64_t /*inverse*/) {
        return of_whole(sum, n, a, b);
    }
};

// As finish_here, for a sum.
template <class Sum>
CF_DEVICE void settle([[maybe_unused]] Sum& sum) {
#if CF_GPU
    if constexpr (sizeof(Sum) == sizeof(uint32_t)) {
        asm volatile("" : "+r"(sum));
    } else if constexpr (sizeof(Sum) == sizeof(uint64_t)) {
        asm volatile("" : "+l"(sum));
    } else {
        asm volatile(""
                     : "+l"(sum.products), "+l"(sum.first_squares), "+l"(sum.second_squares),
                       "+r"(sum.n), "+r"(sum.first_sum), "+r"(sum.second_sum));
    }
#endif
}

struct alignas(8) WidePair {
    uint32_t entering, leaving;
};

template <ThreadShape shape>
struct WideSums : ProductSums<shape> {
    using Sum = uint64_t;
    using First = WidePair;
    using Second = WidePair;
    struct alignas(16) Neighbours {
        WidePair pair[2];
    };
    using Entry = Moments;
    static constexpr bool can_skip_leaving = true;
    static constexpr int columns_apart = shape.columns - 1;
    static constexpr int first_run = 2;

    static CF_DEVICE First first(uint32_t entering, uint32_t leaving, const Weights& weights) {
        return {weights.factor * (entering - weights.first_zero),
                weights.factor * (weights.first_zero - leaving)};
    }
    static CF_DEVICE Neighbours second(const uint32_t* entering, const uint32_t* leaving,
                                       const Weights& weights) {
        const uint32_t zero = weights.second_zero;
        return {{{entering[0] - zero, leaving[0] - zero}, {entering[1] - zero, leaving[1] - zero}}};
    }
    template <bool leaves>
    static CF_DEVICE void add(Sum& sum, First p, const Neighbours* q, int i) {
        const WidePair pair = q[i / 2].pair[i % 2];
        add_product(sum, static_cast<int32_t>(p.entering), static_cast<int32_t>(pair.entering));
        if (leaves)
            add_product(sum, static_cast<int32_t>(p.leaving), static_cast<int32_t>(pair.leaving));
    }

    static CF_DEVICE float of_whole(Sum sum, int /*n*/, int a, int b) {
        add_product(sum, a, b);
        return static_cast<float>(static_cast<int64_t>(sum));
    }
    static CF_DEVICE float of_part(Sum sum, int n, int a, int b, uint64_t inverse) {
        return of_whole(sum * (n * inverse), n, a, b);
    }
};

// For tiles that meet pixels with no data.
struct NodataSums {
    using Sum = Overlap;
    using First = WidePair;
    using Second = WidePair;
    using Neighbours = WidePair;
    static constexpr ThreadShape shape = nodata_shape;
    static constexpr bool has_gaps = true;
    static constexpr int neighbours = 1;
    static constexpr int first_run = 1;
    static constexpr int columns_apart = shape.columns - 1;
    static constexpr bool can_skip_leaving = true;

    static CF_DEVICE First first(uint32_t entering, uint32_t leaving, const Weights& /*weights*/) {
        return {entering, leaving};
    }
    static CF_DEVICE Neighbours second(const uint32_t* entering, const uint32_t* leaving,
                                       const Weights& /*weights*/) {
        return {*entering, *leaving};
    }
    template <bool leaves>
    static CF_DEVICE void add(Sum& sum, First p, const Neighbours* q, int i) {
        sum.count<1>(p.entering, q[i].entering);
        if (leaves)
            sum.count<-1>(p.leaving, q[i].leaving);
    }
};

} // namespace cf::blockmatch
