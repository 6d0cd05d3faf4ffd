// SPDX-License-Identifier: LGPL-2.1-or-later
// Where blocks pass the frame's edge, every score has moments of its own. In one row of the window
// all share their top and bottom, so the warp reads the tables once for each column of that band.
#pragma once

#include "cuda/blockmatch/matrix_keys.h"
#include "cuda/blockmatch/matrix_stage.h"

namespace cf::blockmatch {

template <int Radius>
class ClippedKeys {
public:
    // `origin` is the warp's first pixel, and `corner` the window's first offset.
    CF_DEVICE ClippedKeys(const TileArgs& args, KeySharer own, Shift origin, Shift corner)
        : args_(args), search_(args.search),
          own_(own), block_{origin.x - (search_.block >> 1), origin.y - (search_.block >> 1)},
          corner_(corner) {}

    // Turns each Σp(q - 128) into a key with a factor of 1. It spoils the spreads of `rows`.
    template <bool clips_columns>
    CF_DEVICE void score(MatrixKeys<Radius>& keys, MatrixRows<Radius + 1>& rows) const {
        static_assert(sizeof rows.ring[0].spreads >= second_edges * sizeof(LowMoments));
        auto* const first = reinterpret_cast<LowMoments*>(rows.ring[0].spreads);
        auto* const second = reinterpret_cast<LowMoments*>(rows.ring[1].spreads);
        const int lane = static_cast<int>(own_.lane);
        const bool has_two_seconds = warp_size + lane < second_edges;
        const int other = has_two_seconds ? warp_size + lane : warp_size + lane - second_edges;
        const LowMoments* const columns[] = {table_column(true, lane),
                                             table_column(has_two_seconds, other)};
        Stretch shared[count];
        CF_UNROLL
        for (int m = 0; m < count; m++)
            shared[m] = clips_columns
                            ? pinned(shared_part(own_.column(), block_.x, corner_.x + column_of(m),
                                                 search_.first.width))
                            : Stretch{own_.column(), search_.block};
        const Band own_band = band_of(lane);
        Band band = shuffle(own_band, 0);
        const auto read_edge = [&](int i) {
            const bool is_second = i == 0 || has_two_seconds;
            const uint32_t top = is_second ? band.second_top : band.first_top;
            return Ends{load<LowMoments>(columns[i] + top),
                        load<LowMoments>(columns[i] + (top + band.height * args_.tables.stride))};
        };
        LowMoments edges[] = {read_edge(0).between(), read_edge(1).between()};
        CF_NO_UNROLL
        for (int j = 0; j < Keys::side; j++) {
            sync_warp();
            write_whole(second + lane, edges[0]);
            write_whole((has_two_seconds ? second : first) + other, edges[1]);
            // The next row's loads are under way while this one is scored.
            const int height = band.height;
            band = shuffle(own_band, j + 1);
            const Ends next[] = {read_edge(0), read_edge(1)};
            sync_warp();
            score_row<clips_columns>(keys, first, second, shared, j, height);
            edges[0] = next[0].between();
            edges[1] = next[1].between();
        }
    }

private:
    using Keys = MatrixKeys<Radius>;
    static constexpr int second_edges = matrix_centres + max_matrix_block + 1;
    static_assert(second_edges + matrix_columns + max_matrix_block <= 2 * warp_size);

    // Counted from block_.
    struct Stretch {
        int start, length;
    };
    struct Ends {
        LowMoments top, bottom;

        CF_DEVICE LowMoments between() const { return bottom - top; }
    };
    // The rows that two blocks share, with the entries of the tables at which they start.
    struct Band {
        uint32_t first_top, second_top;
        int height;
    };

    // A lane takes every fourth column of the window.
    static constexpr int count = (Keys::side + key_sharers - 1) / key_sharers;
    CF_DEVICE int column_of(int m) const {
        const int i = key_sharers * m + own_.share();
        return m + 1 < count ? i : min(i, Keys::side - 1);
    }

    // The part of a block, from `start` on, that is within the frame both there and when moved.
    CF_DEVICE Stretch shared_part(int start, int origin, int offset, int frame) const {
        const int end = start + search_.block;
        const int first = clamp(-origin - min(offset, 0), start, end);
        return {first, clamp(frame - origin - max(offset, 0), first, end) - first};
    }
    // In the window's row j.
    CF_DEVICE Band band_of(int j) const {
        const auto [start, height] = shared_part(0, block_.y, corner_.y + j, search_.first.height);
        const uint32_t stride = height == 0 ? 0 : args_.tables.stride;
        return {(block_.y + start) * stride, (block_.y + start + corner_.y + j) * stride, height};
    }

    CF_DEVICE const LowMoments* table_column(bool is_second, int column) const {
        const int x = block_.x + column + (is_second ? corner_.x : 0);
        return args_.tables.of<LowMoments>(is_second).table.data + clamp(x, 0, search_.first.width);
    }

    // No store comes before the last load, which would have to wait for it.
    template <bool clips_columns>
    CF_DEVICE void score_row(Keys& keys, const LowMoments* first, const LowMoments* second,
                             const Stretch* shared, int j, int height) const {
        const int own_keys = Keys::bytes_to_pixel(own_.column()) + Keys::bytes_to_row(j);
        uint32_t words[count];
        LowMoments p{};
        CF_UNROLL
        for (int m = 0; m < count; m++) {
            const int i = column_of(m);
            const auto [left, width] = shared[m];
            if (clips_columns || m == 0)
                p = read_whole(first + left + width) - read_whole(first + left);
            const LowMoments q =
                read_whole(second + i + left + width) - read_whole(second + i + left);
            words[m] = key_of(keys.at(own_keys + i * Keys::across), width * height, p, q);
        }
        sync_warp();
        CF_UNROLL
        for (int m = 0; m < count; m++)
            if (m + 1 < count || key_sharers * m + own_.share() < Keys::side)
                keys.at(own_keys + column_of(m) * Keys::across) = words[m];
    }

    CF_DEVICE uint32_t key_of(uint32_t sum, uint32_t n, LowMoments p, LowMoments q) const {
        const auto covariance = static_cast<int32_t>(n * (sum + 128 * p.sum) - p.sum * q.sum);
        // A flat block has no covariance either, and 0 times infinity is NaN.
        const float score =
            static_cast<float>(covariance) * fast_reciprocal_sqrt(p.variance(n) * q.variance(n));
        const bool has_score = is_enough(static_cast<int>(n), search_.block);
        return bit_cast<uint32_t>((has_score ? ceiling_for(1) : not_a_number()) - score);
    }

    const TileArgs& args_;
    const Search& search_;
    const KeySharer own_;
    const Shift block_; // the corner of the first pixel's
    const Shift corner_;
};

} // namespace cf::blockmatch
