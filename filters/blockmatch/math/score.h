// SPDX-License-Identifier: LGPL-2.1-or-later
// The Pearson correlation of two blocks of n pixels, from sums that are exact:
//
//   score = (n Σpq - Σp Σq) / sqrt((n Σpp - Σp Σp) (n Σqq - Σq Σq))
//
// n times the greatest sample is below 2^32, so each bracket is right in wrapping 64-bit
// arithmetic.
#pragma once

#include "filters/core/image.h"

namespace cf::blockmatch {

constexpr uint32_t no_data = ~0U;

CF_INLINE float not_a_number() {
    return bit_cast<float>(0x7FC00000U);
}

// Not by abs(value) >= 0, which NVIDIA's assembler takes to be always true.
CF_INLINE bool is_nan(float value) {
    return value != value;
}

// Whether n Σpq - Σp Σq fits 32 bits: it is at most a quarter of (n × the greatest sample)².
CF_INLINE bool is_narrow(int bits, int block) {
    return bits == 8 && block <= 19;
}

// One instruction on a GPU. Left to itself, clang widens the factors and multiplies 64 bits by 64,
// and NVIDIA's assembler makes three instructions of a mad.wide.
CF_INLINE void add_product(uint64_t& sum, int32_t a, int32_t b) {
#if CF_GPU
    asm("{ .reg .b32 low, high; mov.b64 {low, high}, %0; mad.lo.cc.s32 low, %1, %2, low;"
        " madc.hi.s32 high, %1, %2, high; mov.b64 %0, {low, high}; }"
        : "+l"(sum)
        : "r"(a), "r"(b));
#else
    sum += int64_t{a} * b;
#endif
}

struct Shift {
    int x;
    int y;
};

CF_INLINE uint32_t squared_length(int x, int y) {
    return static_cast<uint32_t>(x * x) + static_cast<uint32_t>(y * y);
}

// `right` and `bottom` lie outside it.
struct Rect {
    int left, top, right, bottom;

    CF_INLINE int width() const { return right - left; }
    CF_INLINE int height() const { return bottom - top; }
    CF_INLINE bool is_empty() const { return right <= left || bottom <= top; }
    CF_INLINE Rect moved(Shift by) const {
        return {left + by.x, top + by.y, right + by.x, bottom + by.y};
    }
    CF_INLINE Rect grown(int by) const { return {left - by, top - by, right + by, bottom + by}; }
    CF_INLINE Rect within(const Rect& other) const {
        return {max(left, other.left), max(top, other.top), min(right, other.right),
                min(bottom, other.bottom)};
    }
    CF_INLINE bool holds(int x, int y) const {
        return (x >= left) & (x < right) & (y >= top) & (y < bottom);
    }
    CF_INLINE bool holds(const Rect& other) const {
        return other.left >= left && other.right <= right && other.top >= top &&
               other.bottom <= bottom;
    }
};

CF_INLINE Rect block_at(int x, int y, int block) {
    return Rect{x, y, x + 1, y + 1}.grown(block / 2);
}

// An image's luma as integers, or no_data.
struct LumaPlane {
    uint32_t* data;
    int width;
    int height;

    CF_INLINE Rect frame() const { return {0, 0, width, height}; }
    CF_INLINE uint32_t& at(int x, int y) const {
        return data[static_cast<uint32_t>(y * width + x)];
    }
    CF_INLINE uint32_t at_or_none(int x, int y) const {
        const bool is_inside = static_cast<uint32_t>(x) < static_cast<uint32_t>(width) &&
                               static_cast<uint32_t>(y) < static_cast<uint32_t>(height);
        return is_inside ? at(x, y) : no_data;
    }
};

// Sums over pixels of one image.
struct alignas(16) Moments {
    uint32_t sum;
    uint32_t squares_low, squares_high; // in halves, to fill 16 bytes
    uint32_t gaps;                      // pixels with no data

    static CF_INLINE Moments from(uint32_t sum, uint64_t squares, uint32_t gaps) {
        return {sum, static_cast<uint32_t>(squares), static_cast<uint32_t>(squares >> 32), gaps};
    }
    static CF_INLINE Moments of(uint32_t sample) {
        return sample == no_data ? from(0, 0, 1) : from(sample, uint64_t{sample} * sample, 0);
    }
    CF_INLINE uint64_t squares() const { return uint64_t{squares_high} << 32 | squares_low; }
    CF_INLINE Moments operator+(const Moments& other) const {
        return from(sum + other.sum, squares() + other.squares(), gaps + other.gaps);
    }
    CF_INLINE Moments operator-(const Moments& other) const {
        return from(sum - other.sum, squares() - other.squares(), gaps - other.gaps);
    }
    // n Σpp - Σp Σp
    CF_INLINE float variance(uint32_t n) const {
        return static_cast<float>(static_cast<int64_t>(n * squares() - uint64_t{sum} * sum));
    }
};

// What is enough of Moments for small blocks of bytes with no gaps.
struct alignas(8) LowMoments {
    uint32_t sum;
    uint32_t squares;

    static CF_INLINE LowMoments of(uint32_t sample) { return {sample, sample * sample}; }
    CF_INLINE LowMoments operator+(const LowMoments& other) const {
        return {sum + other.sum, squares + other.squares};
    }
    CF_INLINE LowMoments operator-(const LowMoments& other) const {
        return {sum - other.sum, squares - other.squares};
    }
    CF_INLINE float variance(uint32_t n) const {
        return static_cast<float>(static_cast<int32_t>(n * squares - sum * sum));
    }
};

// A summed-area table: each entry has the sums of all that lies above and left of its pixel.
template <class Entry>
struct SummedAreas {
    Plane<Entry> table;
    int origin; // y * stride + x for the pixel of the first entry

    // The entries at a rectangle's corners.
    struct Corners {
        const Entry *top_left, *top_right, *bottom_left, *bottom_right;

        // Over the rectangle that lies `onward` entries further on.
        CF_INLINE Entry sum(int onward = 0) const {
            return (read(bottom_right + onward) - read(bottom_left + onward)) -
                   (read(top_right + onward) - read(top_left + onward));
        }
    };
    CF_INLINE Corners corners(const Rect& rect) const {
        const auto at = [&](int x, int y) {
            return table.data + static_cast<uint32_t>(y * table.stride - origin + x);
        };
        return {at(rect.left, rect.top), at(rect.right, rect.top), at(rect.left, rect.bottom),
                at(rect.right, rect.bottom)};
    }
    CF_INLINE Entry over(const Rect& rect) const { return corners(rect).sum(); }

    static CF_INLINE Entry read(const Entry* entry) {
#if CF_GPU
        return load<Entry>(entry);
#else
        return *entry;
#endif
    }
};
using Integral = SummedAreas<Moments>;

// What a score needs of one block.
struct alignas(8) Spread {
    uint32_t sum;
    float scale; // 1 / sqrt(n Σpp - Σp Σp), or NaN for a flat block
};

template <class Part>
CF_INLINE Spread spread_of(const Part& moments, uint32_t n) {
    const float variance = moments.variance(n);
    return {moments.sum, variance == 0 ? not_a_number() : fast_reciprocal_sqrt(variance)};
}

CF_INLINE float score_of(uint64_t products, uint32_t n, const Spread& first, const Spread& second) {
    const auto covariance = static_cast<int64_t>(n * products - uint64_t{first.sum} * second.sum);
    return static_cast<float>(covariance) * second.scale * first.scale;
}

// The same, where is_narrow.
CF_INLINE float narrow_score_of(uint32_t products, uint32_t n, const Spread& first,
                                const Spread& second) {
    const auto covariance = static_cast<int32_t>(n * products - first.sum * second.sum);
    return static_cast<float>(covariance) * second.scale * first.scale;
}

// A quarter, since gaps in both images often leave the true offset no more. Any two or three pixels
// are too likely to correlate.
CF_INLINE bool is_enough(int pixels, int block) {
    return 4 * pixels >= max(block * block, 20);
}

// All six sums, over the pixels that both blocks have.
struct Overlap {
    uint64_t products, first_squares, second_squares;
    uint32_t n, first_sum, second_sum;

    // `Sign` is 1 to take a pair of samples in, and -1 to take it out.
    template <int Sign>
    CF_INLINE void count(uint32_t first, uint32_t second) {
        const bool both = first != no_data && second != no_data;
        const auto p = static_cast<int32_t>(both ? first : 0);
        const auto q = static_cast<int32_t>(both ? second : 0);
        add_product(products, Sign * p, q);
        add_product(first_squares, Sign * p, p);
        add_product(second_squares, Sign * q, q);
        n += both ? Sign : 0;
        first_sum += Sign * p;
        second_sum += Sign * q;
    }
    CF_INLINE Overlap operator+(const Overlap& other) const {
        return {products + other.products,
                first_squares + other.first_squares,
                second_squares + other.second_squares,
                n + other.n,
                first_sum + other.first_sum,
                second_sum + other.second_sum};
    }
    CF_INLINE Overlap operator-() const {
        return {-products, -first_squares, -second_squares, -n, -first_sum, -second_sum};
    }
    CF_INLINE float score(int block) const {
        if (!is_enough(static_cast<int>(n), block))
            return not_a_number();
        return score_of(products, n, spread_of(Moments::from(first_sum, first_squares, 0), n),
                        spread_of(Moments::from(second_sum, second_squares, 0), n));
    }
};

} // namespace cf::blockmatch
