// SPDX-License-Identifier: LGPL-2.1-or-later
// The first full-size pass of mode=auto: sums down columns, then across blocks.
#include "cuda/common/entry.h"
#include "cuda/common/pixel_run.h"
#include "cuda/dehaze/nv12_columns.h"

namespace cf::dehaze {
namespace {

// Down one row of blocks, with chroma repeated.
struct alignas(16) Columns {
    float sums[3][shrink_columns];
    float peaks[3][shrink_columns / 2]; // of two columns, which lie in one cell

    using Sums = Vector<float, 3>;
    CF_DEVICE void add(int begin, int end, Sums& total, Sums& highest) const {
        CF_UNROLL_OPEN(2)
        for (int x = begin; x < end; x++) {
            CF_UNROLL
            for (int c = 0; c < 3; c++) {
                total[c] += sums[c][x];
                highest[c] = max(highest[c], peaks[c][x >> 1]);
            }
        }
    }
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

// A thread block takes a stretch of one row of cells. Its threads sum columns; then four of them
// take the blocks of each cell.
template <class L, class Half>
CF_DEVICE void shrink(const ShrinkArgs& args) {
    CF_SHARED Half halves[2];
    const Image& input = args.input;
    const Grid& grid = args.grid;
    const int first_cell = block_x() * args.block_cells;
    const int left = first_cell * grid.scale();
    const int width = min(args.block_cells * grid.scale(), input.width - left);
    const auto top_of = [&](int half) {
        return block_start(block_y() * grid.scale(), half, grid.block, input.height);
    };
    if (const int top = top_of(thread_y()); thread_x() * run_pixels < width)
        sum_columns<L>(input, left + thread_x() * run_pixels, top,
                       min(top + grid.block, input.height), halves[thread_y()]);
    sync_block();

    const int cells = min(args.block_cells, grid.width - first_cell);
    const int i = thread_y() * shrink_runs + thread_x();
    if (i >= align_up(4 * cells, warp_size))
        return;
    const int cell = min(i >> 2, cells - 1);
    const Half& columns = halves[i >> 1 & 1];
    const int begin = block_start(cell * grid.scale(), i & 1, grid.block, width);
    const int end = min(begin + grid.block, width);
    typename Half::Sums totals{};
    typename Half::Sums highest{};
    columns.add(begin, end, totals, highest);
    Vector<float, 3> sums;
    Rgb peaks;
    CF_UNROLL
    for (int c = 0; c < 3; c++) {
        sums[c] = static_cast<float>(totals[c]);
        peaks.value[c] = static_cast<float>(highest[c]);
    }
    const int rows = min(grid.block, input.height - top_of(i >> 1 & 1));
    const Block own{block_colour(args.colour, sums, (end - begin) * rows), peaks};
    const Cell result = cell_of(
        args.colour, input.format.model,
        {own, shuffle(own, lane() + 1), shuffle(own, lane() + 2), shuffle(own, lane() + 3)});
    if (i == 4 * cell) {
        const int index = block_y() * grid.width + first_cell + cell;
        args.cells.means[index] = result.mean;
        args.cells.extremes[index] = result.extremes;
        args.cells.peaks[index] = result.peak;
        args.lit_trust[index] = screened(result, args.colour, 1).trust;
        args.samples->offer(grid, first_cell + cell, block_y(), result.mean);
    }
}

} // namespace

CF_COLOUR_KERNELS(dehaze_shrink, 2 * shrink_runs, 3) {
    shrink<L, Columns>(args);
}

CF_KERNEL(dehaze_shrink_nv12, 2 * shrink_runs, 3) {
    ShrinkArgs known = args;
    assume_sdr_nv12(known.input.format, known.colour);
    shrink<layout::Semiplanar8, Nv12Columns>(known);
}

} // namespace cf::dehaze
