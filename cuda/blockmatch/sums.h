// SPDX-License-Identifier: LGPL-2.1-or-later
// The kinds of running sum that the search kernels are compiled for.
//
// A Pair holds two samples of a column: the one that enters the block as it moves down a row, and
// the one that leaves. `add` applies a column's change to a sum, and `remove` takes it out again,
// given the first image's pair as `opposite` encodes it. Both may skip the leaving samples
// where `leaves` says that there are none.
#pragma once

#include "cuda/common/dot_products.h"
#include "filters/blockmatch/math/kernels.h"

namespace cf::blockmatch {

CF_DEVICE uint32_t or_zero(uint32_t sample) {
    return sample == no_data ? 0 : sample;
}

// How much of a kernel's blocks has data: all, all that lies in the frame, or any part.
enum class Coverage { whole, clipped, nodata };

// Σpq alone, for tiles that have no gap within the frame.
template <class SumType, ThreadShape shape>
struct ProductSums {
    using Sum = SumType;
    static constexpr Coverage coverage =
        shape.columns == tile_columns ? Coverage::whole : Coverage::clipped;
    static constexpr int columns = shape.columns;
    static constexpr int offsets = shape.offsets;
};

// 8-bit samples: a pair's two products are one instruction.
template <bool narrow, ThreadShape shape>
struct ByteSums : ProductSums<uint32_t, shape> {
    using Sum = uint32_t;
    using Pair = uint32_t;
    static constexpr bool is_narrow = narrow;

    static CF_DEVICE Pair first(uint32_t entering, uint32_t leaving) {
        return or_zero(entering) - (or_zero(leaving) << 16);
    }
    static CF_DEVICE Pair opposite(uint32_t entering, uint32_t leaving) {
        return (-or_zero(entering) & 0xFFFF) | or_zero(leaving) << 16;
    }
    static CF_DEVICE Pair second(uint32_t entering, uint32_t leaving) {
        return or_zero(entering) | or_zero(leaving) << 8;
    }
    template <bool leaves>
    static CF_DEVICE void add(Sum& sum, Pair p, Pair q) {
        sum = add_signed_halves_by_bytes(sum, p, q);
    }
    template <bool leaves>
    static CF_DEVICE void remove(Sum& sum, Pair p, Pair q) {
        add<leaves>(sum, p, q);
    }
};

template <ThreadShape shape>
struct WideSums : ProductSums<uint64_t, shape> {
    using Sum = uint64_t;
    static constexpr bool is_narrow = false;
    struct alignas(8) Pair {
        int32_t entering, leaving;
    };

    static CF_DEVICE Pair second(uint32_t entering, uint32_t leaving) {
        return {static_cast<int32_t>(or_zero(entering)), static_cast<int32_t>(or_zero(leaving))};
    }
    static CF_DEVICE Pair first(uint32_t entering, uint32_t leaving) {
        const Pair pair = second(entering, leaving);
        return {pair.entering, -pair.leaving};
    }
    static CF_DEVICE Pair opposite(uint32_t entering, uint32_t leaving) {
        const Pair pair = second(entering, leaving);
        return {-pair.entering, pair.leaving};
    }
    template <bool leaves>
    static CF_DEVICE void add(Sum& sum, Pair p, Pair q) {
        add_product(sum, p.entering, q.entering);
        if (leaves)
            add_product(sum, p.leaving, q.leaving);
    }
    template <bool leaves>
    static CF_DEVICE void remove(Sum& sum, Pair p, Pair q) {
        add<leaves>(sum, p, q);
    }
};

// For tiles that meet pixels with no data.
struct NodataSums {
    using Sum = Overlap;
    struct alignas(8) Pair {
        uint32_t entering, leaving;
    };
    static constexpr bool is_narrow = false;
    static constexpr Coverage coverage = Coverage::nodata;
    static constexpr int columns = partial_shape.columns;
    static constexpr int offsets = partial_shape.offsets;

    static CF_DEVICE Pair first(uint32_t entering, uint32_t leaving) { return {entering, leaving}; }
    static CF_DEVICE Pair opposite(uint32_t entering, uint32_t leaving) {
        return {entering, leaving};
    }
    static CF_DEVICE Pair second(uint32_t entering, uint32_t leaving) {
        return {entering, leaving};
    }
    template <bool leaves>
    static CF_DEVICE void add(Sum& sum, Pair p, Pair q) {
        sum.count<1>(p.entering, q.entering);
        if (leaves)
            sum.count<-1>(p.leaving, q.leaving);
    }
    template <bool leaves>
    static CF_DEVICE void remove(Sum& sum, Pair p, Pair q) {
        sum.count<-1>(p.entering, q.entering);
        if (leaves)
            sum.count<1>(p.leaving, q.leaving);
    }
};

} // namespace cf::blockmatch
