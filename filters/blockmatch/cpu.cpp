// SPDX-License-Identifier: LGPL-2.1-or-later
// A thread walks down a tile, with a running sum of each column for each offset of a window. A
// second running sum along the row gives the blocks, and the row's scores give its peaks.
#include "filters/blockmatch/cpu.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "filters/blockmatch/math/peak.h"
#include "filters/blockmatch/windows.h"

namespace cf::blockmatch {
namespace {

// Larger windows and tiles overlap less, and have sums that outgrow the cache.
constexpr int max_window = 19;
constexpr int least_tile_side = 128;
// Floats after each row of scores, which keep the rows in different cache sets.
constexpr int score_padding = 8;

int tile_side(int block) {
    return max(cell_side(block), least_tile_side);
}

// The part of an image that a tile reads, in the image's coordinates.
struct Region {
    uint32_t* samples;
    Moments* table;
    Rect rect;

    const uint32_t* row(int x, int y) const {
        return samples + (y - rect.top) * rect.width() + (x - rect.left);
    }
    Integral integral() const {
        return {{table, rect.width() + 1}, rect.top * (rect.width() + 1) + rect.left};
    }

    void copy(const LumaPlane& image, uint32_t outside) const {
        std::fill_n(samples, rect.width() * rect.height(), outside);
        const Rect inside = rect.within(image.frame());
        for (int y = inside.top; y < inside.bottom && !inside.is_empty(); y++)
            std::copy_n(&image.at(inside.left, y), inside.width(),
                        samples + (row(inside.left, y) - samples));
    }

    void integrate() const {
        const Plane<Moments> plane = integral().table;
        std::fill_n(table, plane.stride, Moments{});
        for (int y = 0; y < rect.height(); y++) {
            const uint32_t* source = row(rect.left, rect.top + y);
            Moments sum{};
            plane.row(y + 1)[0] = sum;
            for (int x = 1; x < plane.stride; x++) {
                sum = sum + Moments::of(source[x - 1]);
                plane.row(y + 1)[x] = plane.row(y)[x] + sum;
            }
        }
    }
};

// One thread's memory, carved from `bytes` bytes at `memory`.
struct Scratch {
    Scratch(uint8_t* memory, int block, int radius) : memory_(memory) {
        const int tile = tile_side(block);
        const int window = window_side(radius, max_window);
        const int reach = tile + block + window;
        for (Region* region : {&first, &second}) {
            region->samples = take<uint32_t>(area(reach, reach));
            region->table = take<Moments>(area(reach, reach));
        }
        columns = take<Overlap>(area(window * window, tile + block));
        blocks = take<uint64_t>(tile);
        scores = take<float>(area(window * window, tile + score_padding));
        row_tops = take<float>(area(window, tile + score_padding));
        first_spreads = take<Spread>(tile);
        second_spreads = take<Spread>(area(tile + window, tile + window));
    }

    size_t bytes = 0;
    Region first, second;
    void* columns;
    void* blocks;
    float* scores;
    float* row_tops;
    Spread* first_spreads;
    Spread* second_spreads;

private:
    template <class T>
    T* take(size_t count) {
        T* start = memory_ ? reinterpret_cast<T*>(memory_ + bytes) : nullptr;
        bytes += (count * sizeof(T) + 63) / 64 * 64;
        return start;
    }

    uint8_t* memory_;
};

// `Sum` is uint32_t where is_narrow, Overlap where there are gaps, and otherwise uint64_t.
template <class Sum>
class SlidingSearch {
public:
    SlidingSearch(const Search& search, const Scratch& scratch, const Rect& pixels, Shift centre)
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
                    scratch_.first_spreads[x] = spread_at(scratch_.first, pixels_.left + x, y);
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
                    find_peak(x, y);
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

    Spread spread_at(const Region& region, int x, int y) const {
        return spread_of(region.integral().over(block_at(x, y, search_.block)), block_pixels());
    }

    void measure_second() const {
        scratch_.first.integrate();
        scratch_.second.integrate();
        const Rect centres = scratch_.second.rect.grown(-half());
        for (int y = 0; y < centres.height(); y++)
            for (int x = 0; x < centres.width(); x++)
                second_spreads(y)[x] =
                    spread_at(scratch_.second, centres.left + x, centres.top + y);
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

    // In column x of the tile: the shortest vector of those that tie with the highest score.
    void find_peak(int x, int y) const {
        const Rect candidates = search_.candidates();
        float top = below_any_score;
        for (int j = candidates.top; j < candidates.bottom; j++)
            top = higher(top, row_tops(j)[x]);
        if (top == below_any_score)
            return;

        const Rect vectors = search_.window.moved(centre_);
        Shift at{};
        uint32_t shortest = ~0U;
        for (int j = candidates.top; j < candidates.bottom; j++) {
            if (row_tops(j)[x] < top - tie)
                continue;
            for (int i = candidates.left; i < candidates.right; i++) {
                const uint32_t length = squared_length(vectors.left + i, vectors.top + j);
                if (scores(i, j)[x] >= top - tie && length < shortest) {
                    shortest = length;
                    at = {i, j};
                }
            }
        }
        const int step = search_.field.step;
        keep_peak(search_, centre_, (pixels_.left + x) / step, y / step,
                  fit_peak(search_, at, top, [&](int i, int j) { return scores(i, j)[x]; }));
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
    const Scratch& scratch_;
    const Rect pixels_;
    const Shift centre_;
    const Shift corner_; // the window's first offset
};

// The least rectangle around the pixels of a tile that need a vector.
Rect wanted_pixels(const Field& field, const Rect& tile) {
    const Rect entries = field.entries_in(tile);
    Rect pixels{tile.right, tile.bottom, 0, 0};
    for (int y = entries.top; y < entries.bottom; y++)
        for (int x = entries.left; x < entries.right; x++)
            if (field.tag.row(y)[x].is_wanted)
                pixels = {min(pixels.left, x * field.step), min(pixels.top, y * field.step),
                          max(pixels.right, x * field.step + 1), y * field.step + 1};
    return pixels;
}

bool has_gaps(const LumaPlane& image, const Rect& reach) {
    const Rect rect = reach.within(image.frame());
    for (int y = rect.top; y < rect.bottom && !rect.is_empty(); y++)
        if (std::count(&image.at(rect.left, y), &image.at(rect.left, y) + rect.width(), no_data))
            return true;
    return false;
}

void search_window(const Search& search, Scratch& scratch, const Rect& pixels) {
    const Shift centre = search.centre_at(pixels.left, pixels.top);
    scratch.first.rect = search.first_reach(pixels);
    scratch.second.rect = search.second_reach(pixels, centre);
    if (search.may_have_gaps && (has_gaps(search.first, scratch.first.rect) ||
                                 has_gaps(search.second, scratch.second.rect)))
        SlidingSearch<Overlap>(search, scratch, pixels, centre).walk();
    else if (is_narrow(search.bits, search.block))
        SlidingSearch<uint32_t>(search, scratch, pixels, centre).walk();
    else
        SlidingSearch<uint64_t>(search, scratch, pixels, centre).walk();
}

} // namespace

int CpuSearch::prepare(Size /*size*/, int block, int radius, size_t workspace_bytes) {
    CF_TRY(workspace_.reserve(cpu_, workspace_bytes));
    return scratch_.reserve(cpu_, Scratch(nullptr, block, radius).bytes);
}

int CpuSearch::run(const Search& search, int min_block) {
    const int side = search.centres.data ? search.cell : tile_side(search.block);
    const int across = ceil_div(search.first.width, side);
    const int tiles = across * ceil_div(search.first.height, side);
    const int window = window_side(search.radius, max_window);
    // Tiles differ much in cost, so each thread takes the next that is left.
    std::atomic<int> next = 0;
    cpu_.parallel(tiles, [&](Stripe stripe) {
        Scratch scratch(scratch_.of<uint8_t>(stripe), search.block, search.radius);
        for (int tile = next++; tile < tiles; tile = next++) {
            const Rect pixels = wanted_pixels(
                search.field,
                Rect{0, 0, side, side}.moved({tile % across * side, tile / across * side}));
            if (pixels.is_empty())
                continue;
            for_each_part(
                search, min_block, window, [&](const Search&) { return window; },
                [&](const Search& part) {
                    search_window(part, scratch, pixels);
                    return 0;
                });
        }
    });
    return 0;
}

} // namespace cf::blockmatch
