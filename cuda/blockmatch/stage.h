// SPDX-License-Identifier: LGPL-2.1-or-later
// Brings what a tile's next few steps need of both images into shared memory. Step y is the one
// that moves the block's middle to row y.
#pragma once

#include "cuda/blockmatch/sums.h"

namespace cf::blockmatch {

template <class T>
struct alignas(16) Four {
    T value[4];
};

template <class T>
CF_DEVICE T* shared_at(int byte) {
    return reinterpret_cast<T*>(static_cast<unsigned char*>(dynamic_shared()) + byte);
}

// Kept in shared memory: in registers, it and all that follows from it would crowd out the sums.
struct Tile {
    Rect pixels; // from the first wanted row to the last
    Shift centre;
    Shift corner; // the window's first offset
};

// Where a row of the second image starts in each ring.
struct Slot {
    int pairs;
    int spreads;
};

template <class Sums>
class Stage {
public:
    using Pair = typename Sums::Pair;

    CF_DEVICE Stage(const TileArgs& args, const Tile& tile)
        : args_(args), search_(args.search), tile_(tile) {}

    // The opposites of the columns that leave the block on the left, the columns that enter it on
    // the right, and then the block at x = -1, padded with pairs that add nothing.
    CF_DEVICE Pair* first_pairs(int step) const {
        return shared_at<Pair>(args_.layout.first_pairs) + step * args_.layout.first_pitch;
    }
    CF_DEVICE Spread* first_spreads(int step) const {
        return shared_at<Spread>(args_.layout.first_spreads) + step * columns;
    }
    // The second image's rows are in rings, since each serves a step for each row of the window.
    CF_DEVICE Pair* second_pairs(Slot slot) const {
        return shared_at<Pair>(args_.layout.second_pairs) + slot.pairs;
    }
    CF_DEVICE Spread* second_spreads(Slot slot) const {
        return shared_at<Spread>(args_.layout.second_spreads) + slot.spreads;
    }
    CF_DEVICE Slot after(Slot slot, int rows) const {
        return {args_.layout.pairs.after(slot.pairs, rows),
                args_.layout.spreads.after(slot.spreads, rows)};
    }

    // The stage_rows steps from y on, the first of which has the window's first row in `slot`.
    CF_DEVICE void steps(int y, Slot slot) const {
        const int last_row = search_.window.height() - 1;
        CF_NO_UNROLL
        for (int i = thread_x(); i < args_.layout.first_pitch - columns; i += block_width())
            first_column(y, i);
        second_rows(y + last_row, after(slot, last_row), y);
    }

    // A row is named after the step at which it is the window's first.
    CF_DEVICE void second_rows(int y, Slot slot, int first_y = 0) const {
        // The first threads come late from the peaks, so the work starts at the last.
        const int rank = block_width() - 1 - thread_x();
        CF_NO_UNROLL
        for (int i = rank; i < second_spreads_per_row() + search_.block; i += block_width())
            second_column(y, slot, i);
        // Rows above the tile's are never scored.
        if (Sums::coverage == Coverage::whole && y + stage_rows > tile_.pixels.top &&
            rank < columns + second_spreads_per_row())
            spread_column(y, slot, first_y, rank);
    }

private:
    static constexpr int columns = Sums::columns;
    static constexpr int rows_in_flight = Sums::is_narrow ? 4 : 2; // as registers allow
    static_assert(2 * columns + max_window_side + Sums::offsets <= peak_threads);

    CF_DEVICE int half() const { return search_.block / 2; }
    CF_DEVICE int second_spreads_per_row() const {
        return columns + args_.layout.row_threads * Sums::offsets - 1;
    }

    // `i` counts from the columns that enter.
    CF_DEVICE void first_column(int y, int i) const {
        const int column = i < columns ? search_.block + i : i - columns;
        const bool is_padding = i >= columns + search_.block;
        const int x = is_padding ? -1 : tile_.pixels.left - half() - 1 + column;
        uint32_t entering[stage_rows];
        uint32_t leaving[stage_rows];
        CF_UNROLL
        for (int step = 0; step < stage_rows; step++) {
            entering[step] = search_.first.at_or_none(x, y + step + half());
            leaving[step] = search_.first.at_or_none(
                x, y + step > tile_.pixels.top ? y + step - half() - 1 : -1);
        }
        CF_UNROLL
        for (int step = 0; step < stage_rows; step++) {
            first_pairs(step)[columns + i] = Sums::first(entering[step], leaving[step]);
            if (column < columns && !is_padding)
                first_pairs(step)[column] = Sums::opposite(entering[step], leaving[step]);
        }
    }

    CF_DEVICE void second_column(int y, Slot slot, int i) const {
        const int x = tile_.pixels.left + tile_.corner.x - half() - 1 + i;
        Pair pairs[stage_rows];
        CF_UNROLL
        for (int row = 0; row < stage_rows; row++) {
            const int middle = y + row + tile_.corner.y;
            pairs[row] = Sums::second(search_.second.at_or_none(x, middle + half()),
                                      search_.second.at_or_none(x, middle - half() - 1));
        }
        CF_UNROLL
        for (int row = 0; row < stage_rows; row++)
            second_pairs(after(slot, row))[i] = pairs[row];
    }

    // `i` counts the first image's columns, and then the second's. A block that passes the frame
    // is never scored, so any other stands in for it.
    CF_DEVICE void spread_column(int y, Slot slot, int first_y, int i) const {
        const bool is_first = i < columns;
        const Integral integral = is_first ? args_.integrals.first : args_.integrals.second;
        const int x = clamp(tile_.pixels.left + (is_first ? i : i - columns + tile_.corner.x),
                            half(), search_.first.width - 1 - half());
        const int top = is_first ? first_y : y + tile_.corner.y;
        const uint32_t n = search_.block * search_.block;
        CF_UNROLL_BY(rows_in_flight)
        for (int row = 0; row < stage_rows; row++) {
            const Rect block = block_at(
                x, clamp(top + row, half(), search_.first.height - 1 - half()), search_.block);
            *(is_first ? first_spreads(row) + i : second_spreads(after(slot, row)) + i - columns) =
                Sums::is_narrow ? spread_of(integral.over<LowMoments>(block), n)
                                : spread_of(integral.over(block), n);
        }
        // The tables are larger than the cache, and the next rows' turn comes soon.
        const int next =
            clamp(top + stage_rows + half() + 1 + i % stage_rows, 0, search_.first.height);
        prefetch(integral.table.row(next) + x - half());
        prefetch(integral.table.row(next) + x + half() + 1);
    }

    const TileArgs& args_;
    const Search& search_;
    const Tile& tile_;
};

} // namespace cf::blockmatch
