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

// Of those, across as many columns as a block has.
template <class Sample>
struct Windows {
    uint32_t* sums;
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

// Samples that are worked on at once, in registers. Rows have room for as many more.
constexpr int chunk = 64;

// Combines each sample with the `count` - 1 that follow it in its component. Doing that for all
// takes less time than for each block alone, since it fills the vectors.
template <class From, class To, class Combine>
void slide(const From* columns, int samples, int step, int count, To* windows, Combine combine) {
    widely_vectorised([=] {
        for (int first = 0; first < samples - (count - 1) * step; first += chunk) {
            To own[chunk] = {};
            for (int k = 0; k < count; k++) {
                const From* const from = columns + (first + k * step);
#pragma omp simd
                for (int i = 0; i < chunk; i++)
                    own[i] = combine(own[i], from[i]);
            }
            std::copy_n(own, chunk, windows + first);
        }
    });
}

// Component c of a row of blocks. Subsampled chroma counts once for each of its pixels.
template <class Sample>
void sum_blocks(const Image& input, const Grid& grid, int c, Columns<Sample> columns,
                Windows<Sample> windows, BlockRow& blocks) {
    const int log2_w = input.format.log2_w(c);
    const int step = input.format.step(c);
    const int position = input.format.position[c];
    const int side = grid.block;
    const auto at = [=](int x) { return (x >> log2_w) * step + position; };
    const int whole = input.width / side;
    const int peaked = input.format.is_chroma(c) ? 0 : whole;
    if (log2_w == 0 || side % 2 == 0) {
        const ptrdiff_t stride = (side >> log2_w) * step;
#pragma GCC unroll 4
        for (int i = 0; i < whole; i++)
            blocks.sums[c][i] = windows.sums[i * stride + position] << log2_w;
#pragma GCC unroll 4
        for (int i = 0; i < peaked; i++)
            blocks.peaks[c][i] = windows.peaks[i * stride + position];
    } else {
        // A pixel at one end shares its chroma with the next block.
        for (int i = 0; i < whole; i++) {
            const int begin = i * side;
            const int single = i % 2 == 1 ? begin : begin + side - 1;
            const int pairs = side > 1 ? windows.sums[at(begin + i % 2)] : 0;
            blocks.sums[c][i] = 2 * pairs + columns.sums[at(single)];
        }
    }
    for (int i = whole; i < 2 * grid.width; i++) {
        const int begin = block_start(i / 2 * grid.scale(), i % 2, side, input.width);
        blocks.sums[c][i] = blocks.peaks[c][i] = 0;
        for (int x = begin; x < min(begin + side, input.width); x++) {
            blocks.sums[c][i] += columns.sums[at(x)];
            blocks.peaks[c][i] = max<int>(blocks.peaks[c][i], columns.peaks[at(x)]);
        }
    }
}

// The most that a row of one plane has, in whole cache lines.
ptrdiff_t row_samples(const Grid& grid) {
    return align_up(4 * grid.width * grid.scale(), chunk) + 2 * chunk;
}

template <class Stored>
void shrink_half(const Image& input, const Grid& grid, int top, uint32_t* memory,
                 BlockRow& blocks) {
    using Sample = Code<Stored>;
    const Format& format = input.format;
    const int bottom = min(top + grid.block, input.height);
    const auto row = [&](int index) { return memory + index * row_samples(grid); };
    const Columns<Sample> columns{reinterpret_cast<Sum<Sample>*>(row(0)),
                                  reinterpret_cast<Sample*>(row(1))};
    const Windows<Sample> windows{row(2), reinterpret_cast<Sample*>(row(3))};
    for (int c = 0; c < 3; c++) {
        if (format.owns_plane(c)) {
            sum_columns<Stored>(input, c, top, bottom, columns);
            const int step = format.step(c);
            const int samples = input.component_width(c) * step;
            const int count = grid.block >> format.log2_w(c);
            slide(columns.sums, samples, step, count, windows.sums,
                  [](uint32_t sum, uint32_t more) { return sum + more; });
            if (!format.is_chroma(c))
                slide(columns.peaks, samples, step, count, windows.peaks,
                      [](Sample a, Sample b) { return max(a, b); });
        }
        sum_blocks(input, grid, c, columns, windows, blocks);
    }
    const int whole = input.width / grid.block;
    std::fill_n(blocks.pixels, whole, grid.block * (bottom - top));
    for (int i = whole; i < 2 * grid.width; i++) {
        const int begin = block_start(i / 2 * grid.scale(), i % 2, grid.block, input.width);
        blocks.pixels[i] = min(grid.block, input.width - begin) * (bottom - top);
    }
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
    return 4 * row_samples(grid) * sizeof(uint32_t);
}

void shrink(Cpu& cpu, const Job& job, const Grid& grid, const StripeScratch& scratch,
            CellPlanes cells) {
    const Image& input = job.input;
    cpu.in_stripes(grid.height, [&](Stripe rows) {
        BlockRow halves[2] = {};
        for (int y = rows.begin; y < rows.end; y++) {
            for (int half = 0; half < 2; half++)
                with_sample_type(input.format, [&](auto sample) {
                    shrink_half<decltype(sample)>(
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
