// SPDX-License-Identifier: LGPL-2.1-or-later
// A block of threads walks down a tile, and each thread takes a few offsets.
//
// With S(x, y) the sum over the block at (x, y), a thread holds S(-1, y) and, for each column,
// S(x, y) - S(x - 1, y). Moving down a row changes that difference by the four corners of the block
// alone, and adding the differences up gives every S in the row with no word from another thread.
// The row's scores meet in shared memory, where the peak and its neighbours are all at hand.
#pragma once

#include "cuda/blockmatch/score_row.h"
#include "cuda/blockmatch/strips.h"
#include "filters/core/vector.h"

namespace cf::blockmatch {

template <class Sums>
class SlidingSearch {
public:
    CF_DEVICE SlidingSearch(const TileArgs& args, const Tile& tile)
        : args_(args), search_(args.search), tile_(tile),
          stage_(args, tile), own_{thread_x() % args.layout.row_threads * offsets,
                                   thread_x() / args.layout.row_threads},
          slot_(stage_.after({}, min(own_.y, rows()))) {}

    // wanted(y) has a bit for each column of a row that needs a vector.
    template <class Wanted>
    CF_DEVICE void walk(const Wanted& wanted) {
        // The step at which the first block's first row enters it.
        int y = max(tile_.pixels.top - search_.block / 2, 0) - search_.block / 2;
        if (own_.y < rows())
            stored().describe(own_, search_.candidates());
        Slot first{}; // the window's first row
        for (int row = 0; row < rows() - 1; row += stage_rows)
            stage_.second_rows(y + row, stage_.after(first, row));
        sync_block();

        while (y < tile_.pixels.top) {
            stage_.steps(y, first);
            sync_block();
            CF_NO_UNROLL
            for (int step = 0; step < stage_rows && y < tile_.pixels.top; step++, y++) {
                move_down<false>(step);
                slot_ = stage_.after(slot_, 1);
                first = stage_.after(first, 1);
            }
            sync_block();
        }

        PeakFinder<Sums> peaks(args_);
        for (; y < tile_.pixels.bottom; y += stage_rows, first = stage_.after(first, stage_rows)) {
            stage_.steps(y, first);
            sync_block();
            uint32_t columns_wanted = 0;
            CF_NO_UNROLL
            for (int step = 0; step < stage_rows && y + step < tile_.pixels.bottom; step++) {
                move_down<true>(step);
                columns_wanted = wanted(y + step);
                if (columns_wanted) {
                    if (has_strips && own_.y < rows())
                        strips().fill(clipped_row(y + step, 0).shared);
                    // Within a stage, the last row's scores may still be in use.
                    if (has_strips || step > 0)
                        sync_block();
                    const float factor = score_row(y + step, step);
                    sync_block();
                    if (thread_x() < peak_threads)
                        peaks.find(step, columns_wanted >> peaks.column() & 1, tile_.corner,
                                   factor);
                }
                slot_ = stage_.after(slot_, 1);
            }
            if (!columns_wanted)
                sync_block();
            peaks.settle({tile_.pixels.left, y}, tile_.centre);
        }
    }

private:
    using Sum = typename Sums::Sum;
    using Pair = typename Sums::Pair;
    static constexpr int columns = Sums::columns;
    static constexpr int offsets = Sums::offsets;
    static constexpr bool has_strips = Sums::coverage == Coverage::clipped && Sums::is_narrow;

    // Neighbours in a ring. With an even number of offsets a thread's first is aligned for two.
    template <class T, int N>
    static CF_DEVICE Vector<T, N + 1> read(const T* from) {
        constexpr int width = offsets % 2 == 0 ? 2 : 1;
        struct alignas(width * sizeof(T)) Access {
            T value[width];
        };
        Vector<T, N + 1> values;
        CF_UNROLL
        for (int i = 0; i < N; i += width) {
            const Access access = read_whole(reinterpret_cast<const Access*>(from + i));
            values[i] = access.value[0];
            values[i + width - 1] = access.value[width - 1];
        }
        return values;
    }

    CF_DEVICE int rows() const { return search_.window.height(); }

    // While the block is still filling, nothing leaves it.
    template <bool leaves>
    CF_DEVICE void move_down(int step) {
        if (own_.y >= rows())
            return;
        const auto* first = reinterpret_cast<const Four<Pair>*>(stage_.first_pairs(step));
        const Pair* second = stage_.second_pairs(slot_) + own_.x;
        const auto left = read<Pair, columns + offsets - 1>(second);
        const auto right = read<Pair, columns + offsets>(second + search_.block - 1);
        CF_UNROLL
        for (int x = 0; x < columns; x += 4) {
            const Four<Pair> opposite = read_whole(first + x / 4);
            const Four<Pair> entering = read_whole(first + (columns + x) / 4);
            const Four<Pair> within = read_whole(first + (2 * columns + x) / 4);
            CF_UNROLL
            for (int i = 0; i < 4 * offsets; i++) {
                const int column = i / offsets;
                const int k = i % offsets;
                Sum& change = change_[x + column][k];
                Sums::template add<leaves>(change, entering.value[column],
                                           right[x + column + k + 1]);
                Sums::template remove<leaves>(change, opposite.value[column], left[x + column + k]);
                Sums::template add<leaves>(left_[k], within.value[column], left[x + column + k]);
            }
        }

        CF_UNROLL_OPEN(2)
        for (int x = columns; x < search_.block; x += 4) {
            const Four<Pair> within = read_whole(first + (2 * columns + x) / 4);
            const auto more = read<Pair, 4 + offsets - 1>(second + x);
            CF_UNROLL
            for (int i = 0; i < 4 * offsets; i++)
                Sums::template add<leaves>(left_[i % offsets], within.value[i / offsets],
                                           more[i / offsets + i % offsets]);
        }
    }

    static CF_DEVICE ThreadScores<Sums>& stored() {
        return shared_at<ThreadScores<Sums>>(0)[thread_x()];
    }

    // Stores score(unit S, column, offset) for all of the thread's own. The product costs nothing
    // on 32 bits, since the sum then takes a multiply-add in place of an addition.
    template <class Score>
    CF_DEVICE void store_row(const Score& score, uint32_t unit = 1) const {
        const uint32_t candidates = stored().candidates;
        Vector<Sum, offsets> sums{};
        const auto extend = [&](Sum& sum, const Sum& change) {
            if constexpr (Sums::coverage == Coverage::nodata)
                sum.template count<1>(change);
            else
                sum += unit * change;
        };
        CF_UNROLL
        for (int x = 0; x < columns; x += 4) {
            Four<float> top{
                {minus_infinity(), minus_infinity(), minus_infinity(), minus_infinity()}};
            CF_UNROLL
            for (int k = 0; k < offsets; k++) {
                if (x == 0)
                    extend(sums[k], left_[k]);
                Four<float> scores;
                CF_UNROLL
                for (int i = 0; i < 4; i++) {
                    extend(sums[k], change_[x + i][k]);
                    scores.value[i] = score(sums[k], x + i, k);
                    raise_if(candidates & 1U << k, top.value[i], scores.value[i]);
                }
                stored().set(k, x, scores);
            }
            if constexpr (offsets > 1)
                stored().set(offsets, x, top);
        }
    }

    // Returns a factor that all the scores in this thread's column of PeakFinder still lack.
    CF_DEVICE float score_row(int y, int step) const {
        if constexpr (Sums::coverage == Coverage::whole) {
            const Spread* first = stage_.first_spreads(step);
            if (own_.y < rows())
                score_whole_blocks(first);
            return first[PeakFinder<Sums>::column()].scale;
        } else {
            if (own_.y < rows())
                score_partial_blocks(y);
            return 1;
        }
    }

    CF_DEVICE void score_whole_blocks(const Spread* first_spreads) const {
        const uint32_t n = search_.block * search_.block;
        const Spread* second_spreads = stage_.second_spreads(slot_) + own_.x;
        // Read as they are needed, since the compiler moves no load past a store.
        Vector<Spread, columns + offsets> second;
        Vector<Spread, 4 + 1> first;
        const auto score = [&](Sum sum, int x, int k) {
            if (x % 4 == 0 && k == 0) {
                first = read<Spread, 4>(first_spreads + x);
                const auto more = read<Spread, 4 + offsets - 1>(second_spreads + x);
                CF_UNROLL
                for (int i = 0; i < 4 + offsets - offsets % 2; i++)
                    if (x == 0 || i >= offsets - offsets % 2)
                        second[x + i] = more[i];
            }
            if constexpr (Sums::is_narrow)
                return narrow_score_of(sum, 1, {first[x % 4].sum, 1}, second[x + k]);
            else
                return score_of(sum, n, {first[x % 4].sum, 1}, second[x + k]);
        };
        store_row(score, Sums::is_narrow ? n : 1);
    }

    CF_DEVICE void score_partial_blocks(int y) const {
        if constexpr (Sums::coverage == Coverage::nodata) {
            store_row(
                [&](const Sum& sum, int /*x*/, int /*k*/) { return sum.score(search_.block); });
        } else {
            const Strips<Sums> staged = strips();
            const int left = first_column();
            const ClippedRow rows[] = {clipped_row(y, 0), clipped_row(y, offsets - 1)};
            const Shift shift = offset(0);
            static_assert(offsets <= (has_strips ? 2 : 1));
            // Tables end with the frame. A strip also holds the parts that are empty.
            if (has_strips ? rows[0].shared.height() <= 0 : rows[0].shared.is_empty())
                store_row([](Sum /*sum*/, int /*x*/, int /*k*/) { return not_a_number(); });
            else
                store_row([&](Sum sum, int x, int k) {
                    const Rect part = rows[k].part(left + x);
                    return has_strips ? rows[k].score(left + x, sum, staged.first(part),
                                                      staged.second(part, k))
                                      : rows[k].score(left + x, sum, args_.integrals, shift);
                });
        }
    }

    CF_DEVICE Shift offset(int k) const {
        return {tile_.corner.x + own_.x + k, tile_.corner.y + own_.y};
    }
    // The tile's, as its ClippedRows count them.
    CF_DEVICE int first_column() const {
        return has_strips ? search_.block / 2 : tile_.pixels.left;
    }
    CF_DEVICE ClippedRow clipped_row(int y, int k) const {
        const int left = first_column();
        return {search_.first.frame().moved({left - tile_.pixels.left, 0}),
                {left, y, left + columns, y + 1},
                offset(k),
                search_.block};
    }
    CF_DEVICE Strips<Sums> strips() const { return {args_, tile_, own_}; }

    const TileArgs& args_;
    const Search& search_;
    const Tile& tile_;
    const Stage<Sums> stage_;
    const Shift own_; // the thread's first offset, within the window
    Slot slot_;       // of its row
    Vector<Sum, offsets> left_ = {};
    Sum change_[columns][offsets] = {};
};

} // namespace cf::blockmatch
