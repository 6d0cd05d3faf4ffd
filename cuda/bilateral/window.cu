// SPDX-License-Identifier: LGPL-2.1-or-later
// out(p) = sum w c(q) / sum w over the pixels q of the window that lie in the frame, where
// w = exp(-|p - q|^2 / (2 sigmaS^2) - |c(p) - c(q)|^2 / (2 sigmaR^2)).
//
// A block stages the pixels around its tile in shared memory, as scaled floats, so every depth
// costs the same. A large window goes through in chunks of rows. A thread takes 2x2 pixels and
// meets their neighbours two at a time: in 4:2:0 these eight taps share one load and one chroma
// distance, which leaves the GPU's rate of exponentials as the limit.
#include "cuda/common/entry.h"
#include "cuda/common/pixel_run.h"
#include "filters/bilateral/math/kernels.h"
#include "filters/core/sample.h"
#include "filters/core/vector.h"

namespace cf::bilateral {
namespace {

// "Luma" is component 0 and "chroma" the others, in RGB too.
template <int components, int chroma_log2_w, int chroma_log2_h>
struct Sampling {
    static constexpr int chromas = components - 1;
    static constexpr int log2_w = chroma_log2_w;
    static constexpr int log2_h = chroma_log2_h;
    static constexpr int slots = chromas > 0 && log2_w == 0 ? 2 : 1;
};

struct alignas(slot_bytes) Slot : Vector<float, 4> {};

// Two neighbouring pixels: both lumas, then the chroma of the first, then any of the second.
template <class S>
struct Pair {
    Slot slot[S::slots];

    static CF_DEVICE int index(int c, int i) { return c == 0 ? i : 1 + c + 2 * (i >> S::log2_w); }
    CF_DEVICE float& at(int c, int i) { return slot[index(c, i) / 4][index(c, i) % 4]; }
};

// The chunk in shared memory. A row holds the first slots of its pairs, and then any second ones.
template <class S>
class Stage {
public:
    CF_DEVICE Stage(const Args& args, int first_row, int pair)
        : pairs_(args.window.row_pairs()),
          slots_(static_cast<Slot*>(dynamic_shared()) + first_row * S::slots * pairs_ + pair) {}

    CF_DEVICE Pair<S> get(int offset) const {
        Pair<S> pair;
        CF_UNROLL
        for (int s = 0; s < S::slots; s++)
            pair.slot[s] = slots_[s * pairs_ + offset];
        return pair;
    }
    CF_DEVICE void set(int offset, const Pair<S>& pair) const {
        CF_UNROLL
        for (int s = 0; s < S::slots; s++)
            slots_[s * pairs_ + offset] = pair.slot[s];
    }

private:
    int pairs_;
    Slot* slots_;
};

template <class S, class L>
CF_DEVICE void stage_run(const Args& args, int x, int y, const Stage<S>& stage) {
    const Image& input = args.input;
    const int inside = x < 0 ? 0 : input.width - x;
    PixelRun<L> run;
    if (inside > 0)
        run.read(input, x, y, S::chromas > 0);
    CF_UNROLL
    for (int first = 0; first < run_pixels; first += 2) {
        Pair<S> pair{};
        CF_UNROLL
        for (int i = 0; i < 2; i++) {
            CF_UNROLL
            for (int c = 0; c <= S::chromas; c++)
                pair.at(c, i) = run.at(input.format, c, first + i) * args.range_scale;
            if (first + i >= inside)
                pair.at(0, i) = outside;
        }
        stage.set(first / 2, pair);
    }
}

template <class S>
CF_DEVICE void stage_rows(const Args& args, int begin, int end) {
    const int left = block_x() * tile_columns - args.window.halo;
    const int runs = args.window.row_pairs() * 2 / run_pixels;
    const float share = fast_reciprocal(static_cast<float>(runs));
    with_colour_layout(args.input.format, [&](auto layout) {
        using L = decltype(layout);
        constexpr bool is_taken =
            !L::is_float && (L::pixel_samples == 1 || sizeof(typename L::Sample) == 1);
        if constexpr (is_taken && L::log2_chroma_w == S::log2_w &&
                      (S::chromas > 0 || L::packing == Packing::planar)) {
            for (int index = thread_y() * warp_size + thread_x(); index < runs * (end - begin);
                 index += tile_warps * warp_size) {
                const auto row = static_cast<int>((static_cast<float>(index) + 0.5f) * share);
                const int column = (index - row * runs) * run_pixels;
                stage_run<S, L>(args, left + column, begin + row, {args, row, column / 2});
            }
        }
    });
}

// Which taps of a pair count, as bits: the left pixel's first and second, then the right pixel's.
constexpr int all_taps = 0b1111;

// A thread's 2x2 pixels. It sums differences from them, which keeps large windows precise.
template <class S>
class Square {
public:
    CF_DEVICE Square(const Args& args, int x, int y) : args_(args), x_(x), y_(y) {}

    // Each of these takes what it needs of the staged rows, from `begin` to `end`.
    CF_DEVICE void take_centres(int begin, int end) {
        CF_UNROLL
        for (int row = 0; row < 2; row++)
            if (y_ + row >= begin && y_ + row < end)
                centre_[row] =
                    Stage<S>(args_, y_ + row - begin, thread_x()).get(args_.window.halo / 2);
    }
    template <bool odd_radius>
    CF_DEVICE void add_rows(int begin, int end) {
        const int radius = args_.window.radius;
        add_row<odd_radius, 0, 1>(begin, end, -radius);
        CF_NO_UNROLL
        for (int rows = 1 - radius; rows <= radius; rows++)
            add_row<odd_radius, 0, 2>(begin, end, rows);
        add_row<odd_radius, 1, 2>(begin, end, radius + 1);
    }

    CF_DEVICE void write() {
        const Image& output = args_.output;
        const Format& format = output.format;
        const float to_code = fast_reciprocal(args_.range_scale);
        with_integer_sample(format, [&](auto sample) {
            using Sample = decltype(sample);
            for_each_sample([&](int c, int row, int i, int across, int down) {
                if (row == 1 && y_ + 1 == output.height)
                    return;
                const float mean =
                    centre_[row].at(c, i) + sum_[c][row][i] * fast_reciprocal(weight_[row][i]);
                sample_at<Sample>(output, c, across, down) =
                    sample_of<Sample>(mean * to_code, format);
                if (S::slots == 2 && c == 0 && format.pixel_samples == 4) {
                    const int spare = 4 * across + format.position[alpha_component];
                    output.row<Sample>(0, down)[spare] = args_.input.row<Sample>(0, down)[spare];
                }
            });
        });
    }

private:
    static CF_DEVICE int log2_w(int c) { return c == 0 ? 0 : S::log2_w; }
    static CF_DEVICE int log2_h(int c) { return c == 0 ? 0 : S::log2_h; }

    // Calls visit(component, row, column, x, y), where x and y count the component's samples.
    template <class Visit>
    CF_DEVICE void for_each_sample(const Visit& visit) const {
        CF_UNROLL
        for (int c = 0; c <= S::chromas; c++) {
            CF_UNROLL
            for (int row = 0; row < 2 >> log2_h(c); row++) {
                CF_UNROLL
                for (int i = 0; i < 2 >> log2_w(c); i++)
                    visit(c, row, i, (x_ >> log2_w(c)) + i, (y_ >> log2_h(c)) + row);
            }
        }
    }

    // The row that lies `rows` below the top one, if it is staged. The pairs at both of its ends
    // lie partly outside the windows.
    template <bool odd_radius, int first_row, int end_row>
    CF_DEVICE void add_row(int begin, int end, int rows) {
        if (y_ + rows < begin || y_ + rows >= end)
            return;
        const Window& window = args_.window;
        const Stage<S> stage(args_, y_ + rows - begin,
                             thread_x() + (window.halo - window.radius) / 2);
        const float down = static_cast<float>(rows) * args_.space_scale;
        const float below = down - args_.space_scale;
        const float by_row[2] = {-down * down, -below * below};
        const int last = window.radius + odd_radius;
        float across = static_cast<float>(-last) * args_.space_scale;
        add_pair<odd_radius ? 0b0010 : 0b1011, first_row, end_row>(stage.get(0), by_row, across);
        CF_NO_UNROLL
        for (int pair = 1; pair < last; pair++)
            add_pair<all_taps, first_row, end_row>(stage.get(pair), by_row, across);
        add_pair<odd_radius ? 0b0100 : 0b1101, first_row, end_row>(stage.get(last), by_row, across);
    }

    // `across` is the scaled distance to the pair, and moves on to the next.
    template <int taps, int first_row, int end_row>
    CF_DEVICE void add_pair(Pair<S> pair, const float (&by_row)[2], float& across) {
        const float distance[3] = {across - args_.space_scale, across, across + args_.space_scale};
        across = distance[2] + args_.space_scale;
        CF_UNROLL
        for (int row = first_row; row < end_row; row++) {
            CF_UNROLL
            for (int tap = 0; tap < 4; tap++)
                if (taps >> tap & 1)
                    add_tap(row, tap / 2, pair, tap % 2, by_row[row],
                            distance[1 + tap % 2 - tap / 2]);
        }
    }

    // Pixel i of the row meets pixel j of the pair. The order of the terms lets the compiler share
    // the first ones among taps.
    CF_DEVICE void add_tap(int row, int i, Pair<S>& pair, int j, float exponent, float across) {
        float difference[S::chromas + 1];
        CF_UNROLL
        for (int c = S::chromas; c >= 0; c--) {
            if (c == 0)
                exponent = less_square(exponent, across);
            difference[c] = pair.at(c, j) - centre_[row >> log2_h(c)].at(c, i);
            exponent = less_square(exponent, difference[c]);
        }
        const float weight = fast_exp2(exponent);
        weight_[row][i] += weight;
        CF_UNROLL
        for (int c = 0; c <= S::chromas; c++)
            if (row < 2 >> log2_h(c) && i < 2 >> log2_w(c))
                sum_[c][row][i] += weight * difference[c];
    }

    static CF_DEVICE float less_square(float from, float value) { return from - value * value; }

    const Args& args_;
    int x_;
    int y_;
    Pair<S> centre_[2] = {};
    float sum_[S::chromas + 1][2][2] = {};
    float weight_[2][2] = {};
};

// Stages the rows from `top` to `bottom` that lie in the frame, and calls take(begin, end) for each
// chunk.
template <class S, class Take>
CF_DEVICE void for_each_chunk(const Args& args, int top, int bottom, const Take& take) {
    bottom = min(bottom, args.input.height);
    for (int begin = max(top, 0); begin < bottom; begin += args.window.chunk_rows) {
        const int end = min(begin + args.window.chunk_rows, bottom);
        stage_rows<S>(args, begin, end);
        sync_block();
        take(begin, end);
        if (args.window.is_chunked())
            sync_block();
    }
}

template <class S>
CF_DEVICE void filter_tile(const Args& args) {
    const int top = block_y() * tile_rows;
    const int x = block_x() * tile_columns + 2 * thread_x();
    const int y = top + 2 * thread_y();
    const bool inside = x < args.input.width && y < args.input.height;
    Square<S> square(args, x, y);
    if (args.window.is_chunked())
        for_each_chunk<S>(args, top, top + tile_rows,
                          [&](int begin, int end) { square.take_centres(begin, end); });
    for_each_chunk<S>(args, top - args.window.radius, top + tile_rows + args.window.radius,
                      [&](int begin, int end) {
                          if (!args.window.is_chunked())
                              square.take_centres(begin, end);
                          if (inside && args.window.radius % 2 == 0)
                              square.template add_rows<false>(begin, end);
                          else if (inside)
                              square.template add_rows<true>(begin, end);
                      });
    if (inside)
        square.write();
}

constexpr int threads = tile_warps * warp_size;
// On a multiprocessor. More would hide the staging better, but leave too few registers.
constexpr int blocks_per_sm = 4;

} // namespace

CF_KERNEL(bilateral_gray, threads, blocks_per_sm) {
    filter_tile<Sampling<1, 0, 0>>(args);
}
CF_KERNEL(bilateral_420, threads, blocks_per_sm) {
    filter_tile<Sampling<3, 1, 1>>(args);
}
CF_KERNEL(bilateral_422, threads, blocks_per_sm) {
    filter_tile<Sampling<3, 1, 0>>(args);
}
CF_KERNEL(bilateral_444, threads, blocks_per_sm) {
    filter_tile<Sampling<3, 0, 0>>(args);
}

} // namespace cf::bilateral
