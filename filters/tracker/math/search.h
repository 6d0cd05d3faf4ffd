// SPDX-License-Identifier: LGPL-2.1-or-later
// One cell's vector at one level. Every decision is made in integers, so both sides agree.
#pragma once

#include "filters/core/cell_motion.h"
#include "filters/core/vector.h"
#include "filters/tracker/math/pyramid.h"

namespace cf::tracker {

constexpr int max_others = 8;
constexpr int window = 16; // the side of what is compared, round a cell
// The coarsest level tries every offset up to this, and one more.
constexpr int top_reach = 6;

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

// `Window` has, for an offset into the other frame: difference(u, v), the sum of absolute
// differences; around(u, v), those of the nine offsets round it, row by row; and moments(u, v).
// Lanes that share a Window must all make the same calls.
template <class Window>
class CellSearch {
public:
    CF_INLINE CellSearch(const Search& search, int layer, int column, int row)
        : search_(search), window_(search, layer, window_start(column), window_start(row)),
          layer_(layer), column_(column), row_(row) {}

    CF_INLINE CellMotion run() {
        const bool is_top = !search_.parents.cells;
        if (!is_top)
            try_parents();
        const int reach = is_top ? top_reach : 0;
        const Offset centre = best_;
        CF_NO_UNROLL
        for (int v = -reach; v <= reach; v += 3) {
            CF_NO_UNROLL
            for (int u = -reach; u <= reach; u += 3) {
                const Vector<int, 9> differences = window_.around(centre.u + u, centre.v + v);
                CF_UNROLL
                for (int i = 0; i < 9; i++)
                    consider({centre.u + u + i % 3 - 1, centre.v + v + i / 3 - 1}, differences[i]);
            }
        }
        return refined();
    }

private:
    struct Offset {
        int u;
        int v;
    };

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
        CF_NO_UNROLL
        for (int i = 0; i < 6; i++) {
            const CellMotion& parent = search_.parents.nearest(layer_, column + (i == 4) - (i == 3),
                                                               row + (i == 2) - (i == 1));
            const int factor = i == 5 ? 0 : 2;
            if (i == 0)
                expected_ = {2 * parent.u, 2 * parent.v};
            const Offset offset{whole_offset(factor * parent.u, column_, search_.own.width),
                                whole_offset(factor * parent.v, row_, search_.own.height)};
            if (Window::is_shared || i == 0 || offset.u != best_.u || offset.v != best_.v)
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
        if (score < score_) {
            score_ = score;
            difference_ = difference;
            best_ = offset;
        }
    }

    // One Lucas-Kanade step of up to a pixel, drawn to the parent's vector.
    CF_INLINE CellMotion refined() const {
        const Moments sums = window_.moments(best_.u, best_.v);
        // A difference of 289 over the window goes with a noise of 1.
        const int64_t prior = search_.pull * (int64_t{difference_} * difference_ / 5220) + 256;
        const auto drive = [&](int gradient_by_time, int whole, int fine) {
            return int64_t{gradient_by_time} * 4 * subpixels +
                   prior * clamp(fine - whole * subpixels, -subpixels, subpixels);
        };
        const int64_t across = drive(sums[xt], best_.u, expected_.u);
        const int64_t down = drive(sums[yt], best_.v, expected_.v);
        const int64_t first = sums[xx] + prior, mixed = sums[xy], second = sums[yy] + prior;
        const auto step = [&](int64_t scaled) {
            const auto determinant = static_cast<float>(first * second - mixed * mixed);
            constexpr float most = subpixels;
            return round_small(clamp(static_cast<float>(scaled) / determinant, -most, most));
        };

        const int64_t texture =
            (int64_t{sums[xx]} * sums[yy] - mixed * mixed) / (sums[xx] + sums[yy] + 1);
        return {best_.u * subpixels + step(second * across - mixed * down),
                best_.v * subpixels + step(first * down - mixed * across), difference_,
                static_cast<int>(texture)};
    }

    const Search& search_;
    Window window_;
    int layer_;
    int column_;
    int row_;
    Offset expected_{}; // in subpixels
    Offset best_{};
    int score_ = INT32_MAX;
    int difference_ = 0;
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
CF_DECLARE_KERNEL(tracker_search, tracker_search_alone, Kernel<Search>);
CF_DECLARE_KERNEL(tracker_search, tracker_search_shared, Kernel<Search>);
CF_DECLARE_PASS(tracker_pyramid, tracker_median, Median);

} // namespace cf::tracker
