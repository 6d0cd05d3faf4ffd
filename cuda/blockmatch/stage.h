// SPDX-License-Identifier: LGPL-2.1-or-later
// Brings what a tile's next few steps need of both images into shared memory. Step s is the one
// that moves the block's middle to row Tile::start + s.
#pragma once

#include "cuda/blockmatch/plan.h"
#include "cuda/blockmatch/sums.h"

namespace cf::blockmatch {

// Where a row of the second image starts in each ring.
struct Slot {
    int pairs;
    int spreads;
};

template <class Sums>
class Stage {
public:
    using First = typename Sums::First;
    using Second = typename Sums::Second;

    CF_DEVICE Stage(const TileArgs& args, const Tile& tile)
        : args_(args), search_(args.search), tile_(tile) {}

    // The columns that leave the block on the left as it crosses the tile, those that enter it on
    // the right, and the middle ones, padded with pairs that add nothing.
    CF_DEVICE First* first_pairs(int step) const {
        return shared_at<First>(args_.layout.first_pairs) +
               (step & (args_.layout.first_rows - 1)) * args_.layout.first_pitch;
    }
    CF_DEVICE int first_middle_column() const { return min(search_.block, columns - 1); }
    // The second image's rows are in rings, since each serves a step for each row of the window.
    CF_DEVICE Second* second_pairs(Slot slot) const {
        return shared_at<Second>(args_.layout.second_pairs) + slot.pairs;
    }
    // Their sums are from Weights::second_zero.
    CF_DEVICE Spread* second_spreads(Slot slot) const {
        return shared_at<Spread>(args_.layout.second_spreads) + slot.spreads;
    }
    CF_DEVICE Slot after(Slot slot, int rows) const {
        return {args_.layout.pairs.after(slot.pairs, rows),
                args_.layout.spreads.after(slot.spreads, rows)};
    }

    // Each of these reads for stage_rows steps, of which the first is even. Of the second image
    // that is the window's last row, which goes into slot(). The threads from `first_thread` on
    // share the work.
    template <class SlotOf>
    CF_DEVICE void put_pairs(Step now, int first_thread, const SlotOf& slot) const {
        const int firsts = args_.layout.first_pitch / first_run;
        const int seconds = (centres() + search_.block + neighbours - 2) / neighbours;
        share(max(max(firsts, seconds), warp_size), first_thread, [&](int i) {
            const int step = static_cast<int>(now.index) + 1 + args_.layout.slack;
            const Shift first_at = first_corner(step);
            const Shift second_at = second_corner(step);
            const auto first = read<first_run>(search_.first, args_.weights.first_zero,
                                               first_at.x + first_column(first_run * i), first_at.y,
                                               first_run * i < 2 * columns + args_.layout.middle);
            const auto second =
                read<neighbours>(search_.second, args_.weights.second_zero,
                                 second_at.x + neighbours * i, second_at.y, i < seconds);
            if constexpr (!Sums::has_gaps)
                if (now.reads_first_spreads && i < stage_rows * columns)
                    put_first_spread(i, first_at);
            if (i < firsts)
                put_first(first, first_pairs(step) + first_run * i, tile_.start + step - tile_.top);
            if (i < seconds)
                put_second(second, i, slot());
        });
    }

    template <class SlotOf>
    CF_DEVICE void put_second_spreads(Step now, int first_thread, const SlotOf& slot) const {
        share(centres(), first_thread, [&](int i) {
            const Shift at = second_corner(static_cast<int>(now.index) + 1);
            Spread spreads[stage_rows];
            CF_UNROLL
            for (int row = 0; row < stage_rows; row++)
                spreads[row] = spread_at(true, at.x + i, at.y + row);
            const Slot first_slot = slot();
            CF_UNROLL
            for (int row = 0; row < stage_rows; row++) {
                spreads[row].sum -= block_pixels() * args_.weights.second_zero;
                write_whole(second_spreads(row == 0 ? first_slot : after(first_slot, row)) + i,
                            spreads[row]);
            }
        });
    }

private:
    static constexpr int columns = Sums::shape.columns;
    static constexpr int neighbours = Sums::neighbours;
    static constexpr int first_run = Sums::first_run;

    template <int N>
    struct Columns {
        uint32_t entering[stage_rows][N], leaving[stage_rows][N];
    };

    CF_DEVICE int half() const { return search_.block >> 1; }
    CF_DEVICE uint32_t block_pixels() const { return search_.block * search_.block; }
    // Of the second image's blocks in a row.
    CF_DEVICE int centres() const { return columns + search_.window.width() - 1; }
    // The corners of the tile's first block, and of the one that it meets in the window's last row.
    CF_DEVICE Shift first_corner(int step) const {
        return {tile_.left - half(), tile_.start + step - half()};
    }
    CF_DEVICE Shift second_corner(int step) const {
        const Shift first = first_corner(step);
        return {first.x + tile_.order.corner.x,
                first.y + tile_.order.corner.y + search_.window.height() - 1};
    }

    template <class Work>
    static CF_DEVICE void share(unsigned count, int first_thread, const Work& work) {
        CF_NO_UNROLL
        for (unsigned i = thread_index() - first_thread; i < count;
             i += block_width() - first_thread)
            work(i);
    }
    // A sample that adds nothing.
    static CF_DEVICE uint32_t absent(int zero) { return Sums::has_gaps ? no_data : zero; }

    // Of the blocks from row `top` on.
    template <int N>
    CF_DEVICE Columns<N> read(const LumaPlane& image, int zero, int x, int top,
                              bool is_needed) const {
        Columns<N> samples;
        CF_UNROLL
        for (int i = 0; i < N; i++) {
            // No row is within the frame, for a column that is not.
            const bool is_within =
                static_cast<uint32_t>(x + i) < static_cast<uint32_t>(image.width);
            const uint32_t height = is_needed && is_within ? image.height : 0;
            const auto at = [&](uint32_t row) {
                return load_if(row < height, image.data, static_cast<int>(row * image.width + x), i,
                               absent(zero));
            };
            CF_UNROLL
            for (int row = 0; row < stage_rows; row++) {
                samples.entering[row][i] = at(top + row + search_.block - 1);
                samples.leaving[row][i] = at(top + row - 1);
            }
        }
        return samples;
    }

    CF_DEVICE int first_column(int i) const {
        const int right =
            i < 2 * columns ? search_.block - columns : first_middle_column() - 2 * columns;
        return i + (i < columns ? 0 : right);
    }

    // While the block is still filling, up to the tile's row 0, nothing leaves it.
    CF_DEVICE void put_first(const Columns<first_run>& samples, First* pairs, int tile_row) const {
        CF_UNROLL
        for (int i = 0; i < stage_rows * first_run; i++) {
            const int row = i / first_run;
            const int x = i % first_run;
            pairs[row * args_.layout.first_pitch + x] = Sums::first(
                samples.entering[row][x],
                tile_row + row > 0 ? samples.leaving[row][x] : absent(args_.weights.first_zero),
                args_.weights);
        }
    }

    // These have no slack, so that they replace only those that have been used. `corner` is that of
    // the even one of the next two steps.
    CF_DEVICE void put_first_spread(unsigned i, Shift corner) const {
        const auto x = static_cast<int>(i % columns);
        const auto parity = static_cast<int>(i / columns);
        const Spread spread =
            spread_at(false, corner.x + x, corner.y + (args_.layout.slack ? -parity : parity));
        FirstSpreads& spreads = head().first_spreads[parity];
        spreads.sums[x] = static_cast<int>(block_pixels() * args_.weights.first_zero - spread.sum);
        spreads.scales[x] = spread.scale;
    }

    CF_DEVICE void put_second(const Columns<neighbours>& samples, int i, Slot slot) const {
        CF_UNROLL
        for (int row = 0; row < stage_rows; row++) {
            Second* const pairs = second_pairs(row == 0 ? slot : after(slot, row));
            write_whole(reinterpret_cast<typename Sums::Neighbours*>(pairs) + i,
                        Sums::second(samples.entering[row], samples.leaving[row], args_.weights));
        }
    }

    // Rows that are not whole take no spreads, so any other stands in for them.
    CF_DEVICE Spread spread_at(bool is_second, int left, int top) const {
        const int side = search_.block;
        top = clamp(top, 0, search_.first.height - side);
        const auto table = args_.tables.of<typename Sums::Entry>(is_second);
        return spread_of(table.over({left, top, left + side, top + side}), block_pixels());
    }

    const TileArgs& args_;
    const Search& search_;
    const Tile& tile_;
};

} // namespace cf::blockmatch
