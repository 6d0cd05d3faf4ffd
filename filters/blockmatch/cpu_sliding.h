// SPDX-License-Identifier: LGPL-2.1-or-later
// The search for small steps. A thread walks down a tile, with a running sum of each column for
// each offset of a window. A second running sum along the row gives the blocks. All of a pixel's
// offsets lie side by side, column after column of the window, so each step is one plain loop.
#pragma once

#include "filters/blockmatch/cpu_sums.h"
#include "filters/blockmatch/windows.h"

namespace cf::blockmatch {

// A window's height of rows, column after column, so that the window at any column is one run. Each
// row starts one place later than the last, and so takes the places of the row that has left.
template <class T>
struct Band {
    T* data;
    ptrdiff_t height;

    T* window(ptrdiff_t x, int y) const { return data + x * height + y; }
    void put(int y, const T* row, int width) const {
        for (int x = 0; x < width; x++)
            *window(x, y) = row[x];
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
        is_narrow(search_.bits, search_.block) ? walk<Sums<uint32_t>>() : walk<Sums<uint64_t>>();
    }

private:
    // Rows and columns count from the corner of each region.
    template <class Sums>
    void walk() {
        load(Sums::is_whole);
        __builtin_memset(scratch_.sums, 0,
                         area(first_.rect.width() + 2, runs()) * sizeof(typename Sums::Run));
        for (int y = 0; y < first_.rect.height(); y++) {
            advance_bands(y, Sums::is_whole);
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
            const ColumnChange change{
                row[x], top > 0 ? row[x - side * width] : absent(Sums::is_whole),
                entering().window(x, y), leaving().window(x, max(top - 1, 0))};
            slide(Sums{}, change, columns + x * runs, columns + max(left - 1, -1) * runs,
                  tags ? block : nullptr, {left, top}, is_scored);
            if (is_scored)
                peaks_.pick(entry, scores_);
            if (left == next) {
                next += step;
                entry.x++;
            }
        }
    }

    // Moves a column down, and the block, if any, on to it and off the `passed` one.
    template <class Sum, class Run>
    [[gnu::always_inline]] void slide(WholeSums<Sum> sums, const ColumnChange& change, Run* column,
                                      const Run* passed, Run* block, Shift corner, bool is_scored) {
        const auto move_down = [&](const auto& then) {
            sums.move_down(runs(), search_.block * search_.block, change, column, then);
        };
        if (!block)
            return move_down([](ptrdiff_t /*i*/, Sum /*sum*/) {});
        const auto move_on = [totals = +*block, passing = +*passed](ptrdiff_t i, Sum sum) {
            return totals[i] += sum - passing[i];
        };
        if (!is_scored)
            return move_down(move_on);
        const Spread first{scratch_.first_spreads.sums[corner.x],
                           scratch_.first_spreads.scales[corner.x]};
        const uint32_t* const second_sums = block_sums().window(corner.x, corner.y);
        const float* const second_scales = scales().window(corner.x, corner.y);
        move_down([&](ptrdiff_t i, Sum sum) {
            scores_[i] = to_float(move_on(i, sum) - Sum{first.sum} * second_sums[i]) *
                         second_scales[i] * first.scale;
        });
    }

    template <class Sum, class Run>
    [[gnu::always_inline]] void slide(PartialSums<Sum> sums, const ColumnChange& change,
                                      Run* column, const Run* passed, Run* block, Shift /*corner*/,
                                      bool is_scored) {
        sums.move_down(runs(), change, column);
        if (block)
            sums.move_on(runs(), column, passed, block);
        if (is_scored)
            sums.score(runs(), search_.block, block, scores_);
    }

    int runs() const { return peaks_.count() / offset_run; }
    static uint32_t absent(bool is_whole) { return is_whole ? 0 : no_data; }

    Band<uint32_t> band(int index) const {
        return {scratch_.bands + index * scratch_.band_size, search_.window.height()};
    }
    Band<uint32_t> entering() const { return band(0); }
    Band<uint32_t> leaving() const { return band(1); }
    Band<uint32_t> block_sums() const { return band(2); }
    Band<float> scales() const { return {scratch_.scales, search_.window.height()}; }

    void load(bool is_whole) const {
        std::fill_n(scratch_.bands, 3 * scratch_.band_size, 0);
        std::fill_n(scratch_.scales, scratch_.band_size, 0);
        first_.copy(search_.first, absent(is_whole));
        second_.copy(search_.second, absent(is_whole));
    }

    // For the step at which row y of the first region enters the blocks.
    void advance_bands(int y, bool with_spreads) const {
        const int side = search_.block;
        const int width = second_.rect.width();
        const RowSpreads& spreads = scratch_.second_spreads;
        if (with_spreads)
            scratch_.first_spreads.advance(first_, y, side);
        const int end = y + search_.window.height();
        for (int row = y == 0 ? 0 : end - 1; row < end; row++) {
            entering().put(row, second_.samples + area(width, row), width);
            if (row >= side)
                leaving().put(row - side, second_.samples + area(width, row - side), width);
            if (with_spreads)
                spreads.advance(second_, row, side);
            if (with_spreads && row + 1 >= side) {
                block_sums().put(row + 1 - side, spreads.sums, width + 1 - side);
                scales().put(row + 1 - side, spreads.scales, width + 1 - side);
            }
        }
    }

    const Search& search_;
    Region first_, second_;
    const SlidingScratch& scratch_;
    const Rect pixels_;
    const PeakPicker peaks_;
    alignas(64) float scores_[PeakPicker::capacity];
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
