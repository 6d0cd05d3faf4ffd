// SPDX-License-Identifier: LGPL-2.1-or-later
// The search for large steps. The edges of a tile's blocks cut it into cells, and each cell's sums
// are taken once, with a row of offsets side by side in vectors. A block's sums are a difference of
// the running totals at its corners, so no pixel is multiplied twice, and none between the blocks.
#pragma once

#include <cstring>
#include <type_traits>

#include "filters/blockmatch/cpu_peaks.h"
#include "filters/blockmatch/cpu_tile.h"
#include "filters/blockmatch/windows.h"
#include "filters/cpu/unaligned.h"
#include "filters/cpu/vectorised.h"

namespace cf::blockmatch {

constexpr int least_sparse_step = 4;

// Below that, cells are too small to repay their totals, or too many blocks are under way at once.
inline bool is_sparse(int block, int step) {
    return step >= least_sparse_step && block <= 16 * step;
}

// With gaps, each of an Overlap's six sums is a correlation of a power of each image.
struct Powers {
    int first, second;
};
constexpr Powers overlap_terms[] = {{1, 1}, {2, 0}, {0, 2}, {0, 0}, {1, 0}, {0, 1}};

struct SparseScratch {
    static constexpr int lanes = 24;
    static constexpr int max_window = lanes - 1;

    SparseScratch(Arena& arena, int block, int radius, int step) {
        const int tile = tile_side(block);
        const int window = window_side(radius, max_window);
        const int side = tile + block + lanes;
        first = arena.region(side);
        second = arena.region(side);
        for (void*& plane : powers)
            plane = arena.take<uint64_t>(area(side, side));
        const size_t row_of_blocks =
            area(ceil_div(tile, step), window * lanes) * std::size(overlap_terms);
        totals = arena.take<uint64_t>(row_of_blocks);
        at_tops = arena.take<uint64_t>(row_of_blocks * (block / step + 1));
        second_spreads = arena.take<Spread>(area(tile + window, tile + window));
    }

    Region first, second;
    void* powers[6]; // 0, 1 and 2 of each image
    void* totals;    // for each column of blocks, over all the rows so far
    void* at_tops;   // what those were at the top of each row of blocks that is under way
    Spread* second_spreads;
};

#if CF_X86
using Words [[gnu::vector_size(32)]] = uint32_t;

// Adds to sums[i] the products of a row of `count` words of p, and of q moved by i. Each word holds
// two samples, of which `kept` may mask one. GCC does not find this instruction by itself.
template <int Vectors>
[[gnu::target("avx2")]] void add_pair_products(Words (&sums)[Vectors], const uint32_t* p,
                                               const uint32_t* q, int count, uint32_t kept) {
    using Halves = int16_t __attribute__((vector_size(sizeof(Words))));
    const Words mask = Words{} + kept;
#pragma GCC unroll 4
    for (int x = 0; x < count; x++) {
        const auto own = Halves((Words{} + p[x]) & mask);
        for (ptrdiff_t k = 0; k < Vectors; k++) {
            Halves others;
            std::memcpy(&others, q + x + 8 * k, sizeof others);
            sums[k] += Words(__builtin_ia32_pmaddwd256(own, others));
        }
    }
}
#endif

// Any `Sum` is exact: uint32_t for bytes, double up to 16 bits, and otherwise uint64_t.
template <class Sum>
class SparseSearch {
public:
    SparseSearch(const Search& search, const SparseScratch& scratch, const Rect& pixels,
                 Shift centre, bool has_gaps)
        : search_(search), scratch_(scratch), pixels_(pixels), centre_(centre),
          peaks_(search, centre, {1, lanes}), step_(search.field.step),
          columns_(ceil_div(pixels.width(), step_)),
          terms_(has_gaps ? std::size(overlap_terms) : 1),
          has_pairs_(can_pair && !has_gaps && allowed_simd >= Simd::avx2) {}

    void walk() {
        vectorised([this] { load(); });
        const size_t row_size = area(columns_ * terms_, search_.window.height() * lanes);
        std::fill_n(totals(), row_size, Sum{});
        const auto at_top = [&](int row) {
            return static_cast<Sum*>(scratch_.at_tops) +
                   row % (search_.block / step_ + 1) * row_size;
        };
        between_edges(
            ceil_div(pixels_.height(), step_), [&](int top, int bottom) { add_band(top, bottom); },
            [&](int row) { std::copy_n(totals(), row_size, at_top(row)); },
            [&](int row) {
                vectorised([this, row, above = at_top(row)] {
                    for (int column = 0; column < columns_; column++)
                        finish({pixels_.left + column * step_, pixels_.top + row * step_},
                               totals() + index(column, 0, 0), above + index(column, 0, 0));
                });
            });
    }

private:
    static constexpr int lanes = SparseScratch::lanes;
    static constexpr int vector_bytes = 32;
    static constexpr int vector_lanes = vector_bytes / sizeof(Sum);
    static constexpr bool can_pair = CF_X86 && std::is_same_v<Sum, uint32_t>;
    using Scores = float[PeakPicker::capacity];
    static_assert(SparseScratch::max_window * lanes <= PeakPicker::capacity);

    bool has_gaps() const { return terms_ > 1; }
    Sum* totals() const { return static_cast<Sum*>(scratch_.totals); }
    size_t index(int column, int j, int term) const {
        return area((column * search_.window.height() + j) * terms_ + term, lanes);
    }
    Sum* power(bool of_second, int exponent) const {
        return static_cast<Sum*>(scratch_.powers[3 * of_second + exponent]);
    }

    void load() const {
        for (const bool of_second : {false, true}) {
            const Region& region = of_second ? scratch_.second : scratch_.first;
            region.copy(of_second ? search_.second : search_.first, has_gaps() ? no_data : 0);
            const int count = region.rect.width() * region.rect.height();
            for (int exponent = !has_gaps(); exponent <= 1 + has_gaps(); exponent++) {
                Sum* plane = power(of_second, exponent);
#pragma omp simd
                for (int i = 0; i < count; i++) {
                    const auto sample = static_cast<int32_t>(region.samples[i]);
                    const auto value = static_cast<Sum>(sample);
                    plane[i] = sample < 0      ? 0
                               : exponent == 0 ? 1
                               : exponent == 1 ? value
                                               : value * value;
                }
                std::fill_n(plane + count, lanes, Sum{});
            }
            if constexpr (can_pair) {
                Sum* plane = power(of_second, 1);
                const int width = region.rect.width();
                for (int i = has_pairs_ ? width : count; i < count; i++)
                    plane[i - width] |= region.samples[i] << 16;
            }
            if (!has_gaps())
                region.integrate();
        }
        if (has_gaps())
            return;
        const auto is_centre = [&](int at, int window) { return at % step_ < window; };
        const Rect centres = scratch_.second.rect.grown(-(search_.block / 2));
        for (int y = 0; y < centres.height(); y++)
            if (is_centre(y, search_.window.height()))
                for (int x = 0; x < centres.width(); x++)
                    scratch_.second_spreads[y * centres.width() + x] =
                        scratch_.second.spread_at(centres.left + x, centres.top + y, search_.block);
    }

    // Goes along `count` blocks of an axis. Calls add(from, to) for each stretch between edges that
    // lies in a block, and begin(block) and end(block) at the edges.
    template <class Add, class Begin, class End>
    void between_edges(int count, const Add& add, const Begin& begin, const End& end) const {
        for (int at = 0, begun = 0, ended = 0; ended < count;) {
            const int next_end = ended * step_ + search_.block;
            const bool begins = begun < count && begun * step_ < next_end;
            const int edge = begins ? begun * step_ : next_end;
            if (begun > ended)
                add(at, edge);
            at = edge;
            begins ? begin(begun++) : end(ended++);
        }
    }

    void add_band(int top, int bottom) const {
        const int width = search_.window.width();
        const auto add = [&](auto used_lanes) {
            vectorised([this, top, bottom, used_lanes] {
                for (int j = 0; j < search_.window.height(); j++)
                    for (int term = 0; term < terms_; term++)
                        add_band<used_lanes()>(top, bottom, j, term);
            });
        };
        width <= 8    ? add(std::integral_constant<int, 8>{})
        : width <= 16 ? add(std::integral_constant<int, 16>{})
                      : add(std::integral_constant<int, lanes>{});
    }

    template <int Lanes>
    void add_band(int top, int bottom, int j, int term) const {
        using Vector [[gnu::vector_size(vector_bytes)]] = Sum;
        constexpr int vectors = Lanes / vector_lanes;
        const ptrdiff_t first_pitch = scratch_.first.rect.width();
        const ptrdiff_t second_pitch = scratch_.second.rect.width();
        const Sum* first = power(false, overlap_terms[term].first) + top * first_pitch;
        const Sum* second = power(true, overlap_terms[term].second) + (top + j) * second_pitch;
        Sum* const start = totals() + index(0, j, term);
        const size_t pitch = index(1, 0, 0);
        const auto total = [&](int column) {
            return reinterpret_cast<Unaligned<Sum, vector_bytes>*>(start + column * pitch);
        };
        Vector sums[vectors] = {};
        between_edges(
            columns_,
            [&](int left, int right) {
#if CF_X86
                if constexpr (can_pair) {
                    for (int y = 0; has_pairs_ && y < bottom - top; y += 2)
                        add_pair_products(sums, first + y * first_pitch + left,
                                          second + y * second_pitch + left, right - left,
                                          top + y + 1 < bottom ? ~0U : 0xFFFF);
                    if (has_pairs_)
                        return;
                }
#endif
                for (ptrdiff_t x = left; x < right; x++) {
                    const Sum* p = first + x;
                    const Sum* q = second + x;
                    for (int y = top; y < bottom; y++, p += first_pitch, q += second_pitch)
                        for (int k = 0; k < vectors; k++)
                            sums[k] +=
                                *p *
                                reinterpret_cast<const Unaligned<Sum, vector_bytes>*>(q)[k].lanes;
                }
            },
            [&](int column) {
                for (int k = 0; k < vectors; k++)
                    total(column)[k].lanes -= sums[k];
            },
            [&](int column) {
                for (int k = 0; k < vectors; k++)
                    total(column)[k].lanes += sums[k];
            });
    }

    // The block's sums are `through` less `above`.
    void finish(Shift pixel, const Sum* through, const Sum* above) {
        if (!search_.field.tag.row(pixel.y / step_)[pixel.x / step_].is_wanted)
            return;
        alignas(64) Scores scores;
        std::fill_n(scores, peaks_.count(), 0);
        const auto sum = [&](int i, int j, int term) -> uint64_t {
            using Integer = std::conditional_t<std::is_same_v<Sum, double>, int64_t, Sum>;
            return static_cast<Integer>(through[index(0, j, term) + i] -
                                        above[index(0, j, term) + i]);
        };
        has_gaps() ? score_overlaps(sum, scores) : score_blocks(pixel, sum, scores);
        peaks_.pick({pixel.x / step_, pixel.y / step_}, scores);
    }

    template <class SumAt>
    void score_overlaps(const SumAt& sum, Scores& scores) const {
        for (int j = 0; j < search_.window.height(); j++) {
            for (int i = 0; i < search_.window.width(); i++) {
                const auto low = [&](int term) { return static_cast<uint32_t>(sum(i, j, term)); };
                scores[j * lanes + i] =
                    Overlap{sum(i, j, 0), sum(i, j, 1), sum(i, j, 2), low(3), low(4), low(5)}.score(
                        search_.block);
            }
        }
    }

    template <class SumAt>
    void score_blocks(Shift pixel, const SumAt& sum, Scores& scores) const {
        const Rect offsets = search_.window.moved(centre_);
        const bool is_whole = search_.whole_blocks(centre_).holds(pixel.x, pixel.y);
        const Spread first = scratch_.first.spread_at(pixel.x, pixel.y, search_.block);
        const uint32_t n = search_.block * search_.block;
        for (int j = 0; j < offsets.height(); j++) {
            const Spread* second =
                scratch_.second_spreads + (pixel.x - pixels_.left) +
                area(pixel.y - pixels_.top + j, pixels_.width() + offsets.width() - 1);
            if (is_whole && is_narrow(search_.bits, search_.block)) {
                for (int i = 0; i < offsets.width(); i++)
                    scores[j * lanes + i] =
                        narrow_score_of(static_cast<uint32_t>(sum(i, j, 0)), n, first, second[i]);
            } else if (is_whole) {
                for (int i = 0; i < offsets.width(); i++)
                    scores[j * lanes + i] = score_of(sum(i, j, 0), n, first, second[i]);
            } else {
                for (int i = 0; i < offsets.width(); i++) {
                    const Shift offset{offsets.left + i, offsets.top + j};
                    scores[j * lanes + i] = clipped_score(pixel, offset, sum(i, j, 0));
                }
            }
        }
    }

    // Of a block that may reach past the frame.
    float clipped_score(Shift pixel, Shift offset, uint64_t products) const {
        const Rect frame = search_.first.frame();
        const Rect part = block_at(pixel.x, pixel.y, search_.block)
                              .within(frame)
                              .within(frame.moved({-offset.x, -offset.y}));
        const int n = part.width() * part.height();
        if (part.is_empty() || !is_enough(n, search_.block))
            return not_a_number();
        return score_of(products, n, spread_of(scratch_.first.integral().over(part), n),
                        spread_of(scratch_.second.integral().over(part.moved(offset)), n));
    }

    const Search search_;
    const SparseScratch& scratch_;
    const Rect pixels_;
    const Shift centre_;
    PeakPicker peaks_;
    const int step_;
    const int columns_; // of blocks
    const int terms_;
    const bool has_pairs_; // each word also holds, in its upper half, the sample below
};

inline void search_tile(const Search& search, const SparseScratch& scratch, const Rect& pixels,
                        Shift centre, bool has_gaps) {
    if (search.bits == 8)
        SparseSearch<uint32_t>(search, scratch, pixels, centre, has_gaps).walk();
    else if (search.bits <= 16)
        SparseSearch<double>(search, scratch, pixels, centre, has_gaps).walk();
    else
        SparseSearch<uint64_t>(search, scratch, pixels, centre, has_gaps).walk();
}

} // namespace cf::blockmatch
