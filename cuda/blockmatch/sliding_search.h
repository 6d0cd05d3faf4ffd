// SPDX-License-Identifier: LGPL-2.1-or-later
// A block of threads walks down a tile, and each thread takes a few offsets.
//
// A thread holds the sum over the block at each column. Moving down a row changes each by a stretch
// of the rows that enter and leave. All those stretches pass one column, so one running sum from
// there to the left and one to the right give them all, with no word from another thread. The row's
// scores meet in shared memory, where the peak and its neighbours are all at hand.
#pragma once

#include "cuda/blockmatch/clipped_row.h"

namespace cf::blockmatch {

template <class Sums>
class SlidingSearch {
public:
    CF_DEVICE SlidingSearch(const TileArgs& args, const Tile& tile)
        : args_(args), search_(args.search), tile_(tile), stage_(args, tile),
          own_x_(own_offset().x), slot_(stage_.after({}, own_row())) {}

    // `steps` is the byte of the first.
    CF_DEVICE void walk(int steps) {
        if (is_scorer())
            stored().describe(own_offset(), search_.candidates());
        CF_NO_UNROLL
        for (Step step = *shared_at<Step>(steps);; slot_ = stage_.after(slot_, 1)) {
            // With no slack, the pairs for this step have just been read.
            sync_warp();
            if (step.index >= args_.layout.lead && is_scorer()) {
                if (Sums::can_skip_leaving && !step.leaves)
                    move_down<false>(step.index);
                else
                    move_down<true>(step.index);
            }
            // After it, the last row's peaks are found, and what was read ahead is there.
            if (static_cast<int>(step.index) + 1 >= args_.layout.lead)
                sync_block();
            if (step.is_wanted)
                find_peaks(step);
            if (step.is_last)
                return;
            const Step now = step;
            steps += step_bytes;
            step = *shared_at<Step>(steps);
            read_ahead(now);
        }
    }

private:
    using Sum = typename Sums::Sum;
    using Second = typename Sums::Second;
    using Neighbours = typename Sums::Neighbours;
    static constexpr int columns = Sums::shape.columns;
    static constexpr int offsets = Sums::shape.offsets;
    static constexpr int neighbours = Sums::neighbours;
    static constexpr int odd = neighbours - 1;
    static_assert(stage_rows == 2, "every other step reads pairs or spreads");

    CF_DEVICE int rows() const { return search_.window.height(); }
    CF_DEVICE bool is_scorer() const {
        return static_cast<int>(thread_index()) < args_.layout.scorers;
    }
    // The thread's first offset, within the window. The last threads may lie below it.
    CF_DEVICE Shift own_offset() const {
        const auto thread = static_cast<int>(thread_index());
        const int row = thread * args_.layout.per_row_thread >> 16;
        return {(thread - row * args_.layout.row_threads) * offsets, row};
    }
    CF_DEVICE int own_row() const { return min(own_offset().y, rows() - 1); }
    static CF_DEVICE ThreadScores<Sums>& stored() { return ThreadScores<Sums>::own(); }

    CF_DEVICE void find_peaks(Step step) const {
        const int y = tile_.start + static_cast<int>(step.index);
        const FirstSpreads& first = head().first_spreads[step.index % stage_rows];
        if constexpr (Sums::has_gaps) {
            if (is_scorer())
                store_row(
                    [&](const Sum& sum, int /*x*/, int /*k*/) { return sum.score(search_.block); });
        } else if (!step.is_whole) {
            score_clipped_blocks(y);
        } else if (is_scorer()) {
            score_whole_blocks(first);
        }
        const PeakFinder<Sums> peaks(args_, tile_);
        const float factor = step.is_whole ? first.scales[peaks.column()] : 1;
        const float top = peaks.summarise();
        sync_block();
        if (!peaks.is_in_first_warp())
            return;
        const auto wanted = *shared_at<uint16_t>(tile_.wanted + y * args_.layout.wanted_pitch);
        peaks.find(top, y, wanted >> peaks.column() & 1, factor);
    }

    // While the first warp finds the peaks, the others do this.
    CF_DEVICE void read_ahead(Step step) const {
        const int first_thread = step.is_wanted && block_width() > warp_size ? warp_size : 0;
        const auto last_row_in = [&](int steps) {
            return stage_.after(slot_, steps + rows() - 1 - own_row());
        };
        if (step.reads_pairs)
            stage_.put_pairs(step, first_thread,
                             [&] { return last_row_in(1 + args_.layout.slack); });
        if constexpr (!Sums::has_gaps)
            if (step.reads_second_spreads)
                stage_.put_second_spreads(step, first_thread, [&] { return last_row_in(1); });
    }

    // The pairs that N columns from `column` on meet at the thread's offsets. They start with the
    // Neighbours that hold the first, which is `skip` into those.
    template <int N, int skip>
    static CF_DEVICE auto second_pairs(const Second* second, int column) {
        const auto* row = reinterpret_cast<const Neighbours*>(second + column - skip);
        return read_run<(skip + N + offsets - 2) / neighbours + 1, alignof(Neighbours)>(row);
    }

    // The block's side is odd, and so are the first columns of the middle and of the right.
    template <bool leaves>
    CF_DEVICE void move_down(int step) {
        // A column that takes both of its parts at once saves an addition, and needs registers.
        // The middle's loop keeps the assembler from joining those that must stay apart.
        constexpr int apart = Sums::columns_apart;
        const auto* first = stage_.first_pairs(step);
        const Second* second = stage_.second_pairs(slot_) + own_x_;
        Sum right[offsets] = {};
        if constexpr (apart > 0) {
            const auto p = read_run<(apart + 3) / 4 * 4>(first + columns);
            const auto q = second_pairs<apart, odd>(second, search_.block);
            CF_UNROLL
            for (int i = 0; i < apart * offsets; i++) {
                const int x = i / offsets;
                const int k = i % offsets;
                Sums::template add<leaves>(right[k], p.value[x], q.value, odd + x + k);
                sums_[x + 1][k] = sums_[x + 1][k] + right[k];
                settle(sums_[x + 1][k]);
            }
        }

        Sum left[offsets] = {};
        add_middle<leaves>(first + 2 * columns, second, left);
        const auto left_p = read_run<columns>(first);
        const auto left_q = second_pairs<columns - 1, 0>(second, 0);
        constexpr int from = apart / 4 * 4;
        const auto right_p = read_run<columns - from>(first + columns + from);
        const auto right_q = second_pairs<columns - 1 - from, odd>(second, search_.block + from);
        CF_UNROLL
        for (int k = 0; k < offsets; k++) {
            Sum rights[columns] = {};
            CF_UNROLL
            for (int x = apart; x < columns - 1; x++) {
                Sums::template add<leaves>(right[k], right_p.value[x - from], right_q.value,
                                           odd + x - from + k);
                rights[x + 1] = right[k];
            }
            CF_UNROLL
            for (int x = columns - 1; x >= 0; x--) {
                if (x < columns - 1)
                    Sums::template add<leaves>(left[k], left_p.value[x], left_q.value, x + k);
                sums_[x][k] = sums_[x][k] + (x > apart ? left[k] + rights[x] : left[k]);
            }
        }
    }

    template <bool leaves>
    CF_DEVICE void add_middle(const typename Sums::First* first, const Second* second,
                              Sum (&sums)[offsets]) const {
        constexpr int run = columns / 2;
        CF_NO_UNROLL
        for (int x = 0; x < args_.layout.middle; x += run) {
            const auto p = read_run<run>(first + x);
            const auto q = second_pairs<run, odd>(second, stage_.first_middle_column() + x);
            CF_UNROLL
            for (int i = 0; i < run * offsets; i++)
                Sums::template add<leaves>(sums[i % offsets], p.value[i / offsets], q.value,
                                           odd + i / offsets + i % offsets);
        }
        // A narrow block ends before the column that the running sums start from.
        if (search_.block < columns - 1) {
            CF_UNROLL
            for (Sum& sum : sums)
                sum = -sum;
        }
    }

    // Stores score(sum, column, offset) for all of the thread's own.
    template <class Score>
    CF_DEVICE void store_row(const Score& score) const {
        stored().template fill<true>([&](int x, int k) {
            Run<float, 4> scores;
            CF_UNROLL
            for (int i = 0; i < 4; i++)
                scores.value[i] = score(sums_[x + i][k], x + i, k);
            return scores;
        });
    }

    CF_DEVICE void score_whole_blocks(const FirstSpreads& first_spreads) const {
        const int n = search_.block * search_.block;
        const Spread* second_spreads = stage_.second_spreads(slot_) + own_x_;
        // Read as they are needed, since the compiler moves no load past a store.
        Run<Spread, 2> second[(columns + offsets) / 2];
        Run<int, 4> first;
        store_row([&](Sum sum, int x, int k) {
            if (x % 4 == 0 && k == 0) {
                first = read_run<4>(first_spreads.sums + x);
                CF_UNROLL
                for (int i = x == 0 ? 0 : x + offsets; i < x + 4 + offsets; i += 2)
                    second[i / 2] = read_run<2>(second_spreads + i);
            }
            const Spread spread = second[(x + k) / 2].value[(x + k) % 2];
            return Sums::of_whole(sum, n, first.value[x % 4], static_cast<int>(spread.sum)) *
                   spread.scale;
        });
    }

    CF_DEVICE void score_clipped_blocks(int y) const {
        using Clipped = ClippedScores<Sums>;
        CF_NO_UNROLL
        for (int left = 0; left < columns; left += Clipped::columns_at_once) {
            CF_UNROLL
            for (int x = 0; x < columns; x += 4) {
                if (!is_scorer() || x - x % Clipped::columns_at_once != left)
                    continue;
                CF_UNROLL
                for (int k = 0; k < offsets; k++)
                    Clipped::leave(
                        x, k, {{sums_[x][k], sums_[x + 1][k], sums_[x + 2][k], sums_[x + 3][k]}});
            }
            sync_block();
            Clipped(args_, tile_).score(left, y);
            sync_block();
        }
        if (is_scorer())
            stored().template fill<false>(
                [](int x, int k) { return read_run<4>(&stored().row[k][x]); });
    }

    const TileArgs& args_;
    const Search& search_;
    const Tile& tile_;
    const Stage<Sums> stage_;
    const int own_x_;
    Slot slot_; // of the thread's row of the window
    Sum sums_[columns][offsets] = {};
};

} // namespace cf::blockmatch
