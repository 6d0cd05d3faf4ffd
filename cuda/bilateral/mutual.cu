// SPDX-License-Identifier: LGPL-2.1-or-later
// The filter of window.cu for small windows in 4:2:0. Two pixels have the same weight in each
// other's mean, so it is found once and added to both, which halves the exponentials.
//
// A block walks down a strip of cells: 2x2 pixels with their chroma. A thread keeps the last few
// cells of its column in registers, with their sums. Each new cell goes into shared memory and
// visits the columns within its reach, one after the other. The threads at both ends of the strip
// miss some visitors, and write nothing.
#include "cuda/common/entry.h"
#include "filters/bilateral/math/kernels.h"
#include "filters/core/sample.h"
#include "filters/core/vector.h"

namespace cf::bilateral {
namespace {

struct alignas(16) Quad : Vector<float, 4> {};

// Values are scaled by range_scale. The sums are of differences from the cell's own values.
struct Cell {
    Quad luma;   // row by row
    Quad chroma; // U and V, and then their sums, which take the weights of the first pixel
    Quad weight;
    Quad sum;

    CF_DEVICE void clear_sums() {
        chroma[2] = chroma[3] = -0.0f; // adding to this takes no instruction
        weight = sum = {{{-0.0f, -0.0f, -0.0f, -0.0f}}};
    }
};

// The newest cell of each column, laid out so that neighbouring threads use neighbouring banks.
struct Visitors {
    Quad luma[strip_threads], chroma[strip_threads], weight[strip_threads], sum[strip_threads];

    CF_DEVICE Cell get(int i) const {
        return {read_whole(luma + i), read_whole(chroma + i), read_whole(weight + i),
                read_whole(sum + i)};
    }
    CF_DEVICE void set_sums(int i, const Cell& cell) {
        write_whole(chroma + i, cell.chroma);
        write_whole(weight + i, cell.weight);
        write_whole(sum + i, cell.sum);
    }
};

template <class Sample>
struct alignas(2 * sizeof(Sample)) SamplePair {
    Sample left, right;
};

// A cell as it lies in memory. It is read a row early, and unpacked when it is needed.
struct StoredCell {
    uint32_t luma[2];
    uint32_t chroma[2];
};

// For the cell at (x, y), or the nearest that the frame has.
CF_DEVICE StoredCell read_cell(const Image& image, int x, int y) {
    x = clamp(x, 0, (image.width - 1) / 2);
    y = clamp(y, 0, (image.height - 1) / 2);
    StoredCell stored;
    const auto read = [&](auto sample, auto pair) {
        CF_UNROLL
        for (int i = 0; i < 2; i++) {
            stored.luma[i] = image.row<decltype(pair)>(0, min(2 * y + i, image.height - 1))[x];
            stored.chroma[i] = sample_at<decltype(sample)>(image, 1 + i, x, y);
        }
    };
    if (image.format.sample_bytes == 1)
        read(uint8_t{}, uint16_t{});
    else
        read(uint16_t{}, uint32_t{});
    return stored;
}

CF_DEVICE Cell unpacked(const Args& args, const StoredCell& stored, int x, int y) {
    const Image& image = args.input;
    const Format& format = image.format;
    // A conversion would take the unit that the exponentials need.
    const auto scaled = [&](uint32_t bits, int index) {
        const uint32_t code =
            bits >> (format.shift + 8 * format.sample_bytes * index) & format.max_code();
        return (bit_cast<float>(code | 0x4B000000) - 0x1p23f) * args.range_scale;
    };
    Cell cell;
    CF_UNROLL
    for (int i = 0; i < 4; i++) {
        const bool inside =
            (x >= 0) & (2 * x + i % 2 < image.width) & (2 * y + i / 2 < image.height);
        cell.luma[i] = inside ? scaled(stored.luma[i / 2], i % 2) : outside;
    }
    cell.chroma = {{{scaled(stored.chroma[0], 0), scaled(stored.chroma[1], 0)}}};
    cell.clear_sums();
    return cell;
}

CF_DEVICE void write_cell(const Args& args, const Cell& cell, int x, int y) {
    const Image& image = args.output;
    const float to_code = fast_reciprocal(args.range_scale);
    float codes[6];
    CF_UNROLL
    for (int i = 0; i < 4; i++) {
        const float share = fast_reciprocal(cell.weight[i]);
        codes[i] = (cell.luma[i] + cell.sum[i] * share) * to_code;
        for (int c = 0; c < 2 && i == 0; c++)
            codes[4 + c] = (cell.chroma[c] + cell.chroma[2 + c] * share) * to_code;
    }
    with_integer_sample(image.format, [&](auto sample) {
        using Sample = decltype(sample);
        // A mean of codes needs no clamp.
        const auto stored = [&](int i) {
            return static_cast<Sample>(round_small(codes[i])
                                       << (sizeof(Sample) == 1 ? 0 : image.format.shift));
        };
        CF_UNROLL
        for (int i = 0; i < 2; i++) {
            if (i == 0 || 2 * y + 1 < image.height)
                image.row<SamplePair<Sample>>(0, 2 * y + i)[x] = {stored(2 * i), stored(2 * i + 1)};
            sample_at<Sample>(image, 1 + i, x, y) = stored(4 + i);
        }
    });
}

// The last rows of one column of cells. cells_[n] lies n rows above the newest.
template <int radius>
class Column {
public:
    static constexpr int reach = cell_reach<radius>;

    CF_DEVICE explicit Column(float space_scale) : falloff_(-space_scale * space_scale) {
        CF_UNROLL
        for (Cell& cell : cells_)
            cell = {{{{outside, outside, outside, outside}}}, {}, {}, {}};
    }

    CF_DEVICE void push(const Cell& cell) {
        CF_UNROLL
        for (int n = reach; n > 0; n--)
            cells_[n] = cells_[n - 1];
        cells_[0] = cell;
    }
    CF_DEVICE const Cell& oldest() const { return cells_[reach]; }

    // Has each column's newest cell meet all that lie within its reach and came before it. The rows
    // less than `nearest` above it may be left out. The whole block must call it.
    CF_DEVICE void meet_newest(Visitors& visitors, int nearest) {
        Cell& newest = cells_[0];
        meet_within(newest);
        meet_column(newest, 0, 0, max(nearest, 1));
        write_whole(visitors.luma + thread_x(), newest.luma);
        visitors.set_sums(thread_x(), newest);
        newest.clear_sums();
        sync_block();

        receive(visitors, -reach, -reach, nearest);
        CF_NO_UNROLL
        for (int right = 1 - reach; right < reach; right += right == -1 ? 2 : 1)
            if (reach > 1)
                receive(visitors, right, 0, nearest);
        receive(visitors, reach, reach, nearest);

        const Cell back = visitors.get(thread_x());
        CF_UNROLL
        for (int i = 0; i < 4; i++) {
            newest.weight[i] += back.weight[i];
            newest.sum[i] += back.sum[i];
            if (i >= 2)
                newest.chroma[i] += back.chroma[i];
        }
    }

private:
    // `rim` is `right` where the window's side may cut the cells, and otherwise 0.
    CF_DEVICE void receive(Visitors& visitors, int right, int rim, int nearest) {
        const int place = (thread_x() + right) & (strip_threads - 1);
        Cell visitor = visitors.get(place);
        meet_column(visitor, right, rim, max(nearest, right < 0 ? 1 : 0));
        visitors.set_sums(place, visitor);
        sync_block();
    }

    CF_DEVICE void meet_column(Cell& visitor, int right, int rim, int nearest) {
        Vector<float, 3> by_column;
        CF_UNROLL
        for (int i = 0; i < 3; i++) {
            const float across = 2 * static_cast<float>(right) + static_cast<float>(i - 1);
            by_column[i] = falloff_ * (across * across);
        }
        CF_UNROLL
        for (int n = 0; n <= reach; n++)
            if (n >= nearest || n == reach)
                meet(cells_[n], visitor, by_column, rim, n);
    }

    // `other` lies `down` cells lower. by_column has the exponents of its three distances across.
    CF_DEVICE void meet(Cell& own, Cell& other, const Vector<float, 3>& by_column, int rim,
                        int down) const {
        const float u = other.chroma[0] - own.chroma[0], v = other.chroma[1] - own.chroma[1];
        const float by_chroma = u * u + v * v;
        float own_first = -0.0f, other_first = -0.0f;
        CF_UNROLL
        for (int pair = 0; pair < 16; pair++) {
            const int i = pair / 4, j = pair % 4;
            const int columns = j % 2 - i % 2, rows = 2 * down + j / 2 - i / 2;
            if (rows > radius || max(2 * rim + columns, -2 * rim - columns) > radius)
                continue;
            const float difference = other.luma[j] - own.luma[i];
            const float weight =
                weight_of(by_column[1 + columns] - by_chroma, rows * rows, difference);
            (i == 0 ? own_first : own.weight[i]) += weight;
            (j == 0 ? other_first : other.weight[j]) += weight;
            own.sum[i] += weight * difference;
            other.sum[j] -= weight * difference;
        }
        own.weight[0] += own_first;
        own.chroma[2] += own_first * u;
        own.chroma[3] += own_first * v;
        other.weight[0] += other_first;
        other.chroma[2] -= other_first * u;
        other.chroma[3] -= other_first * v;
    }

    CF_DEVICE void meet_within(Cell& cell) const {
        cell.weight = {{{1, 1, 1, 1}}};
        CF_UNROLL
        for (int pair = 0; pair < 16; pair++) {
            const int i = pair / 4, j = pair % 4;
            if (i >= j)
                continue;
            const float difference = cell.luma[j] - cell.luma[i];
            const float weight = weight_of(-0.0f, i + j == 3 ? 2 : 1, difference);
            cell.weight[i] += weight;
            cell.weight[j] += weight;
            cell.sum[i] += weight * difference;
            cell.sum[j] -= weight * difference;
        }
    }

    CF_DEVICE float weight_of(float exponent, int squared_distance, float difference) const {
        if (squared_distance > 0)
            exponent += falloff_ * static_cast<float>(squared_distance);
        return fast_exp2(exponent - difference * difference);
    }

    float falloff_; // the exponent at a distance of one pixel
    Cell cells_[reach + 1];
};

template <int radius>
CF_DEVICE void filter_strip(const MutualArgs& args) {
    constexpr int reach = cell_reach<radius>;
    CF_SHARED Visitors visitors;
    const int x = block_x() * (strip_threads - 2 * reach) - reach + thread_x();
    const bool writes =
        thread_x() >= reach && thread_x() < strip_threads - reach && 2 * x < args.input.width;
    const int rows = (args.input.height + 1) / 2;
    const int top = block_y() * args.band_cells, bottom = min(top + args.band_cells, rows);

    Column<radius> column(args.space_scale);
    const int first = max(top - reach, 0);
    StoredCell next = read_cell(args.input, x, first);
    CF_NO_UNROLL
    for (int y = first; y < bottom + reach; y++) {
        column.push(unpacked(args, next, x, y));
        next = read_cell(args.input, x, y + 1);
        // Below the band, a tall column leaves out what it can. The branches for that would slow
        // the others.
        if (reach > 2 && y >= bottom && y < rows)
            column.meet_newest(visitors, y - bottom + 1);
        else if (y >= top && y < rows)
            column.meet_newest(visitors, 0);
        if (writes && y - reach >= top)
            write_cell(args, column.oldest(), x, y - reach);
    }
}

} // namespace

CF_KERNEL(bilateral_mutual1, strip_threads, strips_per_sm<1>) {
    filter_strip<1>(args);
}
CF_KERNEL(bilateral_mutual2, strip_threads, strips_per_sm<2>) {
    filter_strip<2>(args);
}
CF_KERNEL(bilateral_mutual3, strip_threads, strips_per_sm<3>) {
    filter_strip<3>(args);
}
CF_KERNEL(bilateral_mutual4, strip_threads, strips_per_sm<4>) {
    filter_strip<4>(args);
}
CF_KERNEL(bilateral_mutual5, strip_threads, strips_per_sm<5>) {
    filter_strip<5>(args);
}
CF_KERNEL(bilateral_mutual6, strip_threads, strips_per_sm<6>) {
    filter_strip<6>(args);
}
CF_KERNEL(bilateral_mutual7, strip_threads, strips_per_sm<7>) {
    filter_strip<7>(args);
}

} // namespace cf::bilateral
