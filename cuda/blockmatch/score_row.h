// SPDX-License-Identifier: LGPL-2.1-or-later
// A row's scores in shared memory, and the threads that find its peaks there.
#pragma once

#include "cuda/blockmatch/stage.h"
#include "cuda/common/reduce.h"
#include "filters/blockmatch/math/peak.h"

namespace cf::blockmatch {

CF_DEVICE float minus_infinity() {
    return bit_cast<float>(0xFF800000U);
}

// A bit for each of N scores that is enough. In floats, since a GPU waits long for a predicate.
template <int N, class ScoreAt>
CF_DEVICE uint32_t those_with(float enough, const ScoreAt& score_at) {
    float bits = 0;
    CF_UNROLL
    for (int i = 0; i < N; i++)
        bits += is_at_least(score_at(i), enough) * static_cast<float>(1 << i);
    return round_small(bits);
}

template <class Visit>
CF_DEVICE void for_each_bit(uint32_t bits, const Visit& visit) {
    CF_NO_UNROLL
    while (bits != 0) {
        const int index = highest_bit(bits);
        bits ^= 1U << index;
        visit(index);
    }
}

// One thread's scores. The last row is the highest of its candidates, unless it has one offset.
template <class Sums>
struct alignas(16) ThreadScores {
    static constexpr int top_row = Sums::offsets == 1 ? 0 : Sums::offsets;
    float row[top_row + 1][Sums::columns];
    Shift first;         // offset, within the window
    uint32_t candidates; // a bit for each offset
    float handicap;      // minus infinity if there is none, else 0

    CF_DEVICE void describe(Shift offset, const Rect& all_candidates) {
        first = offset;
        uint32_t bits = 0;
        CF_UNROLL
        for (int k = 0; k < Sums::offsets; k++)
            bits |= all_candidates.holds(offset.x + k, offset.y) ? 1U << k : 0;
        candidates = bits;
        handicap = bits != 0 ? 0 : minus_infinity();
    }
    CF_DEVICE void set(int k, int x, const Four<float>& scores) {
        write_whole(reinterpret_cast<Four<float>*>(&row[k][x]), scores);
    }
    CF_DEVICE float top(int x) const {
        return top_row > 0 ? row[top_row][x] : row[0][x] + handicap;
    }
};

// A few neighbouring lanes share the search of a column. They take turns to hold on to what they
// found, so that every lane has a peak to store once in stage_rows.
template <class Sums>
class PeakFinder {
public:
    static constexpr int parts = peak_threads / Sums::columns;

    CF_DEVICE explicit PeakFinder(const TileArgs& args)
        : search_(args.search), row_threads_(args.layout.row_threads) {}

    static CF_DEVICE int column() { return thread_x() / parts % Sums::columns; }

    // For the first peak_threads. The column's scores still lack `factor`.
    CF_DEVICE void find(int step, bool is_wanted, Shift corner, float factor) {
        constexpr float least = -3e38f; // above the minus infinity of a thread with no score
        // In bytes, so that each load's address is one instruction.
        constexpr int stride = parts * sizeof(Scores);
        const int start = part() * static_cast<int>(sizeof(Scores));
        const int last =
            (row_threads_ * search_.window.height() - 1) * static_cast<int>(sizeof(Scores));
        const auto scores_at = [&](int first, int i) {
            return shared_at<Scores>(min(first + i * stride, last));
        };
        const auto top_at = [&](int first, int i) { return scores_at(first, i)->top(column()); };
        float top = least;
        CF_NO_UNROLL
        for (int first = start; first <= last; first += batch * stride) {
            CF_UNROLL
            for (int i = 0; i < batch; i++)
                top = higher(top, top_at(first, i));
        }
        top = reduce_warp<parts>(top, [](float a, float b) { return higher(a, b); });

        const float enough = is_wanted ? top - tie * fast_reciprocal(factor) : not_a_number();
        int rank = no_rank;
        CF_NO_UNROLL
        for (int first = start; first <= last; first += batch * stride)
            for_each_bit(
                those_with<batch>(enough, [&](int i) { return top_at(first, i); }),
                [&](int i) { rank = min(rank, best_rank(*scores_at(first, i), enough, corner)); });
        rank = reduce_warp<parts>(rank, [](int a, int b) { return min(a, b); });
        if (part() == step && rank != no_rank)
            hold(rank & (places - 1), top, factor);
    }

    // Puts the held peak into the field. `pixel` is the first of the staged rows.
    CF_DEVICE void settle(Shift pixel, Shift centre) {
        if (peak_.score == below_any_score)
            return;
        keep_peak(search_, centre, (pixel.x + column()) / search_.field.step,
                  (pixel.y + part()) / search_.field.step, peak_);
        peak_.score = below_any_score;
    }

private:
    using Scores = ThreadScores<Sums>;
    static constexpr int offsets = Sums::offsets;
    static constexpr int batch = 13; // a lane's share of the default window
    static constexpr int no_rank = 0x7FFFFFFF;
    static constexpr int places = 512;
    static_assert(max_window_side * max_window_side <= places);
    static_assert(sizeof(Scores) == sizeof(Scores::row) + score_padding * sizeof(float));

    static CF_DEVICE int part() { return thread_x() % parts; }

    // Of a thread's candidates that score enough. A rank is the squared length of the vector less
    // that of the corner, which is within 23 bits, and then the place in the window.
    CF_DEVICE int best_rank(const Scores& scores, float enough, Shift corner) const {
        const int j = scores.first.y;
        const int row_rank = j * ((2 * corner.y + j) * places + max_window_side);
        int best = no_rank;
        for_each_bit(
            scores.candidates &
                those_with<offsets>(enough, [&](int k) { return scores.row[k][column()]; }),
            [&](int k) {
                const int i = scores.first.x + k;
                best = min(best, row_rank + i * ((2 * corner.x + i) * places + 1));
            });
        return best;
    }

    CF_DEVICE void hold(unsigned place, float top, float factor) {
        const Shift at{static_cast<int>(place % max_window_side),
                       static_cast<int>(place / max_window_side)};
        peak_ = fit_peak(search_, at, factor * top, [&](unsigned i, int j) {
            return factor *
                   shared_at<Scores>(0)[j * row_threads_ + i / offsets].row[i % offsets][column()];
        });
    }

    const Search& search_;
    const int row_threads_;
    Peak peak_{{}, below_any_score, {}};
};

} // namespace cf::blockmatch
