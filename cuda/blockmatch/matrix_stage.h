// SPDX-License-Identifier: LGPL-2.1-or-later
// Brings a row of both images to a warp, as matrix_sums.h multiplies them.
#pragma once

#include "cuda/blockmatch/matrix_products.h"
#include "cuda/blockmatch/shared.h"

namespace cf::blockmatch {

// The second image's blocks that the warp's pixels meet in a row take this many matrices, which
// have them in turn. A lane sums each block, and the last eight lanes the first image's.
constexpr int matrix_parts = 3;
constexpr int matrix_centres = matrix_parts * matrix_columns;
static_assert(matrix_centres + matrix_columns == warp_size);
// The lanes that read two columns of the second image each. The others read the first.
constexpr int second_readers = (matrix_centres + max_matrix_block - 1) / 2;

// The second image's rows. Word i has the samples that enter and leave the block at columns i and
// i + 1. They are signed: q - 128 enters, and 127 - q leaves, since 128 - q would not fit.
template <int Pairs>
struct MatrixRows {
    // The window's rows j and j + Pairs. A step down makes the first pair the last.
    struct Pair {
        RowPair<uint32_t> words[2 * second_readers];
        RowPair<Spread> spreads[matrix_centres]; // with sums of q - 128
    };
    Pair ring[Pairs];

    // An element of ring[0], moved to a pair of the window that starts at ring[first]. That lies a
    // constant distance from one of two places, which an instruction has room for.
    template <class T>
    static CF_DEVICE const T* in_pair(const T* element, int first, int pair) {
        constexpr int pitch = sizeof(Pair);
        const bool has_wrapped = pair > 0 && first >= Pairs - pair;
        const int start = first * pitch;
        return reinterpret_cast<const T*>(
            fixed_place(element, has_wrapped ? start - Pairs * pitch : start) + pair * pitch);
    }
};

// What a lane keeps of a row, if it has read the first image.
struct FirstRow {
    uint32_t word; // of its left column, unsigned
    Spread spread;
    uint32_t above; // the sum of all the samples above its block
};

template <int Pairs>
class MatrixStage {
public:
    struct Loaded {
        uint32_t entering[2], leaving[2];
        LowMoments corners[2][2]; // [top or bottom][left or right]
    };

    struct Update {
        Quad words;
        RowPair<Spread> spreads;
        FirstRow first;
    };
    using Pair = typename MatrixRows<Pairs>::Pair;

    // `corner` is the window's first offset.
    CF_DEVICE MatrixStage(const TileArgs& args, int own, int left, Shift corner)
        : search_(args.search), stride_(args.tables.stride), own_(own) {
        const auto block_corner = [&](bool is_second, int column) {
            const int half = search_.block >> 1;
            return Shift{left + column - half + (is_second ? corner.x : 0),
                         (is_second ? corner.y + 2 * Pairs - 1 : 0) - half};
        };
        const Shift at =
            block_corner(reads_second(), 2 * (reads_second() ? own : own - second_readers));
        samples_ = reads_second() ? search_.second.data : search_.first.data;
        sample_ = {at.x, at.y - 1};

        const bool has_centre = own < matrix_centres;
        const Shift block = block_corner(has_centre, has_centre ? own : own - matrix_centres);
        const int block_left = clamp(block.x, 0, search_.first.width);
        table_ = args.tables.of<LowMoments>(has_centre).table.data + block_left;
        block_width_ = clamp(block.x + search_.block, 0, search_.first.width) - block_left;
        block_top_ = block.y;
    }

    // For the step to row y; of the second image, for the window's last row. Beyond the frame, p is
    // 0 and q is 128, so that they add nothing.
    CF_DEVICE Loaded load(int y) const {
        Loaded loaded;
        const uint32_t width = search_.first.width;
        const uint32_t height = search_.first.height;
        CF_UNROLL
        for (int i = 0; i < 2; i++) {
            const auto sample = [&](uint32_t row) {
                return load_if((row < height) & (static_cast<uint32_t>(sample_.x + i) < width),
                               samples_, static_cast<int>(row * width + sample_.x), i,
                               reads_second() ? 128 : 0);
            };
            loaded.entering[i] = sample(y + sample_.y + search_.block);
            loaded.leaving[i] = sample(y + sample_.y);
        }
        CF_UNROLL
        for (int i = 0; i < 4; i++)
            loaded.corners[i / 2][i % 2] = corner(y + i / 2 * search_.block, i % 2 != 0);
        return loaded;
    }

    // What replaces the ring's first pair. Lanes that have no share in it get any values.
    CF_DEVICE Update prepare(const Loaded& loaded, const Pair& pair) const {
        const uint32_t word =
            permute_bytes(permute_bytes(loaded.entering[0], loaded.leaving[0], 0x40),
                          permute_bytes(loaded.entering[1], loaded.leaving[1], 0x40), 0x5410);
        const uint32_t between = permute_bytes(word, shuffle(word, own_ + 1), 0x5432);
        constexpr uint32_t to_signed = 0x7F807F80;
        const uint32_t n = search_.block * search_.block;
        const LowMoments above = loaded.corners[0][1] - loaded.corners[0][0];
        const Spread spread = spread_of(loaded.corners[1][1] - loaded.corners[1][0] - above, n);

        const Quad old =
            read_all(reinterpret_cast<const Quad*>(pair.words) + min(own_, second_readers - 1));
        const Spread old_spread = read_whole(&pair.spreads[min(own_, matrix_centres - 1)].lower);
        return {{{{old.at[0][1], word ^ to_signed}, {old.at[1][1], between ^ to_signed}}},
                {old_spread, {spread.sum - 128 * n, spread.scale}},
                {word, spread, above.sum}};
    }
    CF_DEVICE void put(const Update& update, Pair& pair) const {
        write_if(reads_second(), reinterpret_cast<Quad*>(pair.words) + own_, update.words);
        write_if(own_ < matrix_centres, pair.spreads + own_, update.spreads);
    }

    // FirstRow::above for row y.
    CF_DEVICE uint32_t above(int y) const { return (corner(y, true) - corner(y, false)).sum; }

private:
    CF_DEVICE bool reads_second() const { return own_ < second_readers; }
    // At the top of the lane's block for row y.
    CF_DEVICE LowMoments corner(int y, bool is_right) const {
        const uint32_t row = clamp(y + block_top_, 0, search_.first.height);
        return cf::load<LowMoments>(table_ + (row * stride_ + (is_right ? block_width_ : 0)));
    }

    const Search& search_;
    const int& stride_;
    const int own_;
    const uint32_t* samples_;
    Shift sample_; // that leaves as the block moves to row 0
    const LowMoments* table_;
    int block_width_;
    int block_top_;
};

} // namespace cf::blockmatch
