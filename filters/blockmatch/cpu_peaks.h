// SPDX-License-Identifier: LGPL-2.1-or-later
// The CPU's way from a pixel's scores, which lie side by side, to its entry in the field.
#pragma once

#include <algorithm>

#include "filters/blockmatch/math/peak.h"
#include "filters/cpu/vectorised.h"

namespace cf::blockmatch {

// Loops over a pixel's offsets run on to a multiple of this, which fills any vector.
constexpr int offset_run = 16;

// Peaks wait here until there are enough to fit in vectors.
class PeakQueue {
public:
    PeakQueue(const Search& search, Shift centre) : search_(search), centre_(centre) {}

    [[gnu::always_inline]] void add(Shift entry, const Patch& patch) {
        const int slot = count_++;
#pragma GCC unroll 9
        for (int i = 0; i < 9; i++)
            around_[i][slot] = patch.around[i / 3][i % 3];
        scores_[slot] = patch.score;
        at_x_[slot] = patch.at.x;
        at_y_[slot] = patch.at.y;
        entries_[slot] = entry;
        if (count_ == capacity)
            flush();
    }

    [[gnu::noinline, gnu::flatten]] void flush() {
        const Search search = search_; // which no store can reach
        const bool is_quadratic = search.subpixel == Subpixel::quadratic;
        if (is_quadratic)
            vectorised([this] { find_summits(); });
        for (int slot = 0, count = count_; slot < count; slot++) {
            Peak peak{{at_x_[slot], at_y_[slot]}, scores_[slot], {}};
            const Shift middle = middle_of_patch(search, peak.at);
            if (is_quadratic && middle.x == peak.at.x && middle.y == peak.at.y &&
                !is_nan(sums_[slot]))
                peak.fraction = {summit_x_[slot], summit_y_[slot]};
            else
                peak = fit_peak(search, patch_at(slot));
            keep_peak(search, centre_, entries_[slot].x, entries_[slot].y, peak);
        }
        count_ = 0;
    }

private:
    static constexpr int capacity = 64;

    [[gnu::always_inline]] Patch patch_at(int slot) const {
        Patch patch;
#pragma GCC unroll 9
        for (int i = 0; i < 9; i++)
            patch.around[i / 3][i % 3] = around_[i][slot];
        patch.score = scores_[slot];
        patch.at = {at_x_[slot], at_y_[slot]};
        return patch;
    }

    // All that fit_peak does to a peak that has a score on each side.
    [[gnu::always_inline]] void find_summits() {
        CF_NO_OVERLAP
        for (int slot = 0, count = count_; slot < count; slot++) {
            float around[3][3];
            float sum = 0;
#pragma GCC unroll 9
            for (int i = 0; i < 9; i++)
                sum += around[i / 3][i % 3] = around_[i][slot];
            const Fraction fraction = summit(around);
            sums_[slot] = sum;
            summit_x_[slot] = fraction.x;
            summit_y_[slot] = fraction.y;
        }
    }

    const Search& search_;
    const Shift centre_;
    int count_ = 0;
    alignas(64) float around_[9][capacity];
    float scores_[capacity], sums_[capacity], summit_x_[capacity], summit_y_[capacity];
    int at_x_[capacity], at_y_[capacity];
    Shift entries_[capacity];
};

class PeakPicker {
public:
    static constexpr int capacity = 560;

    // The score of the window's offset (i, j) will be at i * stride.x + j * stride.y.
    PeakPicker(const Search& search, Shift centre, Shift stride)
        : search_(search), stride_(stride),
          count_(align_up(index(search.window.width() - 1, search.window.height() - 1) + 1,
                          offset_run)),
          queue_(search, centre) {
        std::fill_n(masks_, count_, 0);
        std::fill_n(ranks_, count_, no_rank);
        const TieOrder order = TieOrder::of(search, centre);
        const Rect candidates = search.candidates();
        for (int j = candidates.top; j < candidates.bottom; j++) {
            for (int i = candidates.left; i < candidates.right; i++) {
                masks_[index(i, j)] = -1;
                ranks_[index(i, j)] = order.rank(i, j);
            }
        }
    }
    // The field is complete only now.
    ~PeakPicker() { queue_.flush(); }

    // The scores that `pick` reads, of which those between and after the window's may be anything.
    int count() const { return count_; }
    // All bits for each score that is a candidate, and none for the others.
    const int32_t* masks() const { return masks_; }

    // Keeps the shortest vector of those that tie with the highest score.
    [[gnu::always_inline]] void pick(Shift entry, const float* scores) {
        int32_t bits = 0;
        for (int i = 0; i < (count_ & -offset_run); i++)
            bits = max(bits, bit_cast<int32_t>(scores[i]) & masks_[i] & -int32_t{scores[i] > 0});
        pick(entry, scores, bits);
    }

    // Positive floats are in the order of their bits, and only a maximum of integers vectorises.
    // `bits` is that maximum over the candidates, with no NaN, or 0 if none is positive.
    [[gnu::always_inline]] void pick(Shift entry, const float* scores, int32_t bits) {
        const float top = bits > 0 ? bit_cast<float>(bits) : highest(scores);
        const uint32_t rank = best_rank(scores, top - tie);
        const auto score_at = [&](int i, int j) { return scores[index(i, j)]; };
        if (rank != no_rank)
            queue_.add(entry, patch_around(search_, TieOrder::place(rank), top, score_at));
    }

private:
    static constexpr uint32_t no_rank = TieOrder::no_rank;

    int index(int i, int j) const { return i * stride_.x + j * stride_.y; }

    [[gnu::always_inline]] float highest(const float* scores) const {
        float top = below_any_score;
        for (int i = 0; i < count_; i++)
            top = ranks_[i] == no_rank ? top : higher(top, scores[i]);
        return top;
    }

    [[gnu::always_inline]] uint32_t best_rank(const float* scores, float enough) const {
        uint32_t best = no_rank;
        for (int i = 0; i < (count_ & -offset_run); i++)
            best = min(best, ranks_[i] | -uint32_t{!(scores[i] >= enough)});
        return best;
    }

    const Search& search_;
    const Shift stride_;
    const int count_;
    alignas(64) int32_t masks_[capacity];
    alignas(64) uint32_t ranks_[capacity];
    PeakQueue queue_;
};

} // namespace cf::blockmatch
