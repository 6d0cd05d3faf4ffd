// SPDX-License-Identifier: LGPL-2.1-or-later
// One cell's vector at one level. Every decision is made in integers, so both sides agree.
#pragma once

#include "filters/core/cell_motion.h"
#include "filters/core/vector.h"
#include "filters/tracker/math/pyramid.h"

namespace cf::tracker {

constexpr int max_others = 8;
constexpr int window = 16; // the side of what is compared, round a cell
// The coarsest level tries every offset up to this and one more, in squares of nine.
constexpr int top_reach = 6;
constexpr int top_side = 2 * top_reach / 3 + 1;
constexpr int top_squares = top_side * top_side;

struct Search {
    Level own;
    const uint8_t* others[max_others]; // their origins; they have the shape of `own`
    MotionGrid parents;                // with no cells at the coarsest level
    MotionGrid found;
    int pull; // of the parent on the fraction, in units of the squared noise
};

// Sums over a window. A gradient is the central difference of both frames' sum: four times theirs.
enum Moment { xx, xy, yy, xt, yt, moment_count };
using Moments = Vector<int, moment_count>;

CF_INLINE int window_start(int cell) {
    return cell * motion_cell - (window - motion_cell) / 2;
}

struct Offset {
    int u;
    int v;
};

struct Candidate {
    Offset offset;
    int difference;
    int score; // the least wins, and of equals the first
};

// `Window` has, for an offset into the other frame: difference(u, v), the sum of absolute
// differences; around(u, v), those of the nine offsets round it, row by row; and moments(u, v).
// Lanes that share a Window must all make the same calls.
template <class Window>
class CellSearch {
public:
    CF_INLINE CellSearch(const Search& search, int layer, int column, int row)
        : search_(search), window_(search, layer, window_start(column), window_start(row)),
          layer_(layer), column_(column), row_(row) {}

    CF_INLINE CellMotion from_parents() {
        try_parents();
        try_around(best_.offset);
        return refined(best_);
    }

    // For the coarsest level. It gives the best of the squares tried so far.
    CF_INLINE Candidate try_square(int index) {
        try_around({index % top_side * 3 - top_reach, index / top_side * 3 - top_reach});
        return best_;
    }

    // One Lucas-Kanade step of up to a pixel, drawn to the parent's vector.
    CF_INLINE CellMotion refined(const Candidate& best) const {
        const auto [u, v] = best.offset;
        const Moments sums = window_.moments(u, v);
        // A difference of 289 over the window goes with a noise of 1.
        const int64_t prior =
            search_.pull * (int64_t{best.difference} * best.difference / 5220) + 256;
        const auto drive = [&](int gradient_by_time, int whole, int fine) {
            return int64_t{gradient_by_time} * 4 * subpixels +
                   prior * clamp(fine - whole * subpixels, -subpixels, subpixels);
        };
        const int64_t across = drive(sums[xt], u, expected_.u);
        const int64_t down = drive(sums[yt], v, expected_.v);
        const int64_t first = sums[xx] + prior, mixed = sums[xy], second = sums[yy] + prior;
        const auto step = [&](int64_t scaled) {
            const auto determinant = static_cast<float>(first * second - mixed * mixed);
            constexpr float most = subpixels;
            return round_small(clamp(static_cast<float>(scaled) / determinant, -most, most));
        };

        const int64_t texture =
            (int64_t{sums[xx]} * sums[yy] - mixed * mixed) / (sums[xx] + sums[yy] + 1);
        return {u * subpixels + step(second * across - mixed * down),
                v * subpixels + step(first * down - mixed * across), best.difference,
                static_cast<int>(texture)};
    }

private:
    CF_INLINE void try_around(Offset centre) {
        const Vector<int, 9> differences = window_.around(centre.u, centre.v);
        CF_UNROLL
        for (int i = 0; i < 9; i++)
            consider({centre.u + i % 3 - 1, centre.v + i / 3 - 1}, differences[i]);
    }

    // The window stays within the margins, with room for the steps that follow.
    static CF_INLINE int whole_offset(int fine, int cell, int length) {
        constexpr int room = margin - 8;
        const int start = window_start(cell);
        return clamp((fine + subpixels / 2) >> 8, -room - start, length + room - window - start);
    }

    // Its own parent, that one's four neighbours, and standing still.
    CF_INLINE void try_parents() {
        const int column = min(column_ / 2, search_.parents.columns - 1);
        const int row = min(row_ / 2, search_.parents.rows - 1);
        // Shared cells are few, and wait for memory unless their loads go out together.
        CF_UNROLL_BY(Window::is_shared ? 6 : 1)
        for (int i = 0; i < 6; i++) {
            const CellMotion& parent = search_.parents.nearest(layer_, column + (i == 4) - (i == 3),
                                                               row + (i == 2) - (i == 1));
            const int factor = i == 5 ? 0 : 2;
            if (i == 0)
                expected_ = {2 * parent.u, 2 * parent.v};
            const Offset offset{whole_offset(factor * parent.u, column_, search_.own.width),
                                whole_offset(factor * parent.v, row_, search_.own.height)};
            if (Window::is_shared || i == 0 || offset.u != best_.offset.u ||
                offset.v != best_.offset.v)
                consider(offset, window_.difference(offset.u, offset.v));
        }
    }

    // Straying from the parent costs 3.5% a pixel, for up to four. What a good match leaves is the
    // noise, so this grows with it.
    CF_INLINE void consider(Offset offset, int difference) {
        const auto distance = [](int whole, int fine) {
            const int apart = whole * subpixels - fine;
            return apart < 0 ? -apart : apart;
        };
        const int stray = distance(offset.u, expected_.u) + distance(offset.v, expected_.v);
        const int score = 450 * difference + (difference + 72) * (min(stray, 4 * subpixels) >> 4);
        if (score < best_.score)
            best_ = {offset, difference, score};
    }

    const Search& search_;
    Window window_;
    int layer_;
    int column_;
    int row_;
    Offset expected_{}; // in subpixels
    Candidate best_{.score = INT32_MAX};
};

// A pass over the cells of all layers: the median of nine vectors, component by component.
struct Median {
    MotionGrid from;
    MotionGrid to;

    static CF_INLINE int middle(int a, int b, int c) { return max(min(a, b), min(max(a, b), c)); }

    CF_INLINE int median_of(int CellMotion::*component, int layer, int column, int row) const {
        int most_of_least = INT32_MIN, least_of_most = INT32_MAX, middles[3];
        CF_UNROLL
        for (int j = 0; j < 3; j++) {
            const int a = from.nearest(layer, column - 1, row + j - 1).*component;
            const int b = from.nearest(layer, column, row + j - 1).*component;
            const int c = from.nearest(layer, column + 1, row + j - 1).*component;
            most_of_least = max(most_of_least, min(min(a, b), c));
            least_of_most = min(least_of_most, max(max(a, b), c));
            middles[j] = middle(a, b, c);
        }
        return middle(most_of_least, middle(middles[0], middles[1], middles[2]), least_of_most);
    }

    CF_INLINE void operator()(int column, int layered_row) const {
        const int layer = layered_row / from.rows, row = layered_row % from.rows;
        CellMotion cell = from.at(layer, column, row);
        cell.u = median_of(&CellMotion::u, layer, column, row);
        cell.v = median_of(&CellMotion::v, layer, column, row);
        to.at(layer, column, row) = cell;
    }
};

// Where there are too few cells to fill the GPU, several lanes share each, and it ends sooner.
constexpr int search_threads = 128;
constexpr int lanes_per_shared_cell = 8;
// The coarsest level has the fewest cells and the most offsets: a block tries a cell's all at once.
constexpr int top_threads = (top_squares * lanes_per_shared_cell / warp_size + 1) * warp_size;
CF_DECLARE_KERNEL(tracker_search, tracker_search_top, Kernel<Search>);
CF_DECLARE_KERNEL(tracker_search, tracker_search_alone, Kernel<Search>);
CF_DECLARE_KERNEL(tracker_search, tracker_search_shared, Kernel<Search>);
CF_DECLARE_PASS(tracker_pyramid, tracker_median, Median);

} // namespace cf::tracker
