// SPDX-License-Identifier: LGPL-2.1-or-later
// Where blocks pass the frame's edge, every score has moments of its own. The threads leave their
// sums in the places of the scores, and then share the row out anew, so that neighbouring lanes
// read neighbouring entries of the tables.
#pragma once

#include "cuda/blockmatch/score_row.h"

namespace cf::blockmatch {

template <class Sums>
class ClippedScores {
public:
    using Sum = typename Sums::Sum;
    // A sum of two words has its upper one among the thread's tops, so half a row fits at a time.
    static constexpr int columns_at_once = tile_columns / words_in<Sum>;
    static_assert(words_in<Sum> == 1 || Sums::shape.offsets == 2);

    CF_DEVICE ClippedScores(const TileArgs& args, const Tile& tile)
        : args_(args), search_(args.search), tile_(tile) {}

    // Of four columns from x on, at the thread's offset k.
    static CF_DEVICE void leave(int x, int k, const Run<Sum, 4>& sums) {
        Scores& own = Scores::own();
        if constexpr (words_in<Sum> == 1) {
            Scores::write(&own.row[k][x], bit_cast<Run<float, 4>>(sums));
        } else {
            // One by one: a wide store would draw the two words of each sum apart in the registers.
            volatile float* const lower = &own.row[k][x];
            volatile float* const upper = &own.top[k * columns_at_once + x % columns_at_once];
            CF_UNROLL
            for (int i = 0; i < 4; i++) {
                lower[i] = bit_cast<float>(static_cast<uint32_t>(sums.value[i]));
                upper[i] = bit_cast<float>(static_cast<uint32_t>(sums.value[i] >> 32));
            }
        }
    }

    // Turns the sums of the columns from `left` on into scores.
    CF_DEVICE void score(int left, int y) const {
        const int step = search_.field.step;
        const int begin = align_up(tile_.left + left, step);
        const int end = min(tile_.left + left + columns_at_once, search_.first.width);
        if (begin >= end)
            return;
        const int columns = ceil_div(end - begin, step);
        const Rect whole = search_.whole_blocks(tile_.centre);
        const Shift size{search_.window.width(), search_.window.height()};
        // Along an axis that clips nothing, the first image's part stays the same.
        const bool along_x = whole.left <= begin && end <= whole.right;
        const bool along_y = whole.top <= y && y < whole.bottom;
        const int runs = along_x ? size.y : size.x;
        CF_NO_UNROLL
        for (int i = static_cast<int>(thread_index()); i < columns * runs; i += block_width()) {
            const int run = quotient(i, columns);
            const Shift pixel{begin + (i - run * columns) * step, y};
            if (along_x || along_y) {
                score_run<batch>(pixel, {along_x ? 0 : run, along_x ? run : 0}, {along_x, !along_x},
                                 along_x ? size.x : size.y);
            } else {
                CF_NO_UNROLL
                for (int j = 0; j < size.y; j++)
                    score_run<1>(pixel, {run, j}, {}, 1);
            }
        }
    }

private:
    using Scores = ThreadScores<Sums>;
    using Entry = typename Sums::Entry;
    static constexpr int offsets = Sums::shape.offsets;
    // The scores whose loads are under way at once, as registers allow.
    static constexpr int batch = sizeof(Entry) == sizeof(LowMoments) ? 6 : 2;
    static_assert(batch % offsets == 0 || offsets % batch == 0);

    // `count` offsets of the window from `start` on, in a direction along which nothing is clipped.
    template <int Batch>
    CF_DEVICE void score_run(Shift pixel, Shift start, Shift direction, int count) const {
        const Shift offset{tile_.order.corner.x + start.x, tile_.order.corner.y + start.y};
        const Rect frame = search_.first.frame();
        const Rect shared =
            block_at(pixel.x, pixel.y, search_.block).within(frame).moved(offset).within(frame);
        const bool is_empty = shared.is_empty();
        const Rect part = is_empty ? Rect{} : shared.moved({-offset.x, -offset.y});
        const Rect second_part = is_empty ? Rect{} : shared;
        const int n = part.width() * part.height();
        const Weights& weights = args_.weights;
        const Entry first = args_.tables.of<Entry>(false).over(part);
        const auto first_sum =
            static_cast<int>(static_cast<uint32_t>(n) * weights.first_zero - first.sum);
        // A flat block has no covariance either, and 0 times infinity is NaN.
        const float first_scale =
            is_enough(n, search_.block) ? fast_reciprocal_sqrt(first.variance(n)) : not_a_number();
        const int onward = is_empty ? 0 : direction.x + direction.y * args_.tables.stride;
        const auto second = args_.tables.of<Entry>(true).corners(second_part);
        const int x = pixel.x - tile_.left;
        const int down = Scores::bytes_down(args_.layout, 1);
        int byte =
            Scores::bytes_across(start.x) + start.y * down + x * static_cast<int>(sizeof(float));
        CF_NO_UNROLL
        for (int done = 0; done < count; done += Batch) {
            Entry seconds[Batch];
            CF_UNROLL
            for (int i = 0; i < Batch; i++)
                seconds[i] = second.sum(min(done + i, count - 1) * onward);
            CF_UNROLL
            for (int i = 0; i < Batch; i++) {
                const bool is_real = i == 0 || done + i < count;
                const int place =
                    !is_real ? byte : byte + (direction.x ? Scores::bytes_across(i) : i * down);
                const auto second_sum = static_cast<int>(seconds[i].sum - static_cast<uint32_t>(n) *
                                                                              weights.second_zero);
                const Sum sum = sum_at(place, x, start.x + i * direction.x);
                float score = Sums::of_part(sum, n, first_sum, second_sum, weights.inverse) *
                              fast_reciprocal_sqrt(seconds[i].variance(n)) * first_scale;
                finish_here(score);
                if (is_real)
                    Scores::score_at(place) = score;
            }
            const unsigned from = Batch % offsets == 0 ? 0 : done;
            byte += direction.x ? Scores::bytes_across(from + Batch) - Scores::bytes_across(from)
                                : Batch * down;
        }
    }

    // What `leave` has put at a score's place, for the tile's column x and the window's column i.
    static CF_DEVICE Sum sum_at(int place, unsigned x, unsigned i) {
        Sum sum = bit_cast<uint32_t>(Scores::score_at(place));
        if constexpr (words_in<Sum> == 2) {
            const unsigned k = i % offsets;
            const unsigned words =
                (offsets - k) * tile_columns + k * columns_at_once - (x & columns_at_once);
            const float upper = Scores::score_at(place + static_cast<int>(words * sizeof(float)));
            sum |= Sum{bit_cast<uint32_t>(upper)} << 32;
        }
        return sum;
    }

    const TileArgs& args_;
    const Search& search_;
    const Tile& tile_;
};

} // namespace cf::blockmatch
