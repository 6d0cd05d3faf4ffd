// SPDX-License-Identifier: LGPL-2.1-or-later
// The search of small blocks of bytes on tensor cores. A warp walks down eight columns by itself.
//
// Moving down a row changes each Σpq by a dot product over the rows that enter and leave. For eight
// blocks of the first image, and eight of the second in each of two rows of the window, those are
// one matrix product, which adds them to the running sums.
#pragma once

#include "cuda/blockmatch/matrix_clipped.h"
#include "cuda/blockmatch/matrix_peaks.h"
#include "cuda/blockmatch/matrix_stage.h"
#include "cuda/blockmatch/tiles.h"

namespace cf::blockmatch {

template <int Radius>
struct MatrixMemory {
    MatrixRows<Radius + 1> rows;
    MatrixKeys<Radius> keys;
    ParkedPeak parked[warp_size];
    uint32_t wanted[max_strip_rows / sizeof(uint32_t)]; // a byte for each row, a bit for each pixel
};

template <int Radius>
class MatrixSearch {
public:
    CF_DEVICE MatrixSearch(const TileArgs& args, MatrixMemory<Radius>& memory, const Rect& pixels,
                           Shift centre)
        : args_(args), search_(args.search), memory_(memory), pixels_(pixels), centre_(centre),
          own_(pinned(thread_x()) % unsigned{warp_size}) {}

    // `wanted` starts at the first row of the pixels.
    CF_DEVICE void walk(const uint8_t* wanted) {
        const Stage stage(args_, static_cast<int>(own_), pixels_.left, corner());
        MatrixPeaks<Radius> peaks(search_, centre_, {own_}, memory_.keys, memory_.parked);
        start_sums(stage.above(pixels_.top));
        const bool is_whole = search_.whole_blocks(centre_).holds(pixels_);
        const int first_move = pixels_.top - search_.block + 1;
        int y = first_move - 2 * pairs;
        auto loaded = stage.load(y);
        const auto put_row = [&](const auto& row) {
            sync_warp();
            const FirstRow kept = stage.put(row, memory_.rows, place_);
            place_ = Rows::after(place_);
            return kept;
        };
        FirstRow first{};
        CF_NO_UNROLL
        for (; y < first_move; y += 2) {
            const auto next = stage.load(y + 1);
            put_row(loaded);
            first = put_row(next);
            loaded = stage.load(y + 2);
        }

        uint32_t scored = 0; // the columns of the last row that have a peak to find
        float factor = 1;
        CF_NO_UNROLL
        for (;; y++) {
            sync_warp();
            const bool is_within = y >= pixels_.top && y < pixels_.bottom;
            const uint32_t columns = is_within ? wanted[y - pixels_.top] : 0;
            // With no branch between them, each of these fills the others' waits.
            const auto best = peaks.find(scored, factor);
            move_down(first.word, y > pixels_.top);
            first = put_row(loaded);
            loaded = stage.load(y + 1);

            if (scored != 0)
                peaks.park(best, y - 1, factor);
            sync_warp();
            if (peaks.is_full() || y == pixels_.bottom)
                peaks.fit_parked(pixels_.left);
            if (y == pixels_.bottom)
                return;
            scored = columns;
            if (scored != 0)
                factor = is_whole ? score_whole_blocks(first) : score_clipped_blocks(first, y);
        }
    }

private:
    static constexpr int side = 2 * Radius + 1;
    static constexpr int pairs = Radius + 1;
    using Keys = MatrixKeys<Radius>;
    using Rows = MatrixRows<pairs>;
    using Stage = MatrixStage<pairs>;

    // The lane's row of the matrices, and its first column of the sums.
    CF_DEVICE int own_row() const { return static_cast<int>(own_ / 4); }
    CF_DEVICE int own_column() const { return static_cast<int>(own_ % 4 * 2); }
    // What the lane that sums the first image's block has, for this one's left or right column.
    template <class T>
    CF_DEVICE T of_own_column(T value, int x) const {
        return shuffle(value, matrix_centres + own_column() + x);
    }
    CF_DEVICE Shift corner() const { return {centre_.x - Radius, centre_.y - Radius}; }

    // Each p that leaves takes itself out of the sums too. FirstRow::above makes up for that.
    CF_DEVICE void start_sums(uint32_t above) {
        const uint32_t left = -of_own_column(above, 0);
        const uint32_t right = -of_own_column(above, 1);
        CF_UNROLL
        for (int i = 0; i < pairs * matrix_parts; i++)
            sums_[i / matrix_parts][i % matrix_parts] = {{{left, right}, {left, right}}};
    }

    // While the block is still filling, nothing leaves it.
    CF_DEVICE void move_down(uint32_t first_word, bool leaves) {
        const int word = own_row() + own_column();
        uint32_t first[2];
        CF_UNROLL
        for (int i = 0; i < 2; i++) {
            const int reader = second_readers + (word + matrix_columns * i) / 2;
            const uint32_t both =
                permute_bytes(shuffle(first_word, reader), shuffle(first_word, reader + 1),
                              0x3210 + own_row() % 2 * 0x2222);
            // The side is odd, so the block ends in the middle of a word.
            const int within_block = search_.block - matrix_columns * i - own_column();
            const uint32_t kept = within_block == 1 ? 0xFFFF : ~0U;
            first[i] = both & (within_block > 0 ? kept : 0) & (leaves ? ~0U : 0x00FF00FF);
        }
        uint32_t place = Rows::after(place_) + word * sizeof(RowPair<uint32_t>);
        CF_UNROLL
        for (int pair = 0; pair < pairs; pair++, place = Rows::after(place)) {
            RowPair<uint32_t> second[matrix_parts + 1];
            CF_UNROLL
            for (int i = 0; i <= matrix_parts; i++)
                second[i] = read_whole(memory_.rows.words_at(place) + matrix_columns * i);
            add_sliding_products(sums_[pair], second, first);
        }
    }

    // Whether the lane's sums of a part lie within the window, and where they go if they do.
    CF_DEVICE int distance_of(int part) const {
        return own_row() - own_column() + matrix_columns * part;
    }
    CF_DEVICE bool is_in_window(int part) const {
        return (part > 0 || distance_of(part) >= 0) &&
               (matrix_columns * (part + 1) <= side + 1 || distance_of(part) <= side);
    }
    CF_DEVICE Quad* keys_of(int pair, int part) const {
        return &memory_.keys.template at<Quad>(pair * Keys::down +
                                               distance_of(part) * Keys::across +
                                               Keys::bytes_to_pixel(own_column()));
    }
    CF_DEVICE void write_keys(int pair, int part, const Quad& keys) const {
        write_if(is_in_window(part), keys_of(pair, part), keys);
    }

    // Stores the lane's keys(pair, part), and the least of each of its columns of the window.
    template <class KeysOf>
    CF_DEVICE void store_keys(const KeysOf& keys) const {
        uint32_t least[matrix_parts][2];
        CF_UNROLL
        for (int pair = 0; pair < pairs; pair++) {
            Quad quads[matrix_parts];
            CF_UNROLL
            for (int part = 0; part < matrix_parts; part++)
                quads[part] = keys(pair, part);
            CF_UNROLL
            for (int part = 0; part < matrix_parts; part++) {
                auto& [upper, lower] = quads[part].at;
                CF_UNROLL
                for (int x = 0; x < 2; x++) {
                    uint32_t& so_far = least[part][x];
                    so_far = pair == 0 ? upper[x] : min(so_far, upper[x]);
                    if (pair + 1 < pairs)
                        so_far = min(so_far, lower[x]);
                    else
                        lower[x] = so_far;
                }
                write_keys(pair, part, quads[part]);
            }
        }
    }

    // Both of these return the factor that the scores of the KeySharer's column still lack.
    CF_DEVICE float score_whole_blocks(const FirstRow& first) const {
        const uint32_t minus_n = -search_.block * search_.block;
        uint32_t first_sums[2], starts[2];
        float ceilings[2];
        CF_UNROLL
        for (int x = 0; x < 2; x++) {
            first_sums[x] = of_own_column(first.spread.sum, x);
            starts[x] = of_own_column(minus_n * first.above, x);
            ceilings[x] = of_own_column(ceiling_for(first.spread.scale), x);
        }
        const float factor = shuffle(first.spread.scale, matrix_centres + KeySharer{own_}.column());
        // A pair ahead, since the assembler moves no load past a store.
        uint32_t place = place_ + own_row() * sizeof(RowPair<Spread>);
        RowPair<Spread> seconds[pairs][matrix_parts];
        const auto read = [&](int pair, int part) {
            seconds[pair][part] =
                read_whole(memory_.rows.spreads_at(place) + matrix_columns * part);
            if (part + 1 == matrix_parts)
                place = Rows::after(place);
        };
        CF_UNROLL
        for (int part = 0; part < matrix_parts; part++)
            read(0, part);
        store_keys([&](int pair, int part) {
            if (pair + 1 < pairs)
                read(pair + 1, part);
            const RowPair<Spread> spreads = seconds[pair][part];
            Quad keys;
            CF_UNROLL
            for (int i = 0; i < 4; i++) {
                const Spread second = i / 2 == 0 ? spreads.upper : spreads.lower;
                const int x = i % 2;
                const auto minus_covariance =
                    static_cast<int32_t>(minus_n * sums_[pair][part].at[i / 2][x] + starts[x] +
                                         first_sums[x] * second.sum);
                keys.at[i / 2][x] = bit_cast<uint32_t>(
                    ceilings[x] + static_cast<float>(minus_covariance) * second.scale);
            }
            return keys;
        });
        return factor;
    }

    CF_DEVICE float score_clipped_blocks(const FirstRow& first, int y) const {
        const uint32_t left = of_own_column(first.above, 0);
        const uint32_t right = of_own_column(first.above, 1);
        CF_UNROLL
        for (int i = 0; i < pairs * matrix_parts; i++) {
            const auto& [upper, lower] = sums_[i / matrix_parts][i % matrix_parts].at;
            write_keys(
                i / matrix_parts, i % matrix_parts,
                {{{upper[0] + left, upper[1] + right}, {lower[0] + left, lower[1] + right}}});
        }
        const ClippedKeys<Radius> clipped(args_, {thread_index()}, {pixels_.left, y}, corner());
        const Rect whole = search_.whole_blocks(centre_);
        if (whole.left <= pixels_.left && pixels_.right <= whole.right)
            clipped.template score<false>(memory_.keys, memory_.rows);
        else
            clipped.template score<true>(memory_.keys, memory_.rows);
        sync_warp();
        store_keys([&](int pair, int part) {
            return is_in_window(part) ? read_whole(keys_of(pair, part)) : Quad{};
        });
        return 1;
    }

    const TileArgs& args_;
    const Search& search_;
    MatrixMemory<Radius>& memory_;
    const Rect pixels_;
    const Shift centre_;
    const unsigned own_; // lane
    uint32_t place_ = 0; // of the first pair of the window's rows, in the ring
    Quad sums_[pairs][matrix_parts];
};

// Notes which of a tile's pixels need a vector, and returns it without the rows at either end that
// need none.
CF_DEVICE Rect note_wanted(const Field& field, const Rect& tile, uint32_t* wanted) {
    constexpr int rows = warp_size / matrix_columns;
    constexpr int batch = 8; // loads in flight
    const auto entry = [&](int pixel, int length) {
        const int index = quotient(pixel, field.step);
        return index * field.step == pixel && index < length ? index : -1;
    };
    const int x = entry(tile.left + lane() % matrix_columns, field.width);
    Rect pixels{tile.left, tile.bottom, tile.right, tile.top};
    CF_NO_UNROLL
    for (int top = tile.top; top < tile.bottom; top += batch * rows) {
        uint32_t is_wanted[batch];
        CF_UNROLL
        for (int i = 0; i < batch; i++) {
            const int row = top + i * rows + lane() / matrix_columns;
            const int y = entry(row, field.height);
            const bool is_entry = (x >= 0) & (y >= 0) & (row < tile.bottom);
            const Tag tag = entry_of(field.tag, max(x, 0), max(y, 0));
            is_wanted[i] = tag.is_wanted & uint32_t{is_entry};
        }
        CF_UNROLL
        for (int i = 0; i < batch; i++) {
            const uint32_t bits = lanes_with(is_wanted[i] != 0);
            const int row = top + i * rows;
            if (lane() == 0)
                wanted[(row - tile.top) / rows] = bits;
            if (bits != 0) {
                pixels.top = min(pixels.top, row + highest_bit(bits & -bits) / matrix_columns);
                pixels.bottom = row + highest_bit(bits) / matrix_columns + 1;
            }
        }
    }
    return pixels;
}

template <int Radius>
CF_DEVICE void search_strip(const TileArgs& args, const Rect& tile) {
    CF_SHARED MatrixMemory<Radius> memory;
    const Rect pixels = note_wanted(args.search.field, tile, memory.wanted);
    if (!pixels.is_empty())
        MatrixSearch<Radius>(args, memory, pixels, args.search.centre_at(tile.left, tile.top))
            .walk(reinterpret_cast<const uint8_t*>(memory.wanted) + (pixels.top - tile.top));
}

// A thread block is one warp. A tile that passes the bottom of its part of the frame goes on at the
// top of the next columns.
template <int Radius>
CF_DEVICE void search_by_matrices(const TileArgs& args) {
    const Tiling tiling = tiling_of(args, block_x());
    const Rect& part = tiling.pixels;
    const int end = ceil_div(part.width(), matrix_columns) * part.height();
    int row = (block_x() - tiling.first) * tiling.rows;
    CF_NO_UNROLL
    for (const int last = min(row + tiling.rows, end); row < last;) {
        const int left = part.left + row / part.height() * matrix_columns;
        const int top = part.top + row % part.height();
        const int bottom = min(top + last - row, part.bottom);
        search_strip<Radius>(args, {left, top, left + matrix_columns, bottom});
        row += bottom - top;
    }
}

} // namespace cf::blockmatch
