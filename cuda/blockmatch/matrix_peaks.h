// SPDX-License-Identifier: LGPL-2.1-or-later
// Finds the peaks among a warp's keys. Those of four rows are fitted at once, a lane to each.
#pragma once

#include "cuda/blockmatch/matrix_keys.h"
#include "cuda/blockmatch/score_row.h"

namespace cf::blockmatch {

// A lane's share of `Count` keys, counted from its first. The last may be another lane's too.
template <int Lanes, int Count>
struct KeyShare {
    static constexpr int size = (Count + Lanes - 1) / Lanes;

    uint32_t keys[size];

    static CF_DEVICE int index(int m) { return min(Lanes * m, Count - Lanes); }

    CF_DEVICE uint32_t least() const {
        uint32_t result = keys[0];
        CF_UNROLL
        for (const uint32_t key : keys)
            result = min(result, key);
        return result;
    }
    // A bit for each that is no more than `enough`.
    CF_DEVICE uint32_t within(float enough) const {
        uint32_t bits = 0;
        CF_UNROLL
        for (int m = 0; m < size; m++)
            bits |= bit_cast<float>(keys[m]) <= enough ? 1U << index(m) : 0;
        return bits;
    }
};

// The bit that is nearest to `place`, or the lower of two. There must be one.
CF_DEVICE int nearest_bit(uint32_t bits, int place) {
    const uint32_t below = bits & ((2U << place) - 1);
    const uint32_t above = bits ^ below;
    const int low = highest_bit(below | 1);
    const int high = highest_bit((above & -above) | 1);
    return (above == 0) | ((below != 0) & (place - low <= high - place)) ? low : high;
}

// Each of a pixel's lanes writes three words.
struct alignas(16) ParkedPeak {
    uint32_t around[3][3];
    uint32_t least; // NaN for no peak, and no_key if none is wanted
    float factor;
    uint32_t place; // the window's column and row in a byte each, and then y
};
static_assert(words_in<ParkedPeak> == 3 * key_sharers);

template <int Radius>
class MatrixPeaks {
public:
    using Keys = MatrixKeys<Radius>;

    CF_DEVICE MatrixPeaks(const Search& search, Shift centre, KeySharer own, Keys& keys,
                          ParkedPeak* parked)
        : search_(search), centre_(centre), own_(own), keys_(keys), parked_(parked),
          pixel_(Keys::bytes_to_pixel(own.column())) {}

    // Of a pixel.
    struct Best {
        uint32_t key;
        float enough;     // to tie with it
        uint32_t columns; // a bit for each of the window's that has such a key
        uint32_t rows;    // likewise, in the last of those
    };

    // `wanted` has a bit for each pixel.
    CF_DEVICE Best find(uint32_t wanted, float factor) const {
        const auto leasts = read_share<key_sharers, Keys::side>(
            own_.share() * Keys::across + Keys::bytes_to_row(Keys::least_row), Keys::across);
        const uint32_t least = wanted >> own_.column() & 1 ? leasts.least() : no_key;
        const uint32_t best = least_of_all(least);
        const float enough = bit_cast<float>(best) + tie * fast_reciprocal(factor);
        const uint32_t columns = union_of_all(leasts.within(enough) << own_.share());
        const uint32_t rows = union_of_all(rows_within(highest_bit(columns | 1), enough));
        return {best, enough, columns, rows % (1U << Keys::side)};
    }

    CF_DEVICE void park(const Best& best, int y, float factor, int rows_parked) const {
        const auto& [key, enough, columns, rows] = best;
        Shift at{highest_bit(columns | 1), highest_bit(rows | 1)};
        if (lanes_with(((columns & (columns - 1)) | (rows & (rows - 1))) != 0) != 0)
            at = break_ties(columns, enough);

        const Shift middle{clamp(at.x, 1, Keys::side - 2), clamp(at.y, 1, Keys::side - 2)};
        const int left = pixel_ + (middle.x - 1) * Keys::across +
                         Keys::bytes_to_row(middle.y + min(own_.share(), 2) - 1);
        const uint32_t rest[] = {key, bit_cast<uint32_t>(factor),
                                 static_cast<uint32_t>(at.x + (at.y << 8) + (y << 16))};
        Words<3> words;
        CF_UNROLL
        for (int i = 0; i < 3; i++) {
            uint32_t around = keys_.at(left + i * Keys::across);
            settle(around);
            words.word[i] = own_.share() < 3 ? around : rest[i];
        }
        ParkedPeak* const peak = parked_ + rows_parked * matrix_columns + own_.column();
        reinterpret_cast<Words<3>*>(peak)[own_.share()] = words;
    }

    // `left` is the warp's first column.
    CF_DEVICE void fit_parked(int left, int rows_parked) const {
        const bool is_parked = own_.share() < rows_parked;
        const ParkedPeak peak = read_whole(parked_ + own_.lane);
        const float ceiling = ceiling_for(peak.factor);
        const auto score_of = [&](uint32_t key) {
            return (ceiling - bit_cast<float>(key)) * peak.factor;
        };
        Patch patch{
            .score = score_of(peak.least),
            .at = {static_cast<uint8_t>(peak.place), static_cast<uint8_t>(peak.place >> 8)}};
        if (!is_parked || peak.least == no_key)
            return;
        const int x = quotient(left + own_.column(), search_.field.step);
        const int y = quotient(static_cast<int>(peak.place >> 16), search_.field.step);
        if (is_nan(patch.score))
            return keep_no_peak(search_, x, y);
        CF_UNROLL
        for (int i = 0; i < 9; i++)
            patch.around[i / 3][i % 3] = score_of(peak.around[i / 3][i % 3]);
        keep_peak(search_, centre_, x, y, fit_peak(search_, patch));
    }

private:
    template <class Combine>
    CF_DEVICE uint32_t over_sharers(uint32_t value, const Combine& combine) const {
        // Three shuffles at once wait less than two in turn.
        uint32_t all = value;
        CF_UNROLL
        for (int share = 1; share < key_sharers; share++)
            all = combine(all, shuffle_across(value, share * matrix_columns));
        return all;
    }
    CF_DEVICE uint32_t least_of_all(uint32_t value) const {
        return over_sharers(value, [](uint32_t a, uint32_t b) { return min(a, b); });
    }
    CF_DEVICE uint32_t union_of_all(uint32_t bits) const {
        return over_sharers(bits, [](uint32_t a, uint32_t b) { return a | b; });
    }

    template <int Lanes, int Count>
    CF_DEVICE KeyShare<Lanes, Count> read_share(int start, int pitch) const {
        KeyShare<Lanes, Count> share;
        CF_UNROLL
        for (int m = 0; m < share.size; m++)
            share.keys[m] = keys_.at(pixel_ + start + share.index(m) * pitch);
        return share;
    }

    // Of this lane's share of the window's column i, which is one half of every other pair. The bit
    // of the least_row is among them.
    CF_DEVICE uint32_t rows_within(int i, float enough) const {
        const int half = own_.share() % 2;
        const int first = own_.share() / 2;
        const auto share = read_share<2, Keys::pairs>(
            first * Keys::down + half * Keys::to_lower + i * Keys::across, Keys::down);
        return share.within(enough) << (first + half * Keys::pairs);
    }

    // Each lane takes its own share of the columns, from that of the shortest vectors outward.
    CF_DEVICE Shift break_ties(uint32_t columns, float enough) const {
        const TieOrder order = TieOrder::of(search_, centre_);
        const Shift shortest{clamp(-order.corner.x, 0, Keys::side - 1),
                             clamp(-order.corner.y, 0, Keys::side - 1)};
        uint32_t best = TieOrder::no_rank;
        static_assert(key_sharers == 4);
        columns &= 0x11111111U << own_.share();
        CF_NO_UNROLL
        while (columns != 0) {
            const int i = nearest_bit(columns, shortest.x);
            if (order.rank(i, shortest.y) > best)
                break;
            columns ^= 1U << i;
            float keys[Keys::side];
            CF_UNROLL
            for (int j = 0; j < Keys::side; j++)
                keys[j] =
                    bit_cast<float>(keys_.at(pixel_ + i * Keys::across + Keys::bytes_to_row(j)));
            const uint32_t rows = those_with<Keys::side>(-enough, [&](int j) { return -keys[j]; });
            best = min(best, order.rank(i, nearest_bit(rows, shortest.y)));
        }
        return TieOrder::place(least_of_all(best));
    }

    const Search& search_;
    const Shift centre_;
    const KeySharer own_;
    Keys& keys_;
    ParkedPeak* const parked_;
    const int pixel_;
};

} // namespace cf::blockmatch
