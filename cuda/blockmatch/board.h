// A row's scores in shared memory, and the threads that find its peaks there.
#pragma once

#include "cuda/blockmatch/peak.h"
#include "cuda/blockmatch/stage.h"
#include "cuda/reduce.h"

namespace cf::blockmatch {

CF_DEVICE float minus_infinity() {
    return bit_cast<float>(0xFF800000U);
}

// One thread's scores. The last row is the highest of its candidates, unless it has one offset.
template <class Sums>
struct alignas(16) ThreadScores {
    static constexpr int top_row = Sums::offsets == 1 ? 0 : Sums::offsets;
    float row[top_row + 1][Sums::columns];
    Shift first;    // offset, within the window
    float handicap; // minus infinity if that is no candidate, else 0

    CF_DEVICE void set(int k, int x, const Four<float>& scores) {
        *reinterpret_cast<Four<float>*>(&row[k][x]) = scores;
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
        : search_(args.search), candidates_(args.candidates),
          row_threads_(args.layout.row_threads) {}

    static CF_DEVICE int column() { return thread_x() / parts % Sums::columns; }

    // For the first peak_threads. The column's scores still lack `factor`.
    CF_DEVICE void find(int step, bool is_wanted, Shift corner, float factor) {
        constexpr float least = -3e38f; // above the minus infinity of a thread with no score
        const int scorers = row_threads_ * search_.window.height();
        float top = least;
        CF_UNROLL_BY(scan_batch)
        for (int thread = part(); thread < scorers; thread += parts)
            top = higher(top, of(thread).top(column()));
        top = reduce_warp<parts>(top, [](float a, float b) { return higher(a, b); });

        const float enough = is_wanted ? top - tie * fast_reciprocal(factor) : not_a_number();
        // Unless there is a tie, one thread has enough.
        int first = scorers;
        int last = -1;
        CF_UNROLL_BY(scan_batch)
        for (int thread = part(); thread < scorers; thread += parts) {
            const bool has_enough = of(thread).top(column()) >= enough;
            first = has_enough ? min(first, thread) : first;
            last = has_enough ? thread : last;
        }
        int rank = no_rank;
        CF_NO_UNROLL
        for (int thread = first; thread <= last; thread += parts)
            rank = min(rank, best_rank(of(thread), enough, corner));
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
    static constexpr int scan_batch = 4;
    static constexpr int no_rank = 0x7FFFFFFF;
    static constexpr int places = 512;
    static_assert(max_window_side * max_window_side <= places);
    static_assert(sizeof(Scores) == sizeof(Scores::row) + score_padding * sizeof(float));

    static CF_DEVICE int part() { return thread_x() % parts; }
    static CF_DEVICE const Scores& of(int thread) { return shared_at<Scores>(0)[thread]; }

    // Of a thread's candidates that score enough. A rank is the squared length of the vector less
    // that of the corner, which is within 23 bits, and then the place in the window.
    CF_DEVICE int best_rank(const Scores& scores, float enough, Shift corner) const {
        const auto [left, j] = scores.first;
        int best = no_rank;
        CF_UNROLL
        for (int k = 0; k < offsets; k++) {
            const int i = left + k;
            if ((scores.row[k][column()] >= enough) & candidates_.holds(i, j))
                best = min(best, j * ((2 * corner.y + j) * places + max_window_side) +
                                     i * ((2 * corner.x + i) * places + 1));
        }
        return best;
    }

    CF_DEVICE void hold(unsigned place, float top, float factor) {
        const Shift at{static_cast<int>(place % max_window_side),
                       static_cast<int>(place / max_window_side)};
        peak_ = fit_peak(search_, at, factor * top, [&](unsigned i, int j) {
            return factor * of(j * row_threads_ + i / offsets).row[i % offsets][column()];
        });
    }

    const Search& search_;
    const Rect& candidates_;
    const int row_threads_;
    Peak peak_{{}, below_any_score, {}};
};

} // namespace cf::blockmatch
