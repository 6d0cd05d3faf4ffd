// SPDX-License-Identifier: LGPL-2.1-or-later
// WholeSums for small blocks of bytes, whose factors fit 16 bits once they are centred. An x86 has
// one quick instruction for two such products and their sum, which GCC does not find by itself.
#pragma once

#include "filters/blockmatch/cpu_sums.h"
#include "filters/cpu/unaligned.h"

#if CF_X86
#include <immintrin.h>
#endif

namespace cf::blockmatch {

constexpr uint32_t middle_code = 128;

inline bool suits_pairs(int bits, int block) {
    return bits == 8 && block * block * middle_code <= INT16_MAX;
}

inline uint32_t pair_of(uint32_t low, uint32_t high) {
    return (low & 0xFFFF) | high << 16;
}

template <int Bytes>
using Pairs = Unaligned<uint32_t, Bytes>;

// Each word becomes the sum of its signed halves, times those of the factor.
#if CF_X86
[[gnu::target("sse2")]] inline void multiply(Pairs<16>& pairs, int factor) {
    pairs.lanes = Pairs<16>::Lanes(_mm_madd_epi16(__m128i(pairs.lanes), _mm_set1_epi32(factor)));
}
[[gnu::target("avx2")]] inline void multiply(Pairs<32>& pairs, int factor) {
    pairs.lanes =
        Pairs<32>::Lanes(_mm256_madd_epi16(__m256i(pairs.lanes), _mm256_set1_epi32(factor)));
}
[[gnu::target("avx512bw")]] inline void multiply(Pairs<64>& pairs, int factor) {
    pairs.lanes =
        Pairs<64>::Lanes(_mm512_madd_epi16(__m512i(pairs.lanes), _mm512_set1_epi32(factor)));
}
#endif

// One column's step. The second image's entering samples each hold the leaving one as well.
template <int Bytes>
class PairStep {
public:
    [[gnu::always_inline]] PairStep(int runs, uint32_t n, const ColumnChange& change,
                                    uint32_t* column)
        : vectors_(ptrdiff_t{runs} * offset_run * sizeof(uint32_t) / Bytes), n_(n),
          factor_(pair_of(n * (change.entering - middle_code), n * (middle_code - change.leaving))),
          changes_(reinterpret_cast<const Words*>(change.second_entering)),
          column_(reinterpret_cast<Words*>(column)) {}

    [[gnu::always_inline]] void move_down() const {
        for (ptrdiff_t i = 0; i < vectors_; i++)
            changed(i);
    }

    // Moves the block on to the column as well, and off the `passed` one.
    [[gnu::always_inline]] void move_on(const uint32_t* passed, uint32_t* block) const {
        for (ptrdiff_t i = 0; i < vectors_; i++)
            moved(i, passed, block);
    }

    // Scores it too, and gives the `bits` of PeakPicker::pick: an x86's own NaN is negative.
    [[gnu::always_inline]] int32_t score(const uint32_t* passed, uint32_t* block, Spread first,
                                         SpreadWindow second, const int32_t* masks,
                                         float* scores) const {
        const uint32_t first_sum = pair_of(first.sum - n_ * middle_code, 0);
        IntLanes highest{};
        for (ptrdiff_t i = 0; i < vectors_; i++) {
            Words means = reinterpret_cast<const Words*>(second.sums)[i];
            multiply(means, first_sum);
            const auto covariance = IntLanes(moved(i, passed, block).lanes - means.lanes);
            const auto score = __builtin_convertvector(covariance, typename Floats::Lanes) *
                               reinterpret_cast<const Floats*>(second.scales)[i].lanes *
                               first.scale;
            reinterpret_cast<Floats*>(scores)[i].lanes = score;
            const IntLanes bits = IntLanes(score) & reinterpret_cast<const Ints*>(masks)[i].lanes;
            highest = highest > bits ? highest : bits;
        }
        int32_t lanes[Bytes / sizeof(int32_t)];
        __builtin_memcpy(lanes, &highest, Bytes);
        int32_t bits = 0;
#pragma GCC unroll 1
        for (const int32_t lane : lanes)
            bits = max(bits, lane);
        return bits;
    }

private:
    using Words = Pairs<Bytes>;
    using Floats = Unaligned<float, Bytes>;
    using Ints = Unaligned<int32_t, Bytes>;
    using IntLanes = typename Ints::Lanes;

    [[gnu::always_inline]] const Words& changed(ptrdiff_t i) const {
        Words change = changes_[i];
        multiply(change, factor_);
        column_[i].lanes += change.lanes;
        return column_[i];
    }
    [[gnu::always_inline]] const Words& moved(ptrdiff_t i, const uint32_t* passed,
                                              uint32_t* block) const {
        Words& total = reinterpret_cast<Words*>(block)[i];
        const auto change = reinterpret_cast<const Words*>(passed)[i].lanes;
        total.lanes += changed(i).lanes - change;
        return total;
    }

    ptrdiff_t vectors_;
    uint32_t n_;
    uint32_t factor_;
    const Words* changes_;
    Words* column_;
};

// With no size, it stands for all.
template <int Bytes = 0>
struct PairSums {
    using Run = uint32_t[offset_run];
    static constexpr bool is_whole = true;
    static constexpr uint32_t absent = middle_code;
};

} // namespace cf::blockmatch
