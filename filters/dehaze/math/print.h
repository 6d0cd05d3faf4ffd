// SPDX-License-Identifier: LGPL-2.1-or-later
// Finds a caption or a clock near the top or the foot. To the net it would be sharp, near detail.
#pragma once

#include "filters/dehaze/math/view.h"

namespace cf::dehaze {

// Rows are searched in stretches of so many cells.
constexpr int stretch_cells = 16;
constexpr int row_stretches = grid_side / stretch_cells;

struct CellPlace {
    int x;
    int y;
};

// All 0 if there is none.
struct alignas(16) Print {
    int top;
    int rows;
    uint32_t stretches; // a bit for each that it covers
    int stand_in;       // the row beside it, towards the frame's middle

    CF_INLINE bool covers(CellPlace place) const {
        return is_among(place.y, top, rows) &&
               (stretches >> static_cast<unsigned>(place.x) / stretch_cells & 1) != 0;
    }
};

struct Prints {
    static constexpr int halves = 2;
    Print in_half[halves];

    CF_INLINE bool any() const { return in_half[0].rows + in_half[1].rows > 0; }
    // The row whose cell the net is shown.
    CF_INLINE int stand_in(CellPlace place) const {
        return in_half[0].covers(place)   ? in_half[0].stand_in
               : in_half[1].covers(place) ? in_half[1].stand_in
                                          : place.y;
    }
};

// In the upper or lower half of the grid, whose lines count from the frame's edge. Letters have
// corners, which give a cell an edge: print is a few lines with far more than those around them.
// A line's or a stretch's detail is the sum of its cells'.
class PrintSearch {
public:
    static constexpr int most_lines = 32; // a bit each

    CF_INLINE PrintSearch(const Grid& grid, int half)
        : height_(grid.height), lines_(min(most_lines, grid.height / 2)), is_lower_(half == 1) {}

    CF_INLINE bool has_line(int line) const { return line < lines_; }
    CF_INLINE int row_of(int line) const { return is_lower_ ? height_ - 1 - line : line; }

    static CF_INLINE uint32_t detail_of(const Mean& mean) {
        return static_cast<uint32_t>(round_small(saturate(2 * mean.edge) * most_detail));
    }
    // Haze leaves hardly a stretch that is.
    static CF_INLINE bool is_sharp(uint32_t stretch, float white) {
        return static_cast<float>(stretch) >= 0.03f * stretch_cells * 2 * most_detail * white;
    }

    // Of some lines. The peak has the most detail in the outer quarter, and is the first of equals.
    struct Survey {
        uint32_t rank;
        uint32_t total;

        CF_INLINE Survey with(const Survey& other) const {
            return {max(rank, other.rank), total + other.total};
        }
        CF_INLINE int peak() const { return most_lines - 1 - static_cast<int>(rank % most_lines); }
        CF_INLINE uint32_t peak_detail() const { return rank / most_lines; }
    };
    CF_INLINE Survey survey_of(int line, uint32_t detail) const {
        return {line < height_ / 4 ? detail * most_lines + (most_lines - 1 - line) : 0, detail};
    }
    // Over a quarter of the way from the lines' mean to the peak.
    CF_INLINE bool is_busy(uint32_t detail, const Survey& all) const {
        return 4 * lines_ * detail > lines_ * all.peak_detail() + 3 * all.total;
    }

    struct Run {
        int first;
        int last;

        CF_INLINE bool holds(int line) const { return line >= first && line <= last; }
        // The nearest line that letters may leave alone. The next one is a line too.
        CF_INLINE int beside() const { return min(last + 2, most_lines - 2); }
    };

    // The busy lines around the peak. The space between two lines of text does not end them.
    static CF_INLINE Run run_around(int peak, uint32_t busy) {
        static_assert(gap == 4);
        busy |= 1U << peak;
        const uint32_t gaps = ~(busy | busy >> 1 | busy >> 2 | busy >> 3) | 1U << (most_lines - 1);
        const uint32_t before = (1U << peak) - 1;
        const int start = highest_bit((gaps & before) << 1 | 1);
        return {start + lowest_bit(busy >> start), lowest_bit(gaps & ~before) - 1};
    }

    // `sharpest` is the detail of the peak line's sharpest stretch.
    static CF_INLINE bool has_letters(uint32_t stretch, uint32_t sharpest) {
        return 8 * stretch > sharpest;
    }

    // `beside` and `next` are the details of the line beside the run and of the one after it.
    CF_INLINE Print print_in(const Survey& all, Run run, uint32_t stretches, uint32_t beside,
                             uint32_t next, const View& view) const {
        // What reaches the view's edge is more often grass or gravel.
        const bool has_margin = is_among(row_of(run.first - 1), view.top, view.height);
        const int depth = run.last - run.first + 1;
        const int begin = max(run.first - 2, 0);
        const bool has_tall_letters = beside > 2 * next;
        const int end = run.beside() + has_tall_letters;
        if (depth < 2 || depth * (has_margin ? 5 : 20) > height_ || !has_line(run.last + gap) ||
            3 * (has_tall_letters ? next : beside) > all.peak_detail() ||
            !view.holds(view.left, row_of(end)))
            return {};
        return {row_of(is_lower_ ? end - 1 : begin), end - begin, stretches, row_of(end)};
    }

private:
    static constexpr float most_detail = 0x1FFF; // half a stretch of it fits 16 bits
    static constexpr int gap = 4;                // quiet lines

    int height_;
    int lines_;
    bool is_lower_;
};

// Every cell's detail, in the order in which a GPU's search reads them.
struct alignas(16) PrintSamples {
    uint16_t details[row_stretches][grid_side][stretch_cells];

    CF_INLINE void offer(const Grid& grid, int x, int y, const Mean& mean) {
        const auto place = static_cast<unsigned>(x);
        uint16_t* const stretch = details[place / stretch_cells][y];
        stretch[place % stretch_cells] = static_cast<uint16_t>(PrintSearch::detail_of(mean));
        if (x < grid.width - 1)
            return;
        CF_NO_UNROLL
        for (unsigned i = place % stretch_cells + 1; i < stretch_cells; i++)
            stretch[i] = 0;
    }
};

} // namespace cf::dehaze
