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

// One instruction on a GPU. Left to itself, clang widens the factors and multiplies 64 bits by 64.
CF_INLINE void add_product(uint64_t& sum, int32_t a, int32_t b) {
#if CF_GPU
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(sum) : "r"(a), "r"(b));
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
    uint32_t squares_low, squares_high; // in halves, so that LowMoments is one load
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

// The first half of Moments, which is enough where is_narrow.
struct alignas(8) LowMoments {
    uint32_t sum;
    uint32_t squares;

    CF_INLINE LowMoments operator-(const LowMoments& other) const {
        return {sum - other.sum, squares - other.squares};
    }
    CF_INLINE float variance(uint32_t n) const {
        return static_cast<float>(static_cast<int32_t>(n * squares - sum * sum));
    }
};

// A summed-area table: each entry has the Moments of all that lies above and left of its pixel.
struct Integral {
    Plane<Moments> table;
    int origin; // y * stride + x for the pixel of the first entry

    template <class Part>
    CF_INLINE Part before(int x, int y) const {
        const Moments* entry = table.data + static_cast<uint32_t>(y * table.stride - origin + x);
#if CF_GPU
        return load<Part>(entry);
#else
        Part part;
        __builtin_memcpy(&part, entry, sizeof part);
        return part;
#endif
    }
    template <class Part = Moments>
    CF_INLINE Part over(const Rect& rect) const {
        return (before<Part>(rect.right, rect.bottom) - before<Part>(rect.left, rect.bottom)) -
               (before<Part>(rect.right, rect.top) - before<Part>(rect.left, rect.top));
    }
};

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

// Two images, with tables that cover the blocks in question.
struct Integrals {
    Integral first;
    Integral second;
};

// The blocks of a row of pixels at one offset, which may reach past the frame but have no other
// gaps.
class ClippedRow {
public:
    CF_INLINE ClippedRow(const Rect& frame, const Rect& pixels, Shift offset, int block)
        : shared(shared_with(pixels.grown(block / 2), frame, offset)), block_(block) {}

    // The rest is for a row that shares pixels. None of it branches, so that a GPU overlaps the
    // loads of several scores.
    CF_INLINE Rect part(int x) const {
        return {clamp(x - block_ / 2, shared.left, shared.right), shared.top,
                clamp(x + block_ / 2 + 1, shared.left, shared.right), shared.bottom};
    }

    // From the moments of each image's part.
    template <class Part>
    CF_INLINE float score(int x, uint64_t products, const Part& first, const Part& second) const {
        const int n = part(x).width() * shared.height();
        // A flat block has no covariance either, and 0 times infinity is NaN.
        const Spread p{first.sum, fast_reciprocal_sqrt(first.variance(n))};
        const Spread q{second.sum, fast_reciprocal_sqrt(second.variance(n))};
        const float score = sizeof(Part) == sizeof(LowMoments)
                                ? narrow_score_of(static_cast<uint32_t>(products), n, p, q)
                                : score_of(products, n, p, q);
        return is_enough(n, block_) ? score : not_a_number();
    }
    CF_INLINE float score(int x, uint64_t products, const Integrals& integrals,
                          Shift offset) const {
        return score(x, products, integrals.first.over(part(x)),
                     integrals.second.over(part(x).moved(offset)));
    }

    const Rect shared; // the pixels of the first image that both have

private:
    // Where it is empty, its sides still lie within those of `reach`.
    static CF_INLINE Rect shared_with(const Rect& reach, const Rect& frame, Shift offset) {
        Rect rect = reach.within(frame).moved(offset).within(frame).moved({-offset.x, -offset.y});
        rect.left = min(rect.left, reach.right);
        rect.right = max(rect.right, rect.left);
        return rect;
    }

    int block_;
};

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
    template <int Sign>
    CF_INLINE void count(const Overlap& other) {
        products += Sign * other.products;
        first_squares += Sign * other.first_squares;
        second_squares += Sign * other.second_squares;
        n += Sign * other.n;
        first_sum += Sign * other.first_sum;
        second_sum += Sign * other.second_sum;
    }
    CF_INLINE float score(int block) const {
        if (!is_enough(static_cast<int>(n), block))
            return not_a_number();
        return score_of(products, n, spread_of(Moments::from(first_sum, first_squares, 0), n),
                        spread_of(Moments::from(second_sum, second_squares, 0), n));
    }
};

} // namespace cf::blockmatch
