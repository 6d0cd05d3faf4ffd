// SPDX-License-Identifier: LGPL-2.1-or-later
// The CPU's way from a pixel's scores, which lie side by side, to its entry in the field.
#pragma once

#include <algorithm>

#include "filters/blockmatch/math/peak.h"

namespace cf::blockmatch {

// Loops over a pixel's offsets run on to a multiple of this, which fills any vector.
constexpr int offset_run = 16;

class PeakPicker {
public:
    static constexpr int capacity = 560;

    // The score of the window's offset (i, j) will be at i * stride.x + j * stride.y.
    PeakPicker(const Search& search, Shift centre, Shift stride)
        : search_(search), centre_(centre), stride_(stride),
          count_(align_up(index(search.window.width() - 1, search.window.height() - 1) + 1,
                          offset_run)) {
        std::fill_n(floors_, count_, __builtin_inff());
        std::fill_n(ranks_, count_, no_rank);
        const TieOrder order = TieOrder::of(search, centre);
        const Rect candidates = search.candidates();
        for (int j = candidates.top; j < candidates.bottom; j++) {
            for (int i = candidates.left; i < candidates.right; i++) {
                floors_[index(i, j)] = 0;
                ranks_[index(i, j)] = order.rank(i, j);
            }
        }
    }

    // The scores that `pick` reads, of which those between and after the window's may be anything.
    int count() const { return count_; }

    // Keeps the shortest vector of those that tie with the highest score.
    [[gnu::always_inline]] void pick(Shift entry, const float* scores) const {
        const float top = highest(scores);
        const uint32_t rank = best_rank(scores, top - tie);
        if (rank != no_rank)
            keep(entry, TieOrder::place(rank), top, scores);
    }

private:
    static constexpr uint32_t no_rank = TieOrder::no_rank;

    int index(int i, int j) const { return i * stride_.x + j * stride_.y; }

    // Positive floats are in the order of their bits, and only a maximum of integers vectorises.
    [[gnu::always_inline]] float highest(const float* scores) const {
        int32_t bits = 0;
        for (int i = 0; i < (count_ & -offset_run); i++)
            bits = max(bits, bit_cast<int32_t>(scores[i]) & -int32_t{scores[i] > floors_[i]});
        if (bits > 0)
            return bit_cast<float>(bits);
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

    // Once, and not in each vectorised loop.
    [[gnu::noinline, gnu::flatten]] void keep(Shift entry, Shift at, float top,
                                              const float* scores) const {
        const auto score_at = [&](int i, int j) { return scores[index(i, j)]; };
        keep_peak(search_, centre_, entry.x, entry.y,
                  fit_peak(search_, patch_around(search_, at, top, score_at)));
    }

    const Search& search_;
    const Shift centre_;
    const Shift stride_;
    const int count_;
    alignas(64) float floors_[capacity]; // 0 for a candidate, or else infinity
    alignas(64) uint32_t ranks_[capacity];
};

} // namespace cf::blockmatch
