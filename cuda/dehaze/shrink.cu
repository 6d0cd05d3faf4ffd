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

    using Sums = Vector<float, 3>;
    CF_DEVICE void add(int x, Sums& total, Sums& highest) const {
        CF_UNROLL
        for (int c = 0; c < 3; c++) {
            total[c] += sums[c][x];
            highest[c] = max(highest[c], peaks[c][x >> 1]);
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

// The same for NV12, in integers.
struct Nv12Columns {
    using Sums = Vector<uint32_t, 3>;
    struct alignas(16) Run {
        uint32_t pairs[run_pixels / 2]; // of 16-bit sums
    };
    Run luma[shrink_runs];
    Run chroma[shrink_runs];
    uint8_t peaks[shrink_columns / 2];

    CF_DEVICE void add(int x, Sums& sums, Sums& highest) const {
        const auto pair_of = [&](const Run* runs) {
            return reinterpret_cast<const uint32_t*>(runs)[x >> 1];
        };
        sums[0] += pair_of(luma) >> 16 * (x & 1) & 0xFFFF;
        sums[1] += pair_of(chroma) & 0xFFFF;
        sums[2] += pair_of(chroma) >> 16;
        highest[0] = max<uint32_t>(highest[0], peaks[x >> 1]);
    }
};
static_assert(longest_side / grid_side * 0xFF <= 0xFFFF);

// Two sums to a word take a third of the operations.
template <class L>
CF_DEVICE void sum_columns(const Image& input, int x, int top, int bottom, Nv12Columns& columns) {
    constexpr int batch = 12; // all of a block at 4K
    constexpr int chroma_batch = batch / 2 + 1;
    const auto pair = [](const Words<2>& bytes, int i) {
        return permute_bytes(bytes.word[i / 2], 0, i % 2 == 0 ? 0x4140 : 0x4342);
    };
    Nv12Columns::Run luma{};
    Nv12Columns::Run chroma{};
    uint32_t peaks[run_pixels] = {}; // in the upper half
    for (int y = top; y < bottom; y += batch) {
        const int end = min(y + batch, bottom);
        const uint8_t* const luma_start = input.row<uint8_t>(0, y) + x;
        const uint8_t* const chroma_start = input.row<uint8_t>(1, y >> 1) + x;
        Words<2> luma_rows[batch] = {};
        Words<2> chroma_rows[chroma_batch] = {};
        const auto rows_covered = [&](int row) {
            const int first = (y & ~1) + 2 * row;
            return min(first + 2, end) - max(first, y);
        };
        CF_UNROLL
        for (int row = 0; row < batch; row++)
            if (y + row < end)
                luma_rows[row] = load<Words<2>>(luma_start + ptrdiff_t{row} * input.pitch[0]);
        CF_UNROLL
        for (int row = 0; row < chroma_batch; row++)
            if (rows_covered(row) > 0)
                chroma_rows[row] = load<Words<2>>(chroma_start + ptrdiff_t{row} * input.pitch[1]);
        CF_UNROLL
        for (const Words<2>& row : luma_rows) {
            CF_UNROLL
            for (int i = 0; i < run_pixels / 2; i++) {
                const uint32_t both = pair(row, i);
                luma.pairs[i] += both;
                peaks[2 * i] = max(peaks[2 * i], both << 16);
                peaks[2 * i + 1] = max(peaks[2 * i + 1], both);
            }
        }
        CF_UNROLL
        for (int row = 0; row < chroma_batch; row++) {
            CF_UNROLL
            for (int i = 0; i < run_pixels / 2; i++)
                chroma.pairs[i] += pair(chroma_rows[row], i) * rows_covered(row);
        }
    }
    write_whole(columns.luma + thread_x(), luma);
    write_whole(columns.chroma + thread_x(), chroma);
    CF_UNROLL
    for (int i = 0; i < run_pixels; i += 2)
        columns.peaks[(thread_x() * run_pixels + i) / 2] =
            max(peaks[i], x + i + 1 < input.width ? peaks[i + 1] : 0) >> 16;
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

    const int cells = ceil_div(width, grid.scale());
    const int i = thread_y() * shrink_runs + thread_x();
    if (i >= align_up(4 * cells, warp_size))
        return;
    const int cell = min(i / 4, cells - 1);
    const Half& columns = halves[i / 2 % 2];
    const int begin = block_start(cell * grid.scale(), i % 2, grid.block, width);
    const int end = min(begin + grid.block, width);
    typename Half::Sums totals{};
    typename Half::Sums highest{};
    CF_UNROLL_OPEN(2)
    for (int x = begin; x < end; x++)
        columns.add(x, totals, highest);
    Vector<float, 3> sums;
    Rgb peaks;
    CF_UNROLL
    for (int c = 0; c < 3; c++) {
        sums[c] = static_cast<float>(totals[c]);
        peaks.value[c] = static_cast<float>(highest[c]);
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
    shrink<L, Columns>(args);
}

CF_KERNEL(dehaze_shrink_nv12, 2 * shrink_runs, 3) {
    ShrinkArgs known = args;
    assume_sdr_nv12(known.input.format, known.colour);
    shrink<layout::Semiplanar8, Nv12Columns>(known);
}

} // namespace cf::dehaze
