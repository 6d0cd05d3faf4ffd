// SPDX-License-Identifier: LGPL-2.1-or-later
// The search of small blocks of bytes on tensor cores. A warp walks down eight columns by itself.
#pragma once

#include "cuda/blockmatch/matrix_clipped.h"
#include "cuda/blockmatch/matrix_peaks.h"
#include "cuda/blockmatch/matrix_sums.h"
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
    // `wanted` starts at the first row of the pixels. Their last row has some.
    CF_DEVICE MatrixSearch(const TileArgs& args, MatrixMemory<Radius>& memory, const Rect& pixels,
                           const uint8_t* wanted, Shift centre)
        : args_(args), search_(args.search), memory_(memory), pixels_(pixels), wanted_(wanted),
          centre_(centre),
          whole_columns_(shuffle(search_.whole_blocks(centre).holds(pixels) ? ~0U : 0, 0)),
          next_y_(pixels.top - search_.block + 1) {}

    CF_DEVICE void walk() {
        start(own_lane());
        CF_NO_UNROLL
        for (;;) {
            // Worked out anew each time, it takes no registers while a clipped row is scored.
            const Lane lane = own_lane();
            do {
                take_whole_rows(lane);
                if (next_y_ > pixels_.bottom)
                    return;
                pass_rows_by(lane);
            } while (columns_ == 0);
            sums_.leave(lane.matrices, memory_.keys);
            score_clipped_row();
        }
    }

private:
    static constexpr int pairs = Radius + 1;
    using Stage = MatrixStage<pairs>;

    // All that follows from a lane's index.
    struct Lane {
        MatrixLane matrices;
        Stage stage;
        MatrixPeaks<Radius> peaks;
    };
    CF_DEVICE Lane own_lane() const {
        const unsigned own = pinned(thread_index()) % unsigned{warp_size};
        return {{own, search_.block},
                {args_, static_cast<int>(own), pixels_.left, corner()},
                {search_, centre_, {own}, memory_.keys, memory_.parked}};
    }
    CF_DEVICE Shift corner() const { return {centre_.x - Radius, centre_.y - Radius}; }

    // Fills the ring with the rows before the first step's.
    CF_DEVICE void start(const Lane& lane) {
        sums_.start(lane.matrices, lane.stage.above(pixels_.top));
        constexpr int batch = 3; // rows whose loads are under way at once
        CF_NO_UNROLL
        for (int y = next_y_ - align_up(2 * Radius + 1, batch); y < next_y_; y += batch) {
            typename Stage::Loaded rows[batch];
            CF_UNROLL
            for (int i = 0; i < batch; i++)
                rows[i] = lane.stage.load(y + i);
            CF_UNROLL
            for (const auto& row : rows) {
                sync_warp();
                put(lane, lane.stage.prepare(row, memory_.rows.ring[first_pair_]));
            }
        }
        loaded_ = lane.stage.load(next_y_);
    }

    CF_DEVICE uint32_t next_columns() const {
        const bool is_within = next_y_ >= pixels_.top && next_y_ < pixels_.bottom;
        return is_within ? wanted_[next_y_ - pixels_.top] : 0;
    }
    // Makes the next row the present one, once `put` has taken the result.
    CF_DEVICE typename Stage::Update advance(const Lane& lane) {
        sync_warp();
        columns_ = next_columns();
        const auto update = lane.stage.prepare(loaded_, memory_.rows.ring[first_pair_]);
        first_ = update.first;
        loaded_ = lane.stage.load(++next_y_);
        return update;
    }
    CF_DEVICE void put(const Lane& lane, const typename Stage::Update& update) {
        sync_warp(); // idle lanes have read words that others replace
        lane.stage.put(update, memory_.rows.ring[first_pair_]);
        first_pair_ = first_pair_ + 1 < pairs ? first_pair_ + 1 : 0;
    }
    CF_DEVICE typename MatrixSums<Radius>::Move move(const Lane& lane) const {
        return {lane.matrices, first_, next_y_ - 1 > pixels_.top, memory_.rows, first_pair_};
    }

    // Finds the present row's peaks, if it has keys. Goes on to the first row that needs no vector
    // or is clipped, and leaves the sums a step short of it.
    CF_DEVICE void take_whole_rows(const Lane& lane) {
        CF_NO_UNROLL
        for (;;) {
            const uint32_t scored = columns_;
            const int y = next_y_ - 1;
            // With no branch between them, these fill each other's waits.
            const auto update = advance(lane);
            const auto best = lane.peaks.find(scored, factor_);
            put(lane, update);

            lane.peaks.park(best, y, factor_, rows_parked_);
            rows_parked_ += scored != 0;
            sync_warp();
            if (rows_parked_ == key_sharers || next_y_ > pixels_.bottom) {
                lane.peaks.fit_parked(pixels_.left, rows_parked_);
                rows_parked_ = 0;
                sync_warp();
            }
            if ((columns_ & whole_columns_) == 0)
                return;
            factor_ = sums_.move_and_score(move(lane), search_.block * search_.block, memory_.keys);
        }
    }

    // Moves the sums down until the present row or the next needs a vector.
    CF_DEVICE void pass_rows_by(const Lane& lane) {
        CF_NO_UNROLL
        for (;;) {
            sums_.move_down(move(lane));
            if ((columns_ | next_columns()) != 0)
                return;
            put(lane, advance(lane));
            sync_warp();
        }
    }

    CF_DEVICE void score_clipped_row() const {
        const int y = next_y_ - 1;
        const int half = search_.block >> 1;
        const ClippedShare<Radius> share{
            args_, {thread_index()}, {pixels_.left - half, y - half}, corner()};
        const uint32_t above = shuffle(first_.above, matrix_centres + share.own.column());
        const Rect whole = search_.whole_blocks(centre_);
        const bool clips_rows = y < whole.top || y >= whole.bottom;
        if (whole.left <= pixels_.left && pixels_.right <= whole.right)
            score_clipped(share, ShortBlocks(share, memory_.rows), above, memory_.keys);
        else
            score_clipped(share, NarrowBlocks(share, memory_.rows, clips_rows), above,
                          memory_.keys);
    }

    const TileArgs& args_;
    const Search& search_;
    MatrixMemory<Radius>& memory_;
    const Rect pixels_;
    const uint8_t* const wanted_;
    const Shift centre_;
    const uint32_t whole_columns_; // all bits or none

    int next_y_;
    typename Stage::Loaded loaded_{}; // for that row
    // Of the present row.
    uint32_t columns_ = 0; // a bit for each that needs a vector
    FirstRow first_{};
    float factor_ = 1;   // that its scores lack
    int first_pair_ = 0; // of its window, in the ring
    int rows_parked_ = 0;
    MatrixSums<Radius> sums_;
};

// Notes which of a tile's pixels need a vector, and returns it without the rows at either end that
// need none.
CF_DEVICE Rect note_wanted(const Search& search, const Rect& tile, uint32_t* wanted) {
    const Field& field = search.field;
    constexpr int rows = warp_size / matrix_columns;
    constexpr int batch = 4; // loads in flight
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
            is_wanted[i] = wants_vector(search, max(x, 0), max(y, 0)) & uint32_t{is_entry};
        }
        CF_UNROLL
        for (int i = 0; i < batch; i++) {
            const uint32_t bits = lanes_with(is_wanted[i] != 0);
            const int row = top + i * rows;
            if (lane() == 0)
                wanted[(row - tile.top) / rows] = bits;
            if (bits != 0) {
                pixels.top = min(pixels.top, row + lowest_bit(bits) / matrix_columns);
                pixels.bottom = row + highest_bit(bits) / matrix_columns + 1;
            }
        }
    }
    return pixels;
}

template <int Radius>
CF_DEVICE void search_strip(const TileArgs& args, const Rect& tile) {
    CF_SHARED MatrixMemory<Radius> memory;
    const Rect pixels = note_wanted(args.search, tile, memory.wanted);
    if (pixels.is_empty())
        return;
    const auto* const wanted = reinterpret_cast<const uint8_t*>(memory.wanted);
    MatrixSearch<Radius>(args, memory, pixels, wanted + (pixels.top - tile.top),
                         args.search.centre_at(tile.left, tile.top))
        .walk();
}

// A thread block is one warp. A tile that passes the bottom of its part of the frame goes on at the
// top of the next columns.
template <int Radius>
CF_DEVICE void search_by_matrices(const TileArgs& args) {
    const Tiling tiling = tiling_of<max_tilings>(args, block_x());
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
