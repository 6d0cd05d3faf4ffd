// SPDX-License-Identifier: LGPL-2.1-or-later
// A warp's running sums on tensor cores, and their keys where the blocks are whole.
//
// Moving down a row changes each Σpq by a dot product over the rows that enter and leave. For eight
// blocks of the first image, and eight of the second in each of two rows of the window, those are
// one matrix product, which adds them to the running sums.
#pragma once

#include "cuda/blockmatch/matrix_keys.h"
#include "cuda/blockmatch/matrix_stage.h"

namespace cf::blockmatch {

// A lane's place in the matrices.
class MatrixLane {
public:
    CF_DEVICE MatrixLane(unsigned own, int block) : own_(own) {
        const auto two_from = [&](int i) {
            const auto is_within = [&](uint32_t term) {
                return term < static_cast<uint32_t>(block);
            };
            return (is_within(term() + i) ? 0xFFFF : 0) |
                   (is_within(term() + i + 1) ? 0xFFFF0000 : 0);
        };
        masks_ = pinned(Factors{{two_from(0), two_from(2)}, {two_from(-1), two_from(1)}});
    }

    CF_DEVICE KeySharer sharer() const { return {own_}; }
    // The left one of its two pixels.
    CF_DEVICE int column() const { return static_cast<int>(own_ % 4 * 2); }
    // The first of the four columns of a block that it multiplies.
    CF_DEVICE int term() const { return 2 * column(); }
    // The second image's block that it meets in a matrix. Neighbours share most of their samples.
    CF_DEVICE int centre(int part) const { return matrix_parts * row() + part; }

    // What the lane that sums the first image's block has, for this one's left or right pixel.
    template <class T>
    CF_DEVICE T of_pixel(T value, int x) const {
        return shuffle(value, matrix_centres + column() + x);
    }

    // From FirstRow::word. While the block is still filling, nothing leaves it.
    CF_DEVICE Factors factors(uint32_t word, bool leaves) const {
        // From the column before the lane's own on.
        const int start = 2 * second_readers + row() + term() - 1;
        uint32_t words[3];
        CF_UNROLL
        for (int i = 0; i < 3; i++)
            words[i] = shuffle(word & (leaves ? ~0U : 0x00FF00FF), start / 2 + i);
        const uint32_t selector = 0x3210 + start % 2 * 0x2222;
        Factors factors;
        CF_UNROLL
        for (int i = 0; i < 2; i++) {
            factors.plain[i] =
                permute_bytes(words[i], words[i + 1], selector + 0x2222) & masks_.plain[i];
            factors.delayed[i] =
                permute_bytes(words[i], words[i + 1], selector) & masks_.delayed[i];
        }
        return factors;
    }

private:
    CF_DEVICE int row() const { return static_cast<int>(own_ / 4); }

    unsigned own_;
    Factors masks_; // of the terms that lie within the block
};

template <int Radius>
class MatrixSums {
public:
    using Keys = MatrixKeys<Radius>;
    using Rows = MatrixRows<Keys::pairs>;

    // A step down to a row that the ring has taken.
    struct Move {
        const MatrixLane& lane;
        const FirstRow& first;
        bool leaves;
        const Rows& rows;
        int first_pair;
    };

    // Each p that leaves takes itself out of the sums too. FirstRow::above makes up for that.
    CF_DEVICE void start(const MatrixLane& lane, uint32_t above) {
        const uint32_t left = -lane.of_pixel(above, 0);
        const uint32_t right = -lane.of_pixel(above, 1);
        CF_UNROLL
        for (int i = 0; i < pairs * matrix_parts; i++)
            sums_[i / matrix_parts][i % matrix_parts] = {{{left, right}, {left, right}}};
    }

    CF_DEVICE void move_down(const Move& move) {
        const Factors factors = move.lane.factors(move.first.word, move.leaves);
        CF_UNROLL
        for (int pair = 0; pair < pairs; pair++)
            add_sliding_products(sums_[pair], runs_of(move, pair), factors);
    }

    // For blocks of n pixels. Returns the factor that the KeySharer's scores still lack.
    //
    // One pair is scored while the next is multiplied and the one after that is read, so that
    // nothing waits for the tensor cores or for shared memory.
    CF_DEVICE float move_and_score(const Move& move, uint32_t n, Keys& keys) {
        const Factors factors = move.lane.factors(move.first.word, move.leaves);
        const FirstBlocks first = FirstBlocks::of(move.lane, move.first, n);
        Runs runs[pairs];
        RowPair<Spread> seconds[pairs][matrix_parts];
        uint32_t least[matrix_parts][2];
        CF_UNROLL
        for (int pair = -2; pair < pairs; pair++) {
            if (pair + 2 < pairs)
                runs[pair + 2] = runs_of(move, pair + 2);
            if (const int next = pair + 1; next >= 0 && next < pairs) {
                const auto* const spreads = Rows::in_pair(
                    move.rows.ring[0].spreads + move.lane.centre(0), move.first_pair, next);
                CF_UNROLL
                for (int part = 0; part < matrix_parts; part++)
                    seconds[next][part] = read_whole(spreads + part);
                add_sliding_products(sums_[next], runs[next], factors);
            }
            if (pair < 0)
                continue;
            CF_UNROLL
            for (int part = 0; part < matrix_parts; part++) {
                const Quad quad = first.keys(sums_[pair][part], seconds[pair][part]);
                write(move.lane, pair, part, with_least(pair, quad, least[part]), keys);
            }
        }
        return first.factor;
    }

    // Leaves the sums themselves in the places of their keys.
    CF_DEVICE void leave(const MatrixLane& lane, Keys& keys) const {
        CF_UNROLL
        for (int i = 0; i < pairs * matrix_parts; i++)
            write(lane, i / matrix_parts, i % matrix_parts,
                  sums_[i / matrix_parts][i % matrix_parts], keys);
    }

private:
    static constexpr int pairs = Keys::pairs;

    // Of the lane's left and right pixel.
    struct FirstBlocks {
        uint32_t minus_n;
        uint32_t sums[2], starts[2];
        float ceilings[2];
        float factor; // of the KeySharer's pixel

        static CF_DEVICE FirstBlocks of(const MatrixLane& lane, const FirstRow& first, uint32_t n) {
            FirstBlocks blocks{.minus_n = -n};
            CF_UNROLL
            for (int x = 0; x < 2; x++) {
                blocks.sums[x] = lane.of_pixel(first.spread.sum, x);
                blocks.starts[x] = lane.of_pixel(-n * first.above, x);
                blocks.ceilings[x] = lane.of_pixel(ceiling_for(first.spread.scale), x);
            }
            blocks.factor = shuffle(first.spread.scale, matrix_centres + lane.sharer().column());
            return blocks;
        }

        CF_DEVICE Quad keys(const Quad& products, const RowPair<Spread>& seconds) const {
            Quad quad;
            CF_UNROLL
            for (int i = 0; i < 4; i++) {
                const Spread second = i / 2 == 0 ? seconds.upper : seconds.lower;
                const int x = i % 2;
                const auto minus_covariance = static_cast<int32_t>(
                    minus_n * products.at[i / 2][x] + starts[x] + sums[x] * second.sum);
                quad.at[i / 2][x] = bit_cast<uint32_t>(
                    ceilings[x] + static_cast<float>(minus_covariance) * second.scale);
            }
            return quad;
        }
    };

    static CF_DEVICE Runs runs_of(const Move& move, int pair) {
        const auto* const words =
            Rows::in_pair(move.rows.ring[0].words + move.lane.centre(0) + move.lane.term(),
                          move.first_pair, pair);
        return {{read_whole(words), read_whole(words + 2), read_whole(words + 4)}};
    }

    // Takes the keys into the least of each column of the window, which go with the last pair.
    static CF_DEVICE Quad with_least(int pair, Quad keys, uint32_t (&least)[2]) {
        auto& [upper, lower] = keys.at;
        CF_UNROLL
        for (int x = 0; x < 2; x++) {
            least[x] = pair == 0 ? upper[x] : min(least[x], upper[x]);
            if (pair + 1 < pairs)
                least[x] = min(least[x], lower[x]);
            else
                lower[x] = least[x];
        }
        return keys;
    }

    // Unless both pixels meet that block outside the window.
    static CF_DEVICE void write(const MatrixLane& lane, int pair, int part, const Quad& quad,
                                Keys& keys) {
        const int distance = lane.centre(part) - lane.column();
        write_if(static_cast<unsigned>(distance) <= Keys::side,
                 &keys.template at<Quad>(pair * Keys::down + distance * Keys::across +
                                         Keys::bytes_to_pixel(lane.column())),
                 quad);
    }

    Quad sums_[pairs][matrix_parts];
};

} // namespace cf::blockmatch
