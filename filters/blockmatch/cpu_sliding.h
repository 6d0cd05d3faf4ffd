// SPDX-License-Identifier: LGPL-2.1-or-later
// The search for small steps. A thread walks down a tile, with a running sum of each column for
// each offset of a window. A second running sum along the row gives the blocks, and the row's
// scores give its peaks.
#pragma once

#include <utility>

#include "filters/blockmatch/cpu_tile.h"
#include "filters/blockmatch/windows.h"

namespace cf::blockmatch {

// Floats after each row of scores, which keep the rows in different cache sets.
constexpr int score_padding = 8;

struct SlidingScratch {
    // Larger windows and tiles overlap less, and have sums that outgrow the cache.
    static constexpr int max_window = 19;

    SlidingScratch(Arena& arena, int block, int radius, int /*step*/) {
        const int tile = tile_side(block);
        const int window = window_side(radius, max_window);
        first = arena.region(tile + block + window);
        second = arena.region(tile + block + window);
        columns = arena.take<Overlap>(area(window * window, tile + block));
        blocks = arena.take<uint64_t>(tile);
        scores = arena.take<float>(area(window * window, tile + score_padding));
        row_tops = arena.take<float>(area(window, tile + score_padding));
        first_spreads = arena.take<Spread>(tile);
        second_spreads = arena.take<Spread>(area(tile + window, tile + window));
    }

    Region first, second;
    void* columns;
    void* blocks;
    float* scores;
    float* row_tops;
    Spread* first_spreads;
    Spread* second_spreads;
};

// `Sum` is uint32_t where is_narrow, Overlap where there are gaps, and otherwise uint64_t.
template <class Sum>
class SlidingSearch {
public:
    SlidingSearch(const Search& search, const SlidingScratch& scratch, const Rect& pixels,
                  Shift centre)
        : search_(search), scratch_(scratch), pixels_(pixels),
          centre_(centre), corner_{centre.x + search.window.left, centre.y + search.window.top} {}

    void walk() const {
        scratch_.first.copy(search_.first, has_gaps ? no_data : 0);
        scratch_.second.copy(search_.second, has_gaps ? no_data : 0);
        if constexpr (!has_gaps)
            measure_second();
        const Rect& window = search_.window;
        std::fill_n(columns(0, 0), window.width() * window.height() * span(), Sum{});

        const int step = search_.field.step;
        for (int y = pixels_.top - search_.block + 1; y < pixels_.bottom; y++) {
            const bool is_scored = y >= pixels_.top && y % step == 0;
            if (is_scored && !has_gaps)
                for (int x = 0; x < pixels_.width(); x++)
                    scratch_.first_spreads[x] =
                        scratch_.first.spread_at(pixels_.left + x, y, search_.block);
            for (int j = 0; j < window.height(); j++) {
                for (int i = 0; i < window.width(); i++) {
                    move_down(y, i, j);
                    if (is_scored)
                        score_row(y, i, j);
                }
                if (is_scored)
                    find_row_tops(j);
            }
            for (int x = 0; is_scored && x < pixels_.width(); x += step)
                if (search_.field.tag.row(y / step)[(pixels_.left + x) / step].is_wanted)
                    keep_best(
                        search_, centre_, {pixels_.left + x, y},
                        [&](int j) { return row_tops(j)[x]; },
                        [&](int i, int j) { return scores(i, j)[x]; });
        }
    }

private:
    static constexpr bool has_gaps = std::is_same_v<Sum, Overlap>;

    int half() const { return search_.block / 2; }
    int span() const { return pixels_.width() + search_.block - 1; }
    uint32_t block_pixels() const { return search_.block * search_.block; }
    Sum* columns(int i, int j) const {
        return static_cast<Sum*>(scratch_.columns) + (j * search_.window.width() + i) * span();
    }
    float* scores(int i, int j) const {
        return scratch_.scores +
               (j * search_.window.width() + i) * (pixels_.width() + score_padding);
    }
    float* row_tops(int j) const {
        return scratch_.row_tops + j * (pixels_.width() + score_padding);
    }
    // From the window's corner at the tile's first pixel.
    Spread* second_spreads(int y) const {
        return scratch_.second_spreads + y * (pixels_.width() + search_.window.width());
    }

    void measure_second() const {
        scratch_.first.integrate();
        scratch_.second.integrate();
        const Rect centres = scratch_.second.rect.grown(-half());
        for (int y = 0; y < centres.height(); y++)
            for (int x = 0; x < centres.width(); x++)
                second_spreads(y)[x] =
                    scratch_.second.spread_at(centres.left + x, centres.top + y, search_.block);
    }

    template <int Sign>
    static void count(Sum& sum, uint32_t first, uint32_t second) {
        if constexpr (has_gaps)
            sum.template count<Sign>(first, second);
        else
            sum += Sign * (Sum{first} * second);
    }

    void move_down(int y, int i, int j) const {
        const int left = pixels_.left - half();
        const auto rows = [&](int row) {
            return std::pair{scratch_.first.row(left, row),
                             scratch_.second.row(left + corner_.x + i, row + corner_.y + j)};
        };
        Sum* sums = columns(i, j);
        const int length = span();
        const auto entering = rows(y + half());
        if (y <= pixels_.top) {
#pragma omp simd
            for (int x = 0; x < length; x++)
                count<1>(sums[x], entering.first[x], entering.second[x]);
            return;
        }
        const auto leaving = rows(y - half() - 1);
#pragma omp simd
        for (int x = 0; x < length; x++) {
            count<1>(sums[x], entering.first[x], entering.second[x]);
            count<-1>(sums[x], leaving.first[x], leaving.second[x]);
        }
    }

    void score_row(int y, int i, int j) const {
        const Sum* sums = columns(i, j);
        float* out = scores(i, j);
        const int width = pixels_.width();
        const int last = search_.block - 1;
        Sum block{};
        if constexpr (has_gaps) {
            for (int x = 0; x < last; x++)
                block.template count<1>(sums[x]);
            for (int x = 0; x < width; x++) {
                block.template count<1>(sums[x + last]);
                out[x] = block.score(search_.block);
                block.template count<-1>(sums[x]);
            }
        } else {
            Sum* blocks = static_cast<Sum*>(scratch_.blocks);
            for (int x = 0; x <= last; x++)
                block += sums[x];
            blocks[0] = block;
#pragma omp simd
            for (int x = 1; x < width; x++)
                blocks[x] = sums[x + last] - sums[x - 1];
#pragma GCC unroll 4
            for (int x = 1; x < width; x++)
                blocks[x] = block += blocks[x];
            score_blocks(blocks, y, i, j);
        }
    }

    void score_blocks(const Sum* blocks, int y, int i, int j) const {
        const Shift offset{corner_.x + i, corner_.y + j};
        const Rect frame = search_.first.frame();
        const Rect unclipped = frame.within(frame.moved({-offset.x, -offset.y}))
                                   .grown(-half())
                                   .within({pixels_.left, y, pixels_.right, y + 1});
        const int begin = unclipped.is_empty() ? 0 : unclipped.left - pixels_.left;
        const int end = unclipped.is_empty() ? 0 : unclipped.right - pixels_.left;

        float* out = scores(i, j);
        const Spread* first = scratch_.first_spreads;
        const Spread* second = second_spreads(y - pixels_.top + j) + i;
        const uint32_t n = block_pixels();
#pragma omp simd
        for (int x = begin; x < end; x++) {
            if constexpr (sizeof(Sum) == sizeof(uint32_t))
                out[x] = narrow_score_of(blocks[x], n, first[x], second[x]);
            else
                out[x] = score_of(blocks[x], n, first[x], second[x]);
        }

        const Integrals integrals{scratch_.first.integral(), scratch_.second.integral()};
        const int step = search_.field.step;
        const ClippedRow row(frame, {pixels_.left, y, pixels_.right, y + 1}, offset, search_.block);
        const auto clip = [&](int from, int to) {
            for (int x = from; x < to; x++)
                out[x] = (step == 1 || x % step == 0) && !row.shared.is_empty()
                             ? row.score(pixels_.left + x, blocks[x], integrals, offset)
                             : not_a_number();
        };
        clip(0, begin);
        clip(end, pixels_.width());
    }

    void find_row_tops(int j) const {
        const Rect candidates = search_.candidates();
        const int width = pixels_.width();
        float* tops = row_tops(j);
        std::fill_n(tops, width, below_any_score);
        for (int i = candidates.left; i < candidates.right; i++) {
            const float* row = scores(i, j);
#pragma omp simd
            for (int x = 0; x < width; x++)
                tops[x] = higher(tops[x], row[x]);
        }
    }

    const Search search_;
    const SlidingScratch& scratch_;
    const Rect pixels_;
    const Shift centre_;
    const Shift corner_; // the window's first offset
};

inline void search_tile(const Search& search, const SlidingScratch& scratch, const Rect& pixels,
                        Shift centre, bool has_gaps) {
    if (has_gaps)
        SlidingSearch<Overlap>(search, scratch, pixels, centre).walk();
    else if (is_narrow(search.bits, search.block))
        SlidingSearch<uint32_t>(search, scratch, pixels, centre).walk();
    else
        SlidingSearch<uint64_t>(search, scratch, pixels, centre).walk();
}

} // namespace cf::blockmatch
