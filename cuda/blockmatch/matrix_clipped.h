// SPDX-License-Identifier: LGPL-2.1-or-later
// Where blocks pass the frame's edge, a score takes only the part that both have. In one row of the
// window all parts share their top and bottom, so the warp reads the tables along that band.
#pragma once

#include "cuda/blockmatch/matrix_keys.h"
#include "cuda/blockmatch/matrix_stage.h"

namespace cf::blockmatch {

// A lane's share of a clipped row. Half of the warp takes each row of a pair, and a lane every
// other column of the window for one pixel. Its last column may be a spare one.
template <int Radius>
struct ClippedShare {
    static constexpr int count = Radius + 1;
    static constexpr int half_lanes = warp_size / 2;

    // Counted from `block`.
    struct Stretch {
        int start, length;
    };
    // The rows that two blocks share, with the entries of the tables at which they start.
    struct Band {
        uint32_t first_top, second_top, to_bottom;
        int height;
    };

    const TileArgs& args;
    KeySharer own;
    Shift block;  // the corner of the first pixel's
    Shift corner; // the window's first offset

    CF_DEVICE int half() const { return own.share() / 2; }
    CF_DEVICE int row_of(int pair) const { return pair + half() * (Radius + 1); }
    CF_DEVICE int column_of(int m) const { return 2 * m + own.share() % 2; }
    // What the lane reads of the tables in each round, among all that its half does.
    CF_DEVICE int item_of(int round) const {
        return round * half_lanes + static_cast<int>(own.lane % half_lanes);
    }
    // The warp has no use for the ring's spreads.
    template <class T>
    CF_DEVICE T* scratch(MatrixRows<Radius + 1>& rows, int index) const {
        return reinterpret_cast<T*>(rows.ring[2 * index + half()].spreads);
    }

    // The part of a block, from `start` on, that is within the frame both there and when moved.
    CF_DEVICE Stretch shared_part(int start, int origin, int offset, int frame) const {
        const int end = start + args.search.block;
        const int first = clamp(-origin - min(offset, 0), start, end);
        return {first, clamp(frame - origin - max(offset, 0), first, end) - first};
    }
    CF_DEVICE Band band_of(int pair) const {
        const int offset = corner.y + row_of(pair);
        const auto [start, height] = shared_part(0, block.y, offset, args.search.first.height);
        const uint32_t stride = height == 0 ? 0 : args.tables.stride;
        return {(block.y + start) * stride, (block.y + start + offset) * stride, height * stride,
                height};
    }
    CF_DEVICE const LowMoments* table_column(bool is_second, int column) const {
        const int x = block.x + column + (is_second ? corner.x : 0);
        return args.tables.of<LowMoments>(is_second).table.data +
               clamp(x, 0, args.search.first.width);
    }
    CF_DEVICE float scale_of(LowMoments part, uint32_t n) const {
        // A flat block has no covariance either, and 0 times infinity is NaN.
        const float scale = fast_reciprocal_sqrt(part.variance(n));
        return is_enough(static_cast<int>(n), args.search.block) ? scale : not_a_number();
    }
};

// A column of a table, at the top and the bottom of a band.
struct BandEnds {
    LowMoments top, bottom;

    template <class Band>
    static CF_DEVICE BandEnds of(const LowMoments* column, bool is_second, const Band& band) {
        const uint32_t top = is_second ? band.second_top : band.first_top;
        return {load<LowMoments>(column + top), load<LowMoments>(column + (top + band.to_bottom))};
    }
    CF_DEVICE LowMoments between() const { return bottom - top; }
};

// Blocks that keep their width. Each of the second image's has one spread for all pixels.
template <int Radius>
class ShortBlocks {
public:
    CF_DEVICE ShortBlocks(const ClippedShare<Radius>& share, MatrixRows<Radius + 1>& rows)
        : share_(share), spreads_(share.template scratch<Spread>(rows, 0)) {
        CF_UNROLL
        for (int i = 0; i < 2 * rounds; i++)
            columns_[i] = share.table_column(
                is_second(i / 2), share.item_of(i / 2) % matrix_centres + i % 2 * side());
    }

    CF_DEVICE void load(int pair) {
        const auto band = share_.band_of(pair);
        CF_UNROLL
        for (int i = 0; i < 2 * rounds; i++)
            ends_[i] = BandEnds::of(columns_[i], is_second(i / 2), band);
        next_n_ = band.height * side();
    }
    CF_DEVICE void put() {
        n_ = next_n_;
        CF_UNROLL
        for (int round = 0; round < rounds; round++) {
            const LowMoments part = ends_[2 * round + 1].between() - ends_[2 * round].between();
            write_whole(
                spreads_ + share_.item_of(round),
                {is_second(round) ? 128 * n_ - part.sum : part.sum, share_.scale_of(part, n_)});
        }
    }
    CF_DEVICE void start(int /*pair*/) {
        first_ = read_whole(spreads_ + matrix_centres + share_.own.column());
    }
    CF_DEVICE float score(int m, uint32_t products) const {
        const Spread second = read_whole(spreads_ + share_.own.column() + share_.column_of(m));
        const auto covariance = static_cast<int32_t>(n_ * products + first_.sum * second.sum);
        return static_cast<float>(covariance) * first_.scale * second.scale;
    }

private:
    static constexpr int rounds = 2;

    CF_DEVICE int side() const { return share_.args.search.block; }
    CF_DEVICE bool is_second(int round) const { return share_.item_of(round) < matrix_centres; }

    const ClippedShare<Radius>& share_;
    Spread* const spreads_; // the second image's, with sums of 128 - q, and then the first's
    const LowMoments* columns_[2 * rounds];
    BandEnds ends_[2 * rounds];
    uint32_t n_, next_n_;
    Spread first_;
};

// Blocks that lose columns too. Each score takes its moments from the band's sums up to two edges.
template <int Radius>
class NarrowBlocks {
public:
    // Unless it `clips_rows`, the first image's parts are the same in every row of the window.
    CF_DEVICE NarrowBlocks(const ClippedShare<Radius>& share, MatrixRows<Radius + 1>& rows,
                           bool clips_rows)
        : share_(share), second_(share.template scratch<LowMoments>(rows, 0)),
          first_(share.template scratch<LowMoments>(rows, 1)), clips_rows_(clips_rows) {
        static_assert(sizeof rows.ring[0].spreads >= second_edges * sizeof(LowMoments));
        CF_UNROLL
        for (int round = 0; round < rounds; round++)
            columns_[round] = share.table_column(is_second(round), edge_of(round));
        CF_UNROLL
        for (int m = 0; m < count; m++)
            shared_[m] = pinned(share.shared_part(share.own.column(), share.block.x,
                                                  share.corner.x + share.column_of(m),
                                                  share.args.search.first.width));
    }

    CF_DEVICE void load(int pair) {
        const auto band = share_.band_of(pair);
        CF_UNROLL
        for (int round = 0; round < rounds; round++)
            ends_[round] = BandEnds::of(columns_[round], is_second(round), band);
        next_height_ = band.height;
    }
    CF_DEVICE void put() {
        height_ = next_height_;
        CF_UNROLL
        for (int round = 0; round < rounds; round++)
            write_whole((is_second(round) ? second_ : first_) + edge_of(round),
                        ends_[round].between());
    }
    CF_DEVICE void start(int pair) {
        if (!clips_rows_ && pair > 0)
            return;
        CF_UNROLL
        for (int m = 0; m < count; m++) {
            const LowMoments part = over(first_, m);
            const uint32_t n = shared_[m].length * height_;
            parts_[m] = {n, {part.sum, share_.scale_of(part, n)}};
        }
    }
    CF_DEVICE float score(int m, uint32_t products) const {
        const auto [n, first] = parts_[m];
        const LowMoments second = over(second_ + share_.column_of(m), m);
        const auto covariance =
            static_cast<int32_t>(n * products + first.sum * (128 * n - second.sum));
        return static_cast<float>(covariance) * first.scale *
               fast_reciprocal_sqrt(second.variance(n));
    }

private:
    using Share = ClippedShare<Radius>;
    static constexpr int count = Share::count;
    static constexpr int second_edges = matrix_centres + max_matrix_block + 1;
    static constexpr int rounds = 4;
    static_assert(second_edges + matrix_columns + max_matrix_block <= rounds * Share::half_lanes);

    struct FirstPart {
        uint32_t n;
        Spread spread;
    };

    CF_DEVICE bool is_second(int round) const { return share_.item_of(round) < second_edges; }
    CF_DEVICE int edge_of(int round) const {
        return share_.item_of(round) - (is_second(round) ? 0 : second_edges);
    }
    CF_DEVICE LowMoments over(const LowMoments* edges, int m) const {
        const auto [start, length] = shared_[m];
        return read_whole(edges + start + length) - read_whole(edges + start);
    }

    const Share& share_;
    LowMoments *const second_, *const first_; // the band's sums up to each edge
    const bool clips_rows_;
    const LowMoments* columns_[rounds];
    typename Share::Stretch shared_[count];
    BandEnds ends_[rounds];
    int height_, next_height_;
    FirstPart parts_[count] = {};
};

// Turns each Σp(q - 128) - `above` into a key with a factor of 1, and finds the least of each
// column.
template <int Radius, class Blocks>
CF_DEVICE void score_clipped(const ClippedShare<Radius>& share, Blocks blocks, uint32_t above,
                             MatrixKeys<Radius>& keys) {
    using Keys = MatrixKeys<Radius>;
    constexpr int count = ClippedShare<Radius>::count;
    const auto keys_in = [&](int row_byte) {
        return &keys.at(Keys::bytes_to_pixel(share.own.column()) +
                        share.column_of(0) * Keys::across + row_byte);
    };
    constexpr int pitch = 2 * Keys::across / sizeof(uint32_t);
    uint32_t least[count];
    CF_UNROLL
    for (uint32_t& key : least)
        key = no_key;
    blocks.load(0);
    CF_NO_UNROLL
    for (int pair = 0; pair < Keys::pairs; pair++) {
        sync_warp();
        blocks.put();
        // The next pair's loads are under way while this one is scored.
        blocks.load(pair + 1);
        sync_warp();
        blocks.start(pair);
        uint32_t* const own = keys_in(pair * Keys::down + share.half() * Keys::to_lower);
        const float ceiling = share.row_of(pair) < Keys::side ? ceiling_for(1) : not_a_number();
        // No store comes before the last load, which would have to wait for it.
        uint32_t words[count];
        CF_UNROLL
        for (int m = 0; m < count; m++)
            words[m] = bit_cast<uint32_t>(ceiling - blocks.score(m, own[m * pitch] + above));
        CF_UNROLL
        for (int m = 0; m < count; m++) {
            own[m * pitch] = words[m];
            least[m] = min(least[m], words[m]);
        }
    }
    // Both halves of the warp write the same.
    CF_UNROLL
    for (uint32_t& key : least)
        key = min(key, shuffle_across(key, ClippedShare<Radius>::half_lanes));
    sync_warp();
    CF_UNROLL
    for (int m = 0; m < count; m++)
        keys_in(Keys::bytes_to_row(Keys::least_row))[m * pitch] = least[m];
}

} // namespace cf::blockmatch
