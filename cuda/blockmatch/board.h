// A row's scores in shared memory, and the threads that find its peaks there.
#pragma once

#include "cuda/blockmatch/peak.h"
#include "cuda/blockmatch/stage.h"
#include "cuda/reduce.h"

namespace cf::blockmatch {

// One thread's scores. The last row is the highest of its candidates, unless it has one offset.
template <class Sums>
struct alignas(16) ThreadScores {
    static constexpr int top = Sums::offsets == 1 ? 0 : Sums::offsets;
    float row[top + 1][Sums::columns];
    float padding[score_padding];

    CF_DEVICE void set(int k, int x, const Four<float>& scores) {
        *reinterpret_cast<Four<float>*>(&row[k][x]) = scores;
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
        const int first_row = candidates_.top + part();
        constexpr float least = -3e38f; // above the minus infinity of a thread with no score
        float tops[own_rows];
        CF_UNROLL
        for (float& top : tops)
            top = least;
        CF_NO_UNROLL
        for (int i = candidates_.left / offsets; i * offsets < candidates_.right; i++) {
            CF_UNROLL
            for (int r = 0; r < own_rows; r++)
                if (first_row + r * parts < candidates_.bottom)
                    tops[r] =
                        higher(tops[r], of(i, first_row + r * parts).row[Scores::top][column()]);
        }
        float top = tops[0];
        CF_UNROLL
        for (int r = 1; r < own_rows; r++)
            top = higher(top, tops[r]);
        top = reduce_warp<parts>(top, [](float a, float b) { return higher(a, b); });

        const float enough = top - tie * fast_reciprocal(factor);
        uint32_t rows = 0;
        CF_UNROLL
        for (int r = 0; r < own_rows; r++)
            rows |= tops[r] >= enough ? 1U << r * parts : 0;
        rows = is_wanted && top > least ? rows << first_row : 0;
        rows = reduce_warp<parts>(rows, [](uint32_t a, uint32_t b) { return a | b; });
        const int rank = reduce_warp<parts>(best_rank(rows, enough, corner),
                                            [](int a, int b) { return min(a, b); });
        if (part() == step && rows != 0)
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
    static constexpr int own_rows = (max_window_side + parts - 1) / parts;
    static constexpr int places = 512;
    static_assert(max_window_side * max_window_side <= places);

    static CF_DEVICE int part() { return thread_x() % parts; }
    CF_DEVICE const Scores& of(int thread, int j) const {
        return shared_at<Scores>(0)[j * row_threads_ + thread];
    }

    // Of this lane's candidates in `rows` that score enough. A rank is the squared length of the
    // vector less that of the corner, which is within 23 bits, and then the place in the window.
    CF_DEVICE int best_rank(uint32_t rows, float enough, Shift corner) const {
        int best = 0x7FFFFFFF;
        for (; rows != 0; rows &= rows - 1) {
            const int j = lowest_bit(rows);
            const int row_rank = j * ((2 * corner.y + j) * places + max_window_side);
            CF_NO_UNROLL
            for (int thread = part(); thread < row_threads_; thread += parts) {
                CF_UNROLL
                for (int k = 0; k < offsets; k++) {
                    const int i = thread * offsets + k;
                    if ((of(thread, j).row[k][column()] >= enough) & (i >= candidates_.left) &
                        (i < candidates_.right))
                        best = min(best, row_rank + i * ((2 * corner.x + i) * places + 1));
                }
            }
        }
        return best;
    }

    CF_DEVICE void hold(unsigned place, float top, float factor) {
        const Shift at{static_cast<int>(place % max_window_side),
                       static_cast<int>(place / max_window_side)};
        peak_ = fit_peak(search_, at, factor * top, [&](unsigned i, int j) {
            return factor * of(i / offsets, j).row[i % offsets][column()];
        });
    }

    const Search& search_;
    const Rect& candidates_;
    const int row_threads_;
    Peak peak_{{}, below_any_score, {}};
};

} // namespace cf::blockmatch
