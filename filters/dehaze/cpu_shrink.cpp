// SPDX-License-Identifier: LGPL-2.1-or-later
// The first full-size pass of mode=auto on the CPU: sums down columns, then across blocks.
#include <algorithm>
#include <bit>
#include <functional>

#include "filters/core/sample.h"
#include "filters/cpu/prefetch.h"
#include "filters/cpu/rows.h"
#include "filters/dehaze/cpu.h"
#include "filters/dehaze/cpu_fields.h"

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
template <class Sample, class Total>
struct Windows {
    Total* sums;
    Sample* peaks;
};

// Of each component's codes, along one row of blocks.
struct alignas(64) BlockRow {
    int sums[3][2 * grid_side];
    int peaks[3][2 * grid_side];
    int pixels[2 * grid_side];
};

// Samples that are worked on at once, in registers. The scratch rows have room for as many more.
constexpr int chunk = 64;

// Adds the pixel rows from `top` to `bottom`, with chroma repeated. The next as many load
// meanwhile.
template <class Sample>
void sum_columns(const Image& image, int c, int top, int bottom, Columns<Code<Sample>> columns) {
    widely_vectorised([=, &image, format = image.format] {
        const int log2_h = format.log2_h(c);
        const ptrdiff_t ahead = ptrdiff_t{image.pitch[c]} * ((bottom - top + log2_h) >> log2_h);
        const auto add_rows = [&](ptrdiff_t first, int count) {
            Sum<Code<Sample>> sums[chunk] = {};
            Code<Sample> peaks[chunk] = {};
            for (int y = top; y < bottom; y++) {
                const Sample* const row = image.row<Sample>(c, y >> log2_h) + first;
                Upcoming{row, 1}.prefetch(ahead, chunk * sizeof(Sample));
#pragma omp simd
                for (int i = 0; i < count; i++) {
                    Code<Sample> code;
                    if constexpr (std::is_same_v<Sample, float>)
                        code = round_small(saturate(row[i]) * float_peak);
                    else
                        code = code_of(row[i], format);
                    sums[i] += code;
                    peaks[i] = max(peaks[i], code);
                }
            }
            std::copy_n(sums, chunk, columns.sums + first);
            std::copy_n(peaks, chunk, columns.peaks + first);
        };
        const int samples = image.component_width(c) * format.step(c);
        int first = 0;
        for (; first + chunk <= samples; first += chunk)
            add_rows(first, chunk);
        if (first < samples)
            add_rows(first, samples - first);
    });
}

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

struct Greater {
    template <class T>
    T operator()(T a, T b) const {
        return max(a, b);
    }
};

// The first `T` of every third `Word`.
template <class Word, class T>
void pick_thirds(const T* from, int count, int factor, int* to) {
    widely_vectorised([=] {
        constexpr int spare_bits =
            std::endian::native == std::endian::little ? 0 : 8 * (sizeof(Word) - sizeof(T));
        CF_NO_OVERLAP
        for (ptrdiff_t i = 0; i < count; i++) {
            Word word;
            __builtin_memcpy(&word, reinterpret_cast<const char*>(from) + i * 3 * sizeof word,
                             sizeof word);
            to[i] = static_cast<T>(word >> spare_bits) * factor;
        }
    });
}

// Takes one value in `stride`. Compilers vectorise a stride of three, which serves 1080p and 4K.
template <class T>
void pick(const T* from, ptrdiff_t stride, int count, int factor, int* to) {
    const size_t bytes = stride * sizeof(T);
    if constexpr (sizeof(T) <= 2) {
        if (bytes == 3 * sizeof(uint16_t))
            return pick_thirds<uint16_t>(from, count, factor, to);
        if (bytes == 3 * sizeof(uint32_t))
            return pick_thirds<uint32_t>(from, count, factor, to);
    }
#pragma GCC unroll 4
    for (int i = 0; i < count; i++)
        to[i] = from[i * stride] * factor;
}

// Component c of a row of blocks. Subsampled chroma counts once for each of its pixels.
template <class Sample, class Total>
void sum_blocks(const Image& input, const Grid& grid, int c, Columns<Sample> columns,
                Windows<Sample, Total> windows, BlockRow& blocks) {
    const int log2_w = input.format.log2_w(c);
    const int step = input.format.step(c);
    const int position = input.format.position[c];
    const int side = grid.block;
    const auto at = [=](int x) { return (x >> log2_w) * step + position; };
    const int whole = input.width / side;
    const int peaked = input.format.is_chroma(c) ? 0 : whole;
    if (log2_w == 0 || side % 2 == 0) {
        const ptrdiff_t stride = (side >> log2_w) * step;
        const int repeats = 1 + log2_w;
        pick(windows.sums + position, stride, whole, repeats, blocks.sums[c]);
        pick(windows.peaks + position, stride, peaked, 1, blocks.peaks[c]);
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

// `Total` holds the sum of a block.
template <class Stored, class Total>
void shrink_half(const Image& input, const Grid& grid, int top, uint32_t* memory,
                 BlockRow& blocks) {
    using Sample = Code<Stored>;
    const Format& format = input.format;
    const int bottom = min(top + grid.block, input.height);
    const auto row = [&](int index) { return memory + index * row_samples(grid); };
    const Columns<Sample> columns{reinterpret_cast<Sum<Sample>*>(row(0)),
                                  reinterpret_cast<Sample*>(row(1))};
    const Windows<Sample, Total> windows{reinterpret_cast<Total*>(row(2)),
                                         reinterpret_cast<Sample*>(row(3))};
    for (int c = 0; c < 3; c++) {
        if (format.owns_plane(c)) {
            sum_columns<Stored>(input, c, top, bottom, columns);
            const int step = format.step(c);
            const int samples = input.component_width(c) * step;
            const int count = grid.block >> format.log2_w(c);
            slide(columns.sums, samples, step, count, windows.sums, std::plus<Total>());
            if (!format.is_chroma(c))
                slide(columns.peaks, samples, step, count, windows.peaks, Greater());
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
        alignas(64) float colours[2][3][2 * grid_side];
        for (int half = 0; half < 2; half++) {
            const BlockRow& row = halves[half];
            CF_NO_OVERLAP
            for (ptrdiff_t x = 0; x < ptrdiff_t{2} * count; x++) {
                Vector<float, 3> sums;
                for (int c = 0; c < 3; c++)
                    sums[c] = static_cast<float>(row.sums[c][x]) * unit;
                const Rgb own = block_colour(colour, sums, row.pixels[x]);
                for (int c = 0; c < 3; c++)
                    colours[half][c][x] = own.value[c];
            }
        }
        FieldRows<Mean> means;
        FieldRows<Extremes> extremes;
        CF_NO_OVERLAP
        for (ptrdiff_t x = 0; x < count; x++) {
            Block blocks[4];
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++) {
                const BlockRow& row = halves[i / 2];
                const ptrdiff_t at = 2 * x + i % 2;
                for (int c = 0; c < 3; c++) {
                    blocks[i].colour.value[c] = colours[i / 2][c][at];
                    blocks[i].peaks.value[c] = static_cast<float>(row.peaks[c][at]) * unit;
                }
            }
            const Cell cell = cell_of(colour, model, blocks);
            means.set(x, cell.mean);
            extremes.set(x, cell.extremes);
            cells.peaks[x] = cell.peak;
        }
        means.copy_to(cells.means, count);
        extremes.copy_to(cells.extremes, count);
    });
}

} // namespace

size_t shrink_scratch(const Grid& grid) {
    return 4 * row_samples(grid) * sizeof(uint32_t);
}

void shrink(Cpu& cpu, const Job& job, const Grid& grid, const StripeScratch& scratch,
            CellPlanes cells) {
    const Image& input = job.input;
    auto* shrink_row = shrink_half<uint8_t, uint16_t>;
    if (input.format.sample_bytes > 1 || grid.block * grid.block * UINT8_MAX > UINT16_MAX)
        with_sample_type(input.format, [&](auto sample) {
            shrink_row = shrink_half<decltype(sample), uint32_t>;
        });
    cpu.in_stripes(grid.height, [&](Stripe rows) {
        BlockRow halves[2] = {};
        for (int y = rows.begin; y < rows.end; y++) {
            for (int half = 0; half < 2; half++)
                shrink_row(input, grid,
                           block_start(y * grid.scale(), half, grid.block, input.height),
                           scratch.of<uint32_t>(rows), halves[half]);
            const int first = y * grid.width;
            (job.is_hdr() ? make_cells<true> : make_cells<false>)(job, halves, grid.width,
                                                                  {cells.means + first,
                                                                   cells.extremes + first,
                                                                   cells.peaks + first});
        }
    });
}

} // namespace cf::dehaze
