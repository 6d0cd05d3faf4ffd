// SPDX-License-Identifier: LGPL-2.1-or-later
// A window's rows are dealt out among the lanes of its cell, and compared four pixels at a time.
#include "cuda/common/entry.h"
#include "cuda/common/reduce.h"
#include "filters/tracker/math/search.h"

namespace cf::tracker {
namespace {

constexpr int row_words = window / 4;

CF_DEVICE int add_differences(int sum, uint32_t first, uint32_t second) {
#if CF_GPU
    asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(first), "r"(second));
#else
    for (int shift = 0; shift < 32; shift += 8)
        sum += __builtin_abs(static_cast<int>((first >> shift & 0xFF) - (second >> shift & 0xFF)));
#endif
    return sum;
}

// N words from any address.
template <int N>
CF_DEVICE Words<N> load_skewed(const uint8_t* global) {
    const auto skew = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(global) & 3);
    Words<N> words;
    auto low = load<uint32_t>(global - skew);
    CF_UNROLL
    for (int i = 0; i < N; i++) {
        const auto high = load<uint32_t>(global - skew + 4 * (i + 1));
        words.word[i] = permute_bytes(low, high, 0x3210 + 0x1111 * skew);
        low = high;
    }
    return words;
}

template <int N>
CF_DEVICE int byte_of(const Words<N>& words, int i) {
    return static_cast<int>(permute_bytes(words.word[i / 4], 0, 0x4440 + i % 4));
}

template <int Lanes>
class DeviceWindow {
public:
    static constexpr bool is_shared = Lanes > 1;

    CF_DEVICE DeviceWindow(const Search& search, int layer, int x, int y)
        : stride_(search.own.stride), own_(search.own.row(y + lane() % Lanes * rows) + x),
          other_(own_ + (search.others[layer] - search.own.origin)) {}

    CF_DEVICE int difference(int u, int v) const {
        Vector<int, 1> sum{};
        CF_UNROLL
        for (int j = 0; j < rows; j++) {
            const auto other = load_skewed<row_words>(other_ + (v + j) * stride_ + u);
            CF_UNROLL
            for (int i = 0; i < row_words; i++)
                sum[0] = add_differences(sum[0], own_word(j, i), other.word[i]);
        }
        return over_lanes(sum)[0];
    }

    CF_DEVICE Vector<int, 9> around(int u, int v) const {
        Vector<int, 9> sums{};
        CF_UNROLL
        for (int j = 0; j < rows + 2; j++) {
            const auto other = load_skewed<row_words + 1>(other_ + (v + j - 1) * stride_ + u - 1);
            CF_UNROLL
            for (int k = 0; k < 3 * row_words; k++) {
                const int i = k / 3, across = k % 3;
                const uint32_t word =
                    permute_bytes(other.word[i], other.word[i + 1], 0x3210 + 0x1111 * across);
                CF_UNROLL
                for (int down = 0; down < 3; down++)
                    if (j - down >= 0 && j - down < rows)
                        sums[3 * down + across] =
                            add_differences(sums[3 * down + across], own_word(j - down, i), word);
            }
        }
        return over_lanes(sums);
    }

    CF_DEVICE Moments moments(int u, int v) const {
        Moments sums{};
        Line above = line(-1, u, v), middle = line(0, u, v);
        CF_UNROLL_BY(2)
        for (int j = 0; j < rows; j++) {
            const Line below = line(j + 1, u, v);
            CF_UNROLL
            for (int i = 1; i <= window; i++) {
                const int across = middle.both[i + 1] - middle.both[i - 1];
                const int down = below.both[i] - above.both[i];
                const int change = 2 * byte_of(middle.own, i) - middle.both[i];
                sums = sums + Moments{{across * across, across * down, down * down, across * change,
                                       down * change}};
            }
            above = middle;
            middle = below;
        }
        return over_lanes(sums);
    }

private:
    static constexpr int rows = window / Lanes;

    // A row of the window, with a pixel more on each side.
    struct Line {
        Words<row_words + 1> own;
        int both[window + 2]; // the sum of the two frames
    };

    CF_DEVICE Line line(int j, int u, int v) const {
        Line line{load_skewed<row_words + 1>(own_ + j * stride_ - 1), {}};
        const auto other = load_skewed<row_words + 1>(other_ + (v + j) * stride_ + u - 1);
        CF_UNROLL
        for (int i = 0; i < window + 2; i++)
            line.both[i] = byte_of(line.own, i) + byte_of(other, i);
        return line;
    }

    CF_DEVICE uint32_t own_word(int j, int i) const {
        return load<uint32_t>(own_ + j * stride_ + 4 * i);
    }

    template <class Sums>
    static CF_DEVICE Sums over_lanes(const Sums& sums) {
        return reduce_warp<Lanes>(sums, [](const Sums& a, const Sums& b) { return a + b; });
    }

    int stride_;
    const uint8_t* own_;
    const uint8_t* other_;
};

template <int Lanes>
CF_DEVICE void search_cells(const Search& search) {
    const MotionGrid& grid = search.found;
    const int cells = grid.columns * grid.rows;
    const int thread = block_x() * search_threads + thread_x();
    if ((thread - lane()) / Lanes >= cells)
        return;
    // Lanes past the end repeat the last cell, since shuffles need the whole warp.
    const int cell = min(thread / Lanes, cells - 1);
    const int column = cell % grid.columns, row = cell / grid.columns;
    const CellMotion found =
        CellSearch<DeviceWindow<Lanes>>(search, block_y(), column, row).from_parents();
    if (thread == cell * Lanes)
        store(&grid.at(block_y(), column, row), found);
}

} // namespace

CF_KERNEL(tracker_search_top, top_threads) {
    struct Ranked {
        Candidate candidate;
        int square;
    };
    const int column = block_x() % args.found.columns, row = block_x() / args.found.columns;
    CellSearch<DeviceWindow<lanes_per_shared_cell>> cell(args, block_y(), column, row);
    const int square = min(thread_x() / lanes_per_shared_cell, top_squares - 1);
    const Ranked best =
        reduce_block(Ranked{cell.try_square(square), square}, [](const Ranked& a, const Ranked& b) {
            const int first = a.candidate.score, second = b.candidate.score;
            return first < second || (first == second && a.square < b.square) ? a : b;
        });
    if (thread_x() >= warp_size)
        return;
    const CellMotion found = cell.refined(best.candidate);
    if (thread_x() == 0)
        store(&args.found.at(block_y(), column, row), found);
}

CF_KERNEL(tracker_search_alone, search_threads, 3) {
    search_cells<1>(args);
}
CF_KERNEL(tracker_search_shared, search_threads) {
    search_cells<lanes_per_shared_cell>(args);
}

} // namespace cf::tracker
