// SPDX-License-Identifier: LGPL-2.1-or-later
// The first full-size pass of mode=auto: sums down columns, then across blocks.
#include "cuda/common/entry.h"
#include "cuda/common/pixel_run.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {
namespace {

// Down one row of blocks, with chroma repeated.
struct alignas(16) Columns {
    float sums[3][shrink_columns];
    float peaks[3][shrink_columns / 2]; // of two columns, which lie in one cell
};

template <class L>
CF_DEVICE void sum_columns(const Image& input, int x, int top, int bottom, Columns& columns) {
    // Rows in flight: enough to hide the memory's latency, and a divisor of the usual blocks.
    constexpr int batch = is_wide<L> ? 2 : 6;
    constexpr int peaked = L::may_be_rgb ? 3 : 1;
    float sums[3][run_pixels] = {};
    float peaks[3][run_pixels] = {};
    for (int y = top; y < bottom; y += batch) {
        PixelRun<L> runs[batch];
        CF_UNROLL
        for (int row = 0; row < batch; row++)
            runs[row].read(input, x, min(y + row, bottom - 1));
        CF_UNROLL
        for (int row = 0; row < batch; row++) {
            const float counts = y + row < bottom ? 1 : 0;
            CF_UNROLL
            for (int c = 0; c < 3; c++) {
                CF_UNROLL
                for (int i = 0; i < (c == 0 ? run_pixels : PixelRun<L>::chroma_samples); i++) {
                    const float code = runs[row].bounded(input.format, c, i);
                    sums[c][i] += counts * code;
                    if (c < peaked)
                        peaks[c][i] = max(peaks[c][i], code);
                }
            }
        }
    }
    CF_UNROLL
    for (int c = 0; c < 3; c++) {
        CF_UNROLL
        for (int i = 0; i < run_pixels; i++)
            columns.sums[c][thread_x() * run_pixels + i] =
                sums[c][c == 0 ? i : i >> L::log2_chroma_w];
        CF_UNROLL
        for (int i = 0; i < run_pixels; i += 2)
            columns.peaks[c][(thread_x() * run_pixels + i) / 2] =
                max(peaks[c][i], x + i + 1 < input.width ? peaks[c][i + 1] : 0);
    }
}

// The same for NV12, with two sums to a word, which takes a third of the operations.
CF_DEVICE void sum_nv12_columns(const Image& input, int x, int top, int bottom, Columns& columns) {
    constexpr int batch = 12; // all of a block at 4K
    static_assert(longest_side / grid_side * 0xFF <= 0xFFFF);
    uint32_t sums[2][2][2] = {}; // by plane, by word, and of its even and odd bytes
    uint32_t peaks[2][2] = {};   // by word and pair of bytes, in the top byte
    for (int y = top; y < bottom; y += batch) {
        Words<2> rows[batch][2] = {};
        CF_UNROLL
        for (int row = 0; row < batch; row++) {
            if (y + row >= bottom)
                continue;
            rows[row][0] = load<Words<2>>(input.row<uint8_t>(0, y + row) + x);
            rows[row][1] = load<Words<2>>(input.row<uint8_t>(1, (y + row) >> 1) + x);
        }
        CF_UNROLL
        for (const auto& row : rows) {
            CF_UNROLL
            for (int i = 0; i < 2; i++) {
                CF_UNROLL
                for (int plane = 0; plane < 2; plane++) {
                    sums[plane][i][0] += row[plane].word[i] & 0x00FF00FF;
                    sums[plane][i][1] += permute_bytes(row[plane].word[i], 0, 0x4341);
                }
                const uint32_t luma = row[0].word[i];
                // Past the edge lies padding.
                const auto pair = [&](int k) {
                    const uint32_t both = k == 0 ? luma << 16 : luma;
                    return max(both << 8, x + 4 * i + 2 * k + 1 < input.width ? both : 0);
                };
                peaks[i][0] = max(peaks[i][0], pair(0));
                peaks[i][1] = max(peaks[i][1], pair(1));
            }
        }
    }
    const auto sum_at = [&](int plane, int i) {
        return PackedSamples<uint16_t, 2>::code_in(sums[plane][i / 4][i % 2], i / 2 % 2);
    };
    CF_UNROLL
    for (int i = 0; i < run_pixels; i++) {
        const int column = thread_x() * run_pixels + i;
        columns.sums[0][column] = sum_at(0, i);
        columns.sums[1][column] = sum_at(1, i & ~1);
        columns.sums[2][column] = sum_at(1, i | 1);
        if (i % 2 == 0)
            columns.peaks[0][column / 2] =
                PackedSamples<uint8_t, 4>::code_in(peaks[i / 4][i / 2 % 2], 3);
    }
}

// A thread block takes a stretch of one row of cells. Its threads sum columns; then four of them
// take the blocks of each cell.
template <int peaked, class SumColumns>
CF_DEVICE void shrink(const ShrinkArgs& args, const SumColumns& sum_columns) {
    CF_SHARED Columns halves[2];
    const Image& input = args.input;
    const Grid& grid = args.grid;
    const int first_cell = block_x() * args.block_cells;
    const int left = first_cell * grid.scale();
    const int width = min(args.block_cells * grid.scale(), input.width - left);
    const auto top_of = [&](int half) {
        return block_start(block_y() * grid.scale(), half, grid.block, input.height);
    };
    if (const int top = top_of(thread_y()); thread_x() * run_pixels < width)
        sum_columns(input, left + thread_x() * run_pixels, top, min(top + grid.block, input.height),
                    halves[thread_y()]);
    sync_block();

    const int cells = ceil_div(width, grid.scale());
    const int i = thread_y() * shrink_runs + thread_x();
    if (i >= align_up(4 * cells, warp_size))
        return;
    const int cell = min(i / 4, cells - 1);
    const Columns& columns = halves[i / 2 % 2];
    const int begin = block_start(cell * grid.scale(), i % 2, grid.block, width);
    const int end = min(begin + grid.block, width);
    Vector<float, 3> sums{};
    Rgb peaks{};
    CF_UNROLL_OPEN(2)
    for (int x = begin; x < end; x++) {
        CF_UNROLL
        for (int c = 0; c < 3; c++) {
            sums[c] += columns.sums[c][x];
            if (c < peaked)
                peaks.value[c] = max(peaks.value[c], columns.peaks[c][x >> 1]);
        }
    }
    const int rows = min(grid.block, input.height - top_of(i / 2 % 2));
    const Block own{block_colour(args.colour, sums, (end - begin) * rows), peaks};
    const Cell result = cell_of(
        args.colour, input.format.model,
        {own, shuffle(own, lane() + 1), shuffle(own, lane() + 2), shuffle(own, lane() + 3)});
    if (i == 4 * cell) {
        const int index = block_y() * grid.width + first_cell + cell;
        args.cells.means[index] = result.mean;
        args.cells.extremes[index] = result.extremes;
        args.cells.peaks[index] = result.peak;
    }
}

} // namespace

CF_COLOUR_KERNELS(dehaze_shrink, 2 * shrink_runs, 3) {
    shrink<L::may_be_rgb ? 3 : 1>(args, [](auto&&... all) { sum_columns<L>(all...); });
}

CF_KERNEL(dehaze_shrink_nv12, 2 * shrink_runs, 3) {
    ShrinkArgs known = args;
    assume_sdr_nv12(known.input.format, known.colour);
    shrink<1>(known, [](auto&&... all) { sum_nv12_columns(all...); });
}

} // namespace cf::dehaze
