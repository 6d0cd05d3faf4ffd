// SPDX-License-Identifier: LGPL-2.1-or-later
// The second full-size pass of mode=auto where clears_420 holds. Each lane of a vector takes the
// two by two pixels of a chroma sample, so no value has to change its lane.
#include <bit>

#include "filters/cpu/rows.h"
#include "filters/dehaze/cpu.h"
#include "filters/dehaze/cpu_coeffs.h"
#include "filters/dehaze/math/clear_420.h"

namespace cf::dehaze {
namespace {

// A row of a plane and its output, in words of `Count` neighbouring samples.
template <class Sample, int Count>
class WordRow {
public:
    WordRow(const Job& job, int c, int y)
        : in_(job.input.row<uint8_t>(c, y)), out_(job.output.row<uint8_t>(c, y)),
          shift_(job.input.format.shift), mask_(job.input.format.max_code()) {}

    // Each code becomes new_code(code, i), with i its place in the word.
    template <class NewCode>
    void change(ptrdiff_t x, const NewCode& new_code) const {
        Word word;
        __builtin_memcpy(&word, in_ + x * sizeof word, sizeof word);
        uint32_t result = 0;
#pragma GCC unroll 2
        for (int i = 0; i < Count; i++) {
            const int place =
                bits * (std::endian::native == std::endian::little ? i : Count - 1 - i) +
                (bits == 8 ? 0 : shift_);
            const auto code =
                static_cast<int>(uint32_t{word} >> place & (bits == 8 ? 0xFF : mask_));
            result |= static_cast<uint32_t>(round_small(new_code(static_cast<float>(code), i)))
                      << place;
        }
        word = static_cast<Word>(result);
        __builtin_memcpy(out_ + x * sizeof word, &word, sizeof word);
    }

private:
    static constexpr int bits = 8 * sizeof(Sample);
    using Word =
        std::conditional_t<Count == 1, Sample, std::conditional_t<bits == 8, uint16_t, uint32_t>>;

    const uint8_t* in_;
    uint8_t* out_;
    int shift_;
    uint32_t mask_;
};

// The coefficients between two rows of cells. Each row has the left pixels of all the pairs, and
// then the right ones.
struct PairCoeffs {
    WideCoeffs above;
    WideCoeffs change;
    ptrdiff_t pairs;

    void fill(const Clearing<false>& clearing, WideCoeffs upper, WideCoeffs lower) const {
        widely_vectorised([=, *this] {
            CF_NO_OVERLAP
            for (ptrdiff_t pair = 0; pair < pairs; pair++) {
#pragma GCC unroll 2
                for (int side = 0; side < 2; side++) {
                    const ptrdiff_t x = 2 * pair + side;
                    const ptrdiff_t to = side * pairs + pair;
                    const GuidedCoeffs first = clearing.in_codes({upper.slope[x], upper.offset[x]});
                    const GuidedCoeffs last = clearing.in_codes({lower.slope[x], lower.offset[x]});
                    above.slope[to] = first.slope;
                    above.offset[to] = first.offset;
                    change.slope[to] = last.slope - first.slope;
                    change.offset[to] = last.offset - first.offset;
                }
            }
        });
    }

    GuidedCoeffs at(ptrdiff_t pair, int side, float share) const {
        const ptrdiff_t i = side * pairs + pair;
        return {above.slope[i] + change.slope[i] * share,
                above.offset[i] + change.offset[i] * share};
    }
};

template <class Sample>
class Walk {
public:
    Walk(const Job& job, const Grid& grid, const GuidedCoeffs* cells, const Verdict& verdict,
         FloatRows rows)
        : job_(job), clearing_(job, verdict),
          wide_(grid, cells, rows), coeffs_{{rows[4], rows[5]},
                                            {rows[6], rows[7]},
                                            job.input.width / 2},
          scene_sums_(rows[8]), airlight_sums_(rows[9]) {}

    void clear(int chroma_y) {
        clear_luma<false>(2 * chroma_y);
        clear_luma<true>(2 * chroma_y + 1);
        if (job_.input.format.packing == Packing::semiplanar) {
            clear_chroma<2>(1, chroma_y);
        } else {
            clear_chroma<1>(1, chroma_y);
            clear_chroma<1>(2, chroma_y);
        }
    }

private:
    void prefetch(int c, int y) const {
        prefetch_row(job_.input, c, y);
        prefetch_row(job_.output, c, y);
    }

    template <bool is_second>
    void clear_luma(int y) {
        if (const int above = wide_.above(y); above != cell_row_)
            coeffs_.fill(clearing_, wide_[above], wide_[above + 1]);
        cell_row_ = wide_.above(y);
        prefetch(0, y + 2);
        widely_vectorised([row = WordRow<Sample, 2>(job_, 0, y), clearing = clearing_,
                           coeffs = coeffs_, share = wide_.share(y), scene = scene_sums_,
                           airlight = airlight_sums_] {
            CF_NO_OVERLAP
            for (ptrdiff_t pair = 0; pair < coeffs.pairs; pair++) {
                Gains sums = is_second ? Gains{scene[pair], airlight[pair]} : Gains{};
                row.change(pair, [&](float code, int side) {
                    const ClearedLuma luma = clearing.luma(code, coeffs.at(pair, side, share));
                    sums = is_second || side == 1 ? sums + luma.gains : luma.gains;
                    return luma.code;
                });
                scene[pair] = sums.scene;
                airlight[pair] = sums.airlight;
            }
        });
    }

    template <int Count>
    void clear_chroma(int first, int y) const {
        prefetch(first, 2 * y + 2);
        widely_vectorised([row = WordRow<Sample, Count>(job_, first, y), clearing = clearing_,
                           first, pairs = coeffs_.pairs, scene = scene_sums_,
                           airlight = airlight_sums_] {
            CF_NO_OVERLAP
            for (ptrdiff_t x = 0; x < pairs; x++)
                row.change(x, [&](float code, int i) {
                    return clearing.chroma(first + i, code, {scene[x], airlight[x]});
                });
        });
    }

    const Job& job_;
    Clearing<false> clearing_;
    WideRows wide_;
    PairCoeffs coeffs_;
    int cell_row_ = -2; // that coeffs_ starts at; none yet
    float* scene_sums_;
    float* airlight_sums_;
};

} // namespace

void clear_420(const Job& job, const Grid& grid, const GuidedCoeffs* coeffs, const Verdict& verdict,
               Stripe rows, float* memory) {
    with_integer_sample(job.input.format, [&](auto sample) {
        Walk<decltype(sample)> walk(job, grid, coeffs, verdict, FloatRows(grid, memory));
        for (int y = rows.begin; y < rows.end; y++)
            walk.clear(y);
    });
}

} // namespace cf::dehaze
