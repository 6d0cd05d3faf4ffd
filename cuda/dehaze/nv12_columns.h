// SPDX-License-Identifier: LGPL-2.1-or-later
// Sums down the columns of one row of blocks of NV12. Two integers to a word take a third of the
// operations that floats would.
#pragma once

#include "cuda/common/thread_intrinsics.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

constexpr int run_pairs = run_pixels / 2;
static_assert(longest_side / grid_side * 0xFF <= 0xFFFF);

struct alignas(16) PairSums {
    uint32_t pairs[run_pairs];
};

// One thread's columns.
class Nv12Run {
public:
    // `rows` is at most `Batch`. All of them are in flight at once.
    template <int Batch>
    CF_DEVICE void add(const Image& input, int x, int y, int rows) {
        constexpr int chroma_batch = Batch / 2 + 1;
        const auto rows_covered = [&](int row) {
            const int first = 2 * row - (y & 1);
            return min(first + 2, rows) - max(first, 0);
        };
        const uint8_t* const luma_start = input.row<uint8_t>(0, y) + x;
        const uint8_t* const chroma_start = input.row<uint8_t>(1, y >> 1) + x;
        Words<2> luma_rows[Batch] = {};
        Words<2> chroma_rows[chroma_batch] = {};
        CF_UNROLL
        for (int row = 0; row < Batch; row++)
            if (row < rows)
                luma_rows[row] = load<Words<2>>(luma_start + ptrdiff_t{row} * input.pitch[0]);
        CF_UNROLL
        for (int row = 0; row < chroma_batch; row++)
            if (2 * row < rows + (y & 1))
                chroma_rows[row] = load<Words<2>>(chroma_start + ptrdiff_t{row} * input.pitch[1]);
        CF_UNROLL
        for (int row = 0; row < Batch; row += 2) {
            CF_UNROLL
            for (int i = 0; i < run_pairs; i++) {
                const uint32_t upper = pair(luma_rows[row], i);
                const uint32_t lower = pair(luma_rows[row + 1], i);
                luma.pairs[i] += upper + lower;
                peaks_[2 * i] = max_of_three(peaks_[2 * i], upper << 16, lower << 16);
                peaks_[2 * i + 1] = max_of_three(peaks_[2 * i + 1], upper, lower);
            }
        }
        CF_UNROLL
        for (int row = 0; row < chroma_batch; row++) {
            CF_UNROLL
            for (int i = 0; i < run_pairs; i++)
                chroma.pairs[i] += pair(chroma_rows[row], i) * rows_covered(row);
        }
    }

    // Of each pair, among the run's first `columns`.
    CF_DEVICE PairSums peaks(int columns) const {
        PairSums result;
        CF_UNROLL
        for (int i = 0; i < run_pixels; i += 2)
            result.pairs[i / 2] = max(peaks_[i], i + 1 < columns ? peaks_[i + 1] : 0) >> 16;
        return result;
    }

    PairSums luma{};
    PairSums chroma{};

private:
    static CF_DEVICE uint32_t pair(const Words<2>& bytes, int i) {
        return permute_bytes(bytes.word[i / 2], 0, i % 2 == 0 ? 0x4140 : 0x4342);
    }

    uint32_t peaks_[run_pixels] = {}; // in the upper half
};

// The thread block's, in shared memory.
struct Nv12Columns {
    using Sums = Vector<uint32_t, 3>;
    PairSums luma[shrink_runs];
    PairSums chroma[shrink_runs];
    PairSums peaks[shrink_runs];

    CF_DEVICE void add(int begin, int end, Sums& sums, Sums& highest) const {
        constexpr int batch = 3;
        const int last = (end - 1) >> 1;
        CF_NO_UNROLL
        for (int first = begin >> 1; first <= last; first += batch) {
            CF_UNROLL
            for (int i = 0; i < batch; i++) {
                const auto pair_of = [&](const PairSums* runs) {
                    return reinterpret_cast<const uint32_t*>(runs)[min(first + i, last)];
                };
                const int x = 2 * (first + i);
                const uint32_t has_left = x >= begin && x < end;
                const uint32_t has_right = x + 1 < end;
                sums[0] += has_left * (pair_of(luma) & 0xFFFF) + has_right * (pair_of(luma) >> 16);
                sums[1] += (has_left + has_right) * (pair_of(chroma) & 0xFFFF);
                sums[2] += (has_left + has_right) * (pair_of(chroma) >> 16);
                highest[0] = max(highest[0], pair_of(peaks));
            }
        }
    }
};

template <class L>
CF_DEVICE void sum_columns(const Image& input, int x, int top, int bottom, Nv12Columns& columns) {
    // All of a block at 4K, and at 1080p. With a test for each, so many loads would not go out
    // together.
    constexpr int long_batch = 12;
    constexpr int short_batch = 6;
    Nv12Run run;
    int y = top;
    CF_NO_UNROLL
    for (; y + long_batch <= bottom; y += long_batch)
        run.add<long_batch>(input, x, y, long_batch);
    CF_NO_UNROLL
    for (; y < bottom; y += short_batch)
        run.add<short_batch>(input, x, y, min(bottom - y, short_batch));
    write_whole(columns.luma + thread_x(), run.luma);
    write_whole(columns.chroma + thread_x(), run.chroma);
    write_whole(columns.peaks + thread_x(), run.peaks(input.width - x));
}

} // namespace cf::dehaze
