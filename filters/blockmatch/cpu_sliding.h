// SPDX-License-Identifier: LGPL-2.1-or-later
// The search for small steps. A thread walks down a tile, with a running sum of each column for
// each offset of a window. A second running sum along the row gives the blocks. All of a pixel's
// offsets lie side by side, column after column of the window, so each step is one plain loop.
#pragma once

#include <utility>

#include "filters/blockmatch/cpu_pairs.h"
#include "filters/blockmatch/windows.h"

namespace cf::blockmatch {

// A window's height of rows, column after column, so that the window at any column is one run. Each
// row starts one place later than the last, and so takes the places of the row that has left.
template <class T>
struct Band {
    T* data;
    ptrdiff_t height;

    T* window(ptrdiff_t x, int y) const { return data + x * height + y; }
    template <class ValueAt>
    void put(int y, int width, ValueAt value_at) const {
        for (int x = 0; x < width; x++)
            *window(x, y) = value_at(x);
    }
};

struct SlidingScratch {
    // Larger windows and tiles overlap less, and have sums that outgrow the cache.
    static constexpr int max_window = 19;

    SlidingScratch(Arena& arena, int block, int radius, int /*step*/)
        : window(window_side(radius, max_window)),
          side(tile_side(block) + block + window), first{arena.take<uint32_t>(area(side, side))},
          second{arena.take<uint32_t>(area(side, side))}, first_spreads(arena, side),
          second_spreads(arena, side),
          sums(arena.take<Overlaps<uint64_t>>(area(ceil_div(window * window, offset_run), side))),
          band_size(area(side, window + 1) + offset_run),
          bands(arena.take<uint32_t>(3 * band_size)), scales(arena.take<float>(band_size)) {}

    int window;
    int side; // of a region, at most
    Region first, second;
    RowSpreads first_spreads, second_spreads;
    void* sums;
    size_t band_size;
    uint32_t* bands;
    float* scales;
};

class SlidingSearch {
public:
    SlidingSearch(const Search& search, const SlidingScratch& scratch, const Rect& pixels,
                  Shift centre)
        : search_(search), first_(scratch.first), second_(scratch.second), scratch_(scratch),
          pixels_(pixels), peaks_(search, centre, {search.window.height(), 1}) {
        first_.rect = search.first_reach(pixels);
        second_.rect = search.second_reach(pixels, centre);
    }

    template <template <class> class Sums>
    void run() {
        if constexpr (CF_X86 && Sums<uint32_t>::is_whole) {
            if (suits_pairs(search_.bits, search_.block))
                return walk<PairSums<>>();
        }
        is_narrow(search_.bits, search_.block) ? walk<Sums<uint32_t>>() : walk<Sums<uint64_t>>();
    }

private:
    struct Block {
        Shift corner;
        Shift entry;
        bool is_scored;
    };
    // Its peak is picked a block later, so as not to wait for the maximum.
    struct Scored {
        Shift entry;
        const float* scores;
        int32_t bits;
    };

    // Rows and columns count from the corner of each region.
    template <class Sums>
    void walk() {
        load(Sums::absent);
        __builtin_memset(scratch_.sums, 0,
                         area(first_.rect.width() + 2, runs()) * sizeof(typename Sums::Run));
        for (int y = 0; y < first_.rect.height(); y++) {
            advance_bands<Sums>(y);
            if constexpr (std::is_same_v<Sums, PairSums<>>)
                with_widest_vectors([this, y](auto bytes) { this->along_row<PairSums<bytes>>(y); });
            else
                widely_vectorised([this, y] { along_row<Sums>(y); });
        }
    }

    // Row y enters the columns. This and all that it calls are marked, since clang flattens only
    // one level, and would leave the rest without wide vectors.
    template <class Sums>
    [[gnu::always_inline]] void along_row(int y) {
        using Run = typename Sums::Run;
        const int side = search_.block;
        const int step = search_.field.step;
        const int width = first_.rect.width();
        const int top = y + 1 - side; // of the blocks
        const ptrdiff_t runs = this->runs();
        Run* const block = static_cast<Run*>(scratch_.sums);
        Run* const columns = block + 2 * runs; // after one of zeros
        __builtin_memset(block, 0, runs * sizeof(Run));
        const uint32_t* const row = first_.samples + area(width, y);
        Shift entry{pixels_.left / step, (pixels_.top + top) / step};
        const Tag* const tags =
            top >= 0 && top % step == 0 ? search_.field.tag.row(entry.y) : nullptr;
        for (int x = 0, next = 0; x < width; x++) {
            const int left = x + 1 - side;
            const bool is_scored = tags && left == next && tags[entry.x].is_wanted;
            const ColumnChange change{row[x], top > 0 ? row[x - side * width] : Sums::absent,
                                      entering().window(x, y),
                                      leaving().window(x, max(top - 1, 0))};
            slide(Sums{}, change, columns + x * runs, columns + max(left - 1, -1) * runs,
                  tags ? block : nullptr, {{left, top}, entry, is_scored});
            if (left == next) {
                next += step;
                entry.x++;
            }
        }
        pick_waiting();
    }

    // Moves a column down, and the block, if any, on to it and off the `passed` one.
    template <class Sum, class Run>
    [[gnu::always_inline]] void slide(WholeSums<Sum> sums, const ColumnChange& change, Run* column,
                                      const Run* passed, Run* block, Block at) {
        const auto move_down = [&](const auto& then) {
            sums.move_down(runs(), search_.block * search_.block, change, column, then);
        };
        if (!block)
            return move_down([](ptrdiff_t /*i*/, Sum /*sum*/) {});
        const auto move_on = [totals = +*block, passing = +*passed](ptrdiff_t i, Sum sum) {
            return totals[i] += sum - passing[i];
        };
        if (!at.is_scored)
            return move_down(move_on);
        const Spread first = first_spread(at.corner);
        const SpreadWindow second = second_spreads(at.corner);
        move_down([&](ptrdiff_t i, Sum sum) {
            scores_[i] = to_float(move_on(i, sum) - Sum{first.sum} * second.sums[i]) *
                         second.scales[i] * first.scale;
        });
        peaks_.pick(at.entry, scores_);
    }

    template <int Bytes, class Run>
    [[gnu::always_inline]] void slide(PairSums<Bytes> /*sums*/, const ColumnChange& change,
                                      Run* column, const Run* passed, Run* block, Block at) {
        const PairStep<Bytes> step(runs(), search_.block * search_.block, change, *column);
        if (!block)
            return step.move_down();
        if (!at.is_scored)
            return step.move_on(*passed, *block);
        float* const scores = waiting_.scores == scores_ ? other_scores_ : scores_;
        const int32_t bits = step.score(*passed, *block, first_spread(at.corner),
                                        second_spreads(at.corner), peaks_.masks(), scores);
        pick_waiting();
        waiting_ = {at.entry, scores, bits};
    }

    [[gnu::always_inline]] void pick_waiting() {
        if (const float* scores = std::exchange(waiting_.scores, nullptr))
            peaks_.pick(waiting_.entry, scores, waiting_.bits);
    }

    template <class Sum, class Run>
    [[gnu::always_inline]] void slide(PartialSums<Sum> sums, const ColumnChange& change,
                                      Run* column, const Run* passed, Run* block, Block at) {
        sums.move_down(runs(), change, column);
        if (block)
            sums.move_on(runs(), column, passed, block);
        if (!at.is_scored)
            return;
        sums.score(runs(), search_.block, block, scores_);
        peaks_.pick(at.entry, scores_);
    }

    int runs() const { return peaks_.count() / offset_run; }
    Spread first_spread(Shift corner) const {
        return {scratch_.first_spreads.sums[corner.x], scratch_.first_spreads.scales[corner.x]};
    }
    SpreadWindow second_spreads(Shift corner) const {
        return {block_sums().window(corner.x, corner.y), scales().window(corner.x, corner.y)};
    }

    Band<uint32_t> band(int index) const {
        return {scratch_.bands + index * scratch_.band_size, search_.window.height()};
    }
    Band<uint32_t> entering() const { return band(0); }
    Band<uint32_t> leaving() const { return band(1); }
    Band<uint32_t> block_sums() const { return band(2); }
    Band<float> scales() const { return {scratch_.scales, search_.window.height()}; }

    void load(uint32_t absent) const {
        std::fill_n(scratch_.bands, 3 * scratch_.band_size, 0);
        std::fill_n(scratch_.scales, scratch_.band_size, 0);
        first_.copy(search_.first, absent);
        second_.copy(search_.second, absent);
    }

    // For the step at which row y of the first region enters the blocks.
    template <class Sums>
    void advance_bands(int y) const {
        constexpr bool has_pairs = std::is_same_v<Sums, PairSums<>>;
        const int side = search_.block;
        const int width = second_.rect.width();
        const RowSpreads& spreads = scratch_.second_spreads;
        if (Sums::is_whole)
            scratch_.first_spreads.advance(first_, y, side);
        const int end = y + search_.window.height();
        for (int row = y == 0 ? 0 : end - 1; row < end; row++) {
            const uint32_t* const enters = second_.samples + area(width, row);
            const uint32_t* const leaves = second_.samples + area(width, max(row - side, 0));
            entering().put(row, width, [=](int x) {
                return has_pairs ? pair_of(enters[x] - middle_code, leaves[x] - middle_code)
                                 : enters[x];
            });
            if (!has_pairs && row >= side)
                leaving().put(row - side, width, [=](int x) { return leaves[x]; });
            if (!Sums::is_whole)
                continue;
            spreads.advance(second_, row, side);
            if (const int top = row + 1 - side; top >= 0) {
                const uint32_t middle = has_pairs ? side * side * middle_code : 0;
                block_sums().put(top, width + 1 - side,
                                 [=, sums = spreads.sums](int x) { return sums[x] - middle; });
                scales().put(top, width + 1 - side,
                             [all = spreads.scales](int x) { return all[x]; });
            }
        }
    }

    const Search& search_;
    Region first_, second_;
    const SlidingScratch& scratch_;
    const Rect pixels_;
    PeakPicker peaks_;
    alignas(64) float scores_[PeakPicker::capacity], other_scores_[PeakPicker::capacity];
    Scored waiting_{};
};

// Whole blocks take a sixth of the sums, so the rim where they pass the frame's edge goes apart.
inline void search_tile(const Search& search, const SlidingScratch& scratch, const Rect& pixels,
                        Shift centre, bool has_gaps) {
    const Rect whole = search.whole_blocks(centre).within(pixels);
    if (has_gaps || whole.is_empty())
        return SlidingSearch(search, scratch, pixels, centre).run<PartialSums>();
    const Rect parts[] = {whole,
                          {pixels.left, pixels.top, pixels.right, whole.top},
                          {pixels.left, whole.top, whole.left, whole.bottom},
                          {whole.right, whole.top, pixels.right, whole.bottom},
                          {pixels.left, whole.bottom, pixels.right, pixels.bottom}};
    for (const Rect& part : parts) {
        const Rect wanted = wanted_pixels(search.field, part);
        if (wanted.is_empty())
            continue;
        SlidingSearch sliding(search, scratch, wanted, centre);
        &part == parts ? sliding.run<WholeSums>() : sliding.run<PartialSums>();
    }
}

} // namespace cf::blockmatch
