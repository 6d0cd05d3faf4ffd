// SPDX-License-Identifier: LGPL-2.1-or-later
// The running sums of the search for small steps, as loops that vectorise.
#pragma once

#include "filters/blockmatch/cpu_peaks.h"
#include "filters/blockmatch/cpu_tile.h"
#include "filters/cpu/vectorised.h"

namespace cf::blockmatch {

inline float to_float(uint32_t wrapped) {
    return static_cast<float>(static_cast<int32_t>(wrapped));
}
// By halves, since few CPUs convert a vector of 64-bit integers.
inline float to_float(uint64_t wrapped) {
    const auto high = bit_cast<double>(wrapped >> 32 ^ 0x4530000080000000);
    const auto low = bit_cast<double>((wrapped & 0xFFFFFFFF) | 0x4330000000000000);
    return static_cast<float>(high - (0x1p84 + 0x1p63 + 0x1p52) + low);
}

// What a column of the first image brings and loses as the block moves down, with the windows of
// the second that go with those samples.
struct ColumnChange {
    uint32_t entering, leaving;
    const uint32_t* second_entering;
    const uint32_t* second_leaving;
};

// The Spreads of the second image's blocks, at each offset.
struct SpreadWindow {
    const uint32_t* sums;
    const float* scales;
};

// For whole blocks: n Σpq. `Sum` is uint32_t where is_narrow, and otherwise uint64_t.
template <class Sum>
struct WholeSums {
    using Run = Sum[offset_run];
    static constexpr bool is_whole = true;
    static constexpr uint32_t absent = 0;

    // Moves a column down, and calls then(offset, its sum).
    template <class Then>
    [[gnu::always_inline]] static void move_down(int runs, uint32_t n, const ColumnChange& change,
                                                 Run* column, const Then& then) {
        const uint32_t entering = n * change.entering;
        const uint32_t leaving = n * change.leaving;
        Sum* const sums = *column;
        CF_NO_OVERLAP
        for (ptrdiff_t i = 0; i < ptrdiff_t{runs} * offset_run; i++)
            then(i, sums[i] += Sum{entering} * change.second_entering[i] -
                               Sum{leaving} * change.second_leaving[i]);
    }
};

// The six sums of an Overlap, for a run of offsets.
template <class Sum>
struct Overlaps {
    Sum products[offset_run], first_squares[offset_run], second_squares[offset_run];
    uint32_t n[offset_run], first_sum[offset_run], second_sum[offset_run];
};

// For blocks that pass the frame's edge or have gaps.
template <class Sum>
struct PartialSums {
    using Run = Overlaps<Sum>;
    static constexpr bool is_whole = false;
    static constexpr uint32_t absent = no_data;

    [[gnu::always_inline]] static void move_down(int runs, const ColumnChange& change,
                                                 Run* column) {
        if (change.entering == no_data && change.leaving == no_data)
            return;
        const auto mask_of = [](uint32_t sample) { return -uint32_t{sample != no_data}; };
        const ColumnChange own = change; // which no store can reach
        for (ptrdiff_t run = 0; run < runs; run++) {
            Run& sums = column[run];
            CF_NO_OVERLAP
#pragma GCC unroll 1
            for (int i = 0; i < offset_run; i++) {
                const uint32_t entering = own.second_entering[run * offset_run + i];
                const uint32_t leaving = own.second_leaving[run * offset_run + i];
                const uint32_t enters = mask_of(own.entering) & mask_of(entering);
                const uint32_t leaves = mask_of(own.leaving) & mask_of(leaving);
                const uint32_t p[] = {own.entering & enters, own.leaving & leaves};
                const uint32_t q[] = {entering & enters, leaving & leaves};
                sums.products[i] += Sum{p[0]} * q[0] - Sum{p[1]} * q[1];
                sums.first_squares[i] += Sum{p[0]} * p[0] - Sum{p[1]} * p[1];
                sums.second_squares[i] += Sum{q[0]} * q[0] - Sum{q[1]} * q[1];
                sums.n[i] += leaves - enters;
                sums.first_sum[i] += p[0] - p[1];
                sums.second_sum[i] += q[0] - q[1];
            }
        }
    }

    [[gnu::always_inline]] static void move_on(int runs, const Run* column, const Run* passed,
                                               Run* block) {
        for (int run = 0; run < runs; run++) {
            const auto move = [&](auto term) {
                CF_NO_OVERLAP
#pragma GCC unroll 1
                for (int i = 0; i < offset_run; i++)
                    (block[run].*term)[i] += (column[run].*term)[i] - (passed[run].*term)[i];
            };
            move(&Run::products);
            move(&Run::first_squares);
            move(&Run::second_squares);
            move(&Run::n);
            move(&Run::first_sum);
            move(&Run::second_sum);
        }
    }

    // Rounds as a whole block's score does, so a gap elsewhere in the tile changes no bit. A flat
    // block has no covariance either, and 0 times infinity is NaN.
    [[gnu::always_inline]] static void score(int runs, int side, const Run* block, float* scores) {
        for (int run = 0; run < runs; run++, scores += offset_run) {
            const Run& sums = block[run];
            CF_NO_OVERLAP
#pragma GCC unroll 1
            for (int i = 0; i < offset_run; i++) {
                const auto bracket = [&](Sum products, uint32_t a, uint32_t b) {
                    return to_float(sums.n[i] * products - Sum{a} * b);
                };
                const uint32_t p = sums.first_sum[i];
                const uint32_t q = sums.second_sum[i];
                const float score = bracket(sums.products[i], p, q) *
                                    fast_reciprocal_sqrt(bracket(sums.second_squares[i], q, q)) *
                                    fast_reciprocal_sqrt(bracket(sums.first_squares[i], p, p));
                scores[i] = is_enough(static_cast<int>(sums.n[i]), side) ? score : not_a_number();
            }
        }
    }
};

// The Spreads of a region's blocks, a row at a time.
class RowSpreads {
public:
    RowSpreads(Arena& arena, int width)
        : sums(arena.take<uint32_t>(width)), scales(arena.take<float>(width)),
          variances_(arena.take<uint64_t>(width)), column_sums_(arena.take<uint32_t>(width)),
          column_squares_(arena.take<uint64_t>(width)) {}

    // Takes in row y of the region, from 0 on. Once a block is full, its spread is at its left.
    void advance(const Region& region, int y, int side) const {
        const int width = region.rect.width();
        const RowSpreads own = *this; // which no store can reach
        vectorised([=] {
            const uint32_t* const entering = region.samples + area(width, y);
            const uint32_t* const leaving = region.samples + area(width, max(y - side, 0));
            const uint32_t leaves = y >= side ? ~0U : 0;
            if (y == 0) {
                std::fill_n(own.column_sums_, width, 0);
                std::fill_n(own.column_squares_, width, 0);
            }
            CF_NO_OVERLAP
            for (int x = 0; x < width; x++) {
                const uint32_t left = leaving[x] & leaves;
                own.column_sums_[x] += entering[x] - left;
                own.column_squares_[x] +=
                    uint64_t{entering[x]} * entering[x] - uint64_t{left} * left;
            }
            if (y + 1 >= side)
                own.measure(width, side);
        });
    }

    uint32_t* const sums;
    float* const scales; // infinite for a flat block, which has no covariance: its scores are NaN

private:
    [[gnu::always_inline]] void measure(int width, int side) const {
        uint32_t sum = 0;
        uint64_t squares = 0;
        for (int x = 0; x < side - 1; x++) {
            sum += column_sums_[x];
            squares += column_squares_[x];
        }
        for (int x = 0; x <= width - side; x++) {
            sums[x] = sum += column_sums_[x + side - 1];
            squares += column_squares_[x + side - 1];
            variances_[x] = area(side, side) * squares - uint64_t{sum} * sum;
            sum -= column_sums_[x];
            squares -= column_squares_[x];
        }
        CF_NO_OVERLAP
        for (int x = 0; x <= width - side; x++)
            scales[x] = fast_reciprocal_sqrt(to_float(variances_[x]));
    }

    uint64_t* const variances_;
    uint32_t* const column_sums_;
    uint64_t* const column_squares_;
};

} // namespace cf::blockmatch
