// SPDX-License-Identifier: LGPL-2.1-or-later
// The first full-size pass of mode=auto on the CPU: sums down columns, then across blocks.
#include <algorithm>

#include "filters/core/sample.h"
#include "filters/cpu/rows.h"
#include "filters/dehaze/cpu.h"

namespace cf::dehaze {
namespace {

// Floats are summed as 16-bit codes.
template <class Sample>
using Code = std::conditional_t<sizeof(Sample) == 1, uint8_t, uint16_t>;
constexpr float float_peak = 65535;

// At 8 bits a block's rows fit in 16, which doubles the width of a vector.
template <class Sample>
using Sum = std::conditional_t<sizeof(Sample) == 1, uint16_t, uint32_t>;

// Of the samples of a plane, down one row of blocks.
template <class Sample>
struct Columns {
    Sum<Sample>* sums;
    Sample* peaks;
};

// Of each component's codes, along one row of blocks.
struct BlockRow {
    int sums[3][2 * grid_side];
    int peaks[3][2 * grid_side];
    int pixels[2 * grid_side];
};

// Adds the pixel rows from `top` to `bottom`, with chroma repeated.
template <class Sample>
void sum_columns(const Image& image, int c, int top, int bottom, Columns<Code<Sample>> columns) {
    const Format format = image.format;
    const int count = image.component_width(c) * format.step(c);
    std::fill_n(columns.sums, count, 0);
    std::fill_n(columns.peaks, count, 0);
    for (int y = top; y < bottom; y++) {
        prefetch_row(image, c, y + bottom - top);
        widely_vectorised([=, row = image.row<Sample>(c, y >> format.log2_h(c))] {
            CF_NO_OVERLAP
            for (int i = 0; i < count; i++) {
                Code<Sample> code;
                if constexpr (std::is_same_v<Sample, float>)
                    code = round_small(saturate(row[i]) * float_peak);
                else
                    code = code_of(row[i], format);
                columns.sums[i] += code;
                columns.peaks[i] = max(columns.peaks[i], code);
            }
        });
    }
}

// `columns` start at each component's first sample. A `Count` that is a constant unrolls the loop.
template <class L, class Sample, class Count>
void sum_block(const Columns<Sample> (&columns)[3], ptrdiff_t begin, Count count, int rows, int i,
               BlockRow& blocks) {
    int sums[3] = {};
    int peaks[3] = {};
    for (int column = 0; column < count; column++)
        for (int c = 0; c < 3; c++) {
            const ptrdiff_t x = begin + column;
            const ptrdiff_t at =
                c == 0 ? x * L::pixel_samples : (x >> L::log2_chroma_w) * L::chroma_step;
            sums[c] += static_cast<int>(columns[c].sums[at]);
            if (c == 0 || L::may_be_rgb)
                peaks[c] = max<int>(peaks[c], columns[c].peaks[at]);
        }
    for (int c = 0; c < 3; c++) {
        blocks.sums[c][i] = sums[c];
        blocks.peaks[c][i] = peaks[c];
    }
    blocks.pixels[i] = count * rows;
}

template <class L, class Sample>
void sum_blocks(const Grid& grid, const Columns<Sample> (&columns)[3], int width, int rows,
                BlockRow& blocks) {
    int i = 0;
    const auto whole_blocks_of = [&](auto side) {
        for (; side == grid.block && i < width / side; i++)
            sum_block<L>(columns, ptrdiff_t{i} * side, side, rows, i, blocks);
    };
    // Those of 720p, 1080p and 4K. A loop this short spends most of its time on counting.
    whole_blocks_of(std::integral_constant<int, 4>{});
    whole_blocks_of(std::integral_constant<int, 6>{});
    whole_blocks_of(std::integral_constant<int, 12>{});
    for (; i < 2 * grid.width; i++) {
        const int begin = block_start(i / 2 * grid.scale(), i % 2, grid.block, width);
        sum_block<L>(columns, begin, min(grid.block, width - begin), rows, i, blocks);
    }
}

ptrdiff_t row_samples(const Grid& grid) {
    return ptrdiff_t{4} * grid.width * grid.scale();
}

template <class L>
void shrink_half(const Image& input, const Grid& grid, int top, uint32_t* memory,
                 BlockRow& blocks) {
    using Sample = Code<typename L::Sample>;
    const int bottom = min(top + grid.block, input.height);
    Columns<Sample> plane{};
    Columns<Sample> columns[3];
    for (int c = 0; c < 3; c++) {
        if (input.format.owns_plane(c)) {
            const ptrdiff_t start = c * row_samples(grid) / 4;
            plane = {reinterpret_cast<Sum<Sample>*>(memory) + start,
                     reinterpret_cast<Sample*>(memory + row_samples(grid)) + start};
            sum_columns<typename L::Sample>(input, c, top, bottom, plane);
        }
        columns[c] = {plane.sums + input.format.position[c],
                      plane.peaks + input.format.position[c]};
    }
    sum_blocks<L>(grid, columns, input.width, bottom - top, blocks);
}

template <bool hdr>
void make_cells(const Job& job, const BlockRow (&halves)[2], int count, CellPlanes cells) {
    const float unit = job.input.format.is_float() ? 1 / float_peak : 1;
    widely_vectorised([=, &halves, colour = job.colour, model = job.input.format.model] {
        // Once the compiler knows the transfer, the loop has no branch.
        if (hdr == (colour.transfer == Transfer::sdr))
            __builtin_unreachable();
        CF_NO_OVERLAP
        for (ptrdiff_t x = 0; x < count; x++) {
            Block blocks[4];
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++) {
                const BlockRow& row = halves[i / 2];
                const ptrdiff_t at = 2 * x + i % 2;
                Vector<float, 3> sums;
                for (int c = 0; c < 3; c++) {
                    sums[c] = static_cast<float>(row.sums[c][at]) * unit;
                    blocks[i].peaks.value[c] = static_cast<float>(row.peaks[c][at]) * unit;
                }
                blocks[i].colour = block_colour(colour, sums, row.pixels[at]);
            }
            const Cell cell = cell_of(colour, model, blocks);
            for (int c = 0; c < 3; c++) {
                cells.means[x].colour.value[c] = cell.mean.colour.value[c];
                cells.extremes[x].darkest.value[c] = cell.extremes.darkest.value[c];
            }
            cells.means[x].edge = cell.mean.edge;
            cells.extremes[x].brightest = cell.extremes.brightest;
            cells.peaks[x] = cell.peak;
        }
    });
}

} // namespace

size_t shrink_scratch(const Grid& grid) {
    return row_samples(grid) * (sizeof(uint32_t) + sizeof(uint16_t));
}

void shrink(Cpu& cpu, const Job& job, const Grid& grid, const StripeScratch& scratch,
            CellPlanes cells) {
    const Image& input = job.input;
    cpu.in_stripes(grid.height, [&](Stripe rows) {
        for (int y = rows.begin; y < rows.end; y++) {
            BlockRow halves[2];
            for (int half = 0; half < 2; half++)
                with_colour_layout(input.format, [&](auto layout) {
                    shrink_half<decltype(layout)>(
                        input, grid, block_start(y * grid.scale(), half, grid.block, input.height),
                        scratch.of<uint32_t>(rows), halves[half]);
                });
            const int first = y * grid.width;
            (job.is_hdr() ? make_cells<true> : make_cells<false>)(job, halves, grid.width,
                                                                  {cells.means + first,
                                                                   cells.extremes + first,
                                                                   cells.peaks + first});
        }
    });
}

} // namespace cf::dehaze
