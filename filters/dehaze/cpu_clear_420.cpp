// SPDX-License-Identifier: LGPL-2.1-or-later
// The second full-size pass of mode=auto where clears_420 holds. Each lane of a vector takes the
// two by two pixels of a chroma sample, so no value has to change its lane.
#include <array>
#include <bit>

#include "filters/core/sample.h"
#include "filters/cpu/prefetch.h"
#include "filters/dehaze/cpu.h"
#include "filters/dehaze/cpu_coeffs.h"
#include "filters/dehaze/cpu_rules_420.h"

namespace cf::dehaze {
namespace {

// The chroma samples of a run. Between runs the next rows are asked for, a few lines at a time.
constexpr int run_pairs = 256;

// A row of a plane, in words of `Count` neighbouring samples.
template <class Sample, int Count>
class WordRow {
public:
    WordRow(const Image& image, int c, int y, ptrdiff_t first)
        : words_(image.row<Sample>(c, y) + Count * first), shift_(image.format.shift),
          mask_(image.format.max_code()) {}

    // `i` is its place in word x.
    int code(ptrdiff_t x, int i) const {
        Word word;
        __builtin_memcpy(&word, words_ + Count * x, sizeof word);
        return static_cast<int>(uint32_t{word} >> place(i) & (bits == 8 ? 0xFF : mask_));
    }

    // Writes word x of another such row. Its code i is the low bits of code_at(i).
    template <class CodeAt>
    void write(ptrdiff_t x, Sample* to, const CodeAt& code_at) const {
        uint32_t result = 0;
#pragma GCC unroll 2
        for (int i = 0; i < Count; i++) {
            const uint32_t code = code_at(i);
            result |= (bits == 8 ? code : code & 0xFFFF) << place(i);
        }
        const auto word = static_cast<Word>(result);
        __builtin_memcpy(to + Count * x, &word, sizeof word);
    }

private:
    static constexpr int bits = 8 * sizeof(Sample);
    using Word =
        std::conditional_t<Count == 1, Sample, std::conditional_t<bits == 8, uint16_t, uint32_t>>;

    int place(int i) const {
        return bits * (std::endian::native == std::endian::little ? i : Count - 1 - i) +
               (bits == 8 ? 0 : shift_);
    }

    const Sample* words_;
    int shift_;
    uint32_t mask_;
};

// A line for each pixel of a row: those of the left pixels of the pairs, and those of the right.
template <class Number>
struct PairLines {
    Number* slopes[2];
    Number* offsets[2];
};

// The lines of one row of pixels.
template <class Rule>
struct RowLines {
    PairLines<typename Rule::Number> above;
    PairLines<typename Rule::Number> change; // to the next row of cells
    typename Rule::Number share;

    typename Rule::Line at(ptrdiff_t pair, int side) const {
        return {Rule::moved(above.slopes[side][pair], change.slopes[side][pair], share),
                Rule::moved(above.offsets[side][pair], change.offsets[side][pair], share)};
    }
};

// Interpolates the cells' lines on the way down a stripe. A row of cells may lie between two rows
// that share their chroma, so the answer for one row holds until that for the next is used.
template <class Rule>
class LineRows {
public:
    LineRows(const Grid& grid, const GuidedCoeffs* cells, const Rule& rule, FloatRows memory)
        : grid_(grid), cells_(cells), rule_(rule), memory_(memory) {
        for (int side = 0; side < 2; side++)
            for (int i = 0; i < grid.block; i++)
                shares_[side][i] = Rule::share_of(grid.position(2 * (first_pair(side) + i) + side));
    }

    RowLines<Rule> at(int y) {
        const int above = grid_row_above(grid_, y);
        if (above != above_) {
            if (above != above_ + 1)
                expand(above);
            expand(above + 1);
            find_change(above);
            above_ = above;
        }
        return {lines_at(above), change_at(above),
                Rule::share_of(grid_.position(y) - static_cast<float>(above))};
    }

private:
    using Number = typename Rule::Number;
    using Lines = PairLines<Number>;
    static constexpr int group = FloatRows::group;
    static constexpr int most_pairs = longest_side / (2 * grid_side) + group; // of a cell

    Lines slot(int index) const {
        const ptrdiff_t half = FloatRows::stride(grid_) / 2;
        auto* const slopes = reinterpret_cast<Number*>(memory_[2 * index]);
        auto* const offsets = reinterpret_cast<Number*>(memory_[2 * index + 1]);
        return {{slopes, slopes + half}, {offsets, offsets + half}};
    }
    Lines lines_at(int cell_y) const { return slot((cell_y + 1) % 3); }
    Lines change_at(int cell_y) const { return slot(3 + (cell_y + 1) % 2); }
    // Whose pixel on this side is the first past the middle of cell 0.
    int first_pair(int side) const { return (grid_.block + 1 - side) / 2; }

    void expand(int cell_y) const {
        const GuidedCoeffs* const row =
            cells_ + ptrdiff_t{clamp(cell_y, 0, grid_.height - 1)} * grid_.width;
        vectorised([this, row, to = lines_at(cell_y), width = grid_.width, block = grid_.block,
                    rule = rule_, first = std::array{first_pair(0), first_pair(1)}] {
            Number slopes[grid_side + 2] = {};
            Number offsets[grid_side + 2] = {};
            for (int x = 0; x < width; x++) {
                const typename Rule::Line line = rule.line_of(row[x]);
                slopes[x + 1] = line.slope;
                offsets[x + 1] = line.offset;
            }
            const auto interpolate = [&](Number* cells, Number* const(&sides)[2]) {
                cells[0] = cells[1];
                cells[width + 1] = cells[width];
                for (ptrdiff_t x = 0; x <= width; x++) {
                    const Number left = cells[x];
                    const auto change = static_cast<Number>(cells[x + 1] - left);
                    for (int done = 0; done < block; done += group)
#pragma GCC unroll 2
                        for (int side = 0; side < 2; side++) {
                            Number* const pairs =
                                sides[side] + first[side] + (x - 1) * block + done;
                            const Number* const shares = shares_[side] + done;
#pragma omp simd
                            for (int i = 0; i < group; i++)
                                pairs[i] = Rule::moved(left, change, shares[i]);
                        }
                }
            };
            interpolate(slopes, to.slopes);
            interpolate(offsets, to.offsets);
        });
    }

    void find_change(int cell_y) const {
        widely_vectorised([upper = lines_at(cell_y), lower = lines_at(cell_y + 1),
                           to = change_at(cell_y), pairs = grid_.width * grid_.block] {
            for (int side = 0; side < 2; side++) {
                CF_NO_OVERLAP
                for (ptrdiff_t i = 0; i < pairs; i++) {
                    to.slopes[side][i] = lower.slopes[side][i] - upper.slopes[side][i];
                    to.offsets[side][i] = lower.offsets[side][i] - upper.offsets[side][i];
                }
            }
        });
    }

    const Grid& grid_;
    const GuidedCoeffs* cells_;
    const Rule& rule_;
    FloatRows memory_;
    Number shares_[2][most_pairs] = {}; // of the way from one cell to the next
    int above_ = -3;                    // none yet
};

// Two rows of luma and their chroma.
template <class Sample, class Rule>
struct RowPairPass {
    const Image& input;
    const Image& output;
    Rule rule;
    Sample lowest; // of luma
    Sample highest;
    RowLines<Rule> lines[2];
    int chroma_y;

    void operator()() const {
        const ptrdiff_t pairs = input.width / 2;
        RunGains gains;
        for (ptrdiff_t first = 0; first < pairs; first += run_pairs) {
            const Run run{first, min<ptrdiff_t>(run_pairs, pairs - first)};
            clear_luma<0>(run, gains);
            clear_luma<1>(run, gains);
            if (input.format.packing == Packing::semiplanar) {
                clear_chroma<2>(1, run, gains);
            } else {
                clear_chroma<1>(1, run, gains);
                clear_chroma<1>(2, run, gains);
            }
        }
    }

private:
    using Gains = typename Rule::Gains;

    struct Run {
        ptrdiff_t first;
        ptrdiff_t pairs;
    };
    struct alignas(64) RunGains {
        decltype(Gains::scene) scene[2][run_pairs];
        decltype(Gains::airlight) airlight[2][run_pairs];

        Gains at(ptrdiff_t pair) const {
            return joined({scene[0][pair], airlight[0][pair]}, {scene[1][pair], airlight[1][pair]});
        }
    };

    static Gains joined(const Gains& first, const Gains& second) {
        return {Rule::joined(first.scene, second.scene),
                Rule::joined(first.airlight, second.airlight)};
    }

    template <int Count>
    void prefetch(int c, int y, Run run) const {
        for (const Image* image : {&input, &output})
            Upcoming{image->row<uint8_t>(c, min(y, input.component_height(c) - 1)),
                     Count * sizeof(Sample)}
                .prefetch(run.first, run_pairs);
    }

    template <int Row>
    void clear_luma(Run run, RunGains& gains) const {
        const int y = 2 * chroma_y + Row;
        prefetch<2>(0, y + 2, run);
        const WordRow<Sample, 2> row(input, 0, y, run.first);
        // A pixel's operations each wait for the last. In short loops, a CPU overlaps more pixels.
        alignas(64) typename Rule::Number distances[2][run_pairs], stretches[2][run_pairs];
        CF_NO_OVERLAP
        for (ptrdiff_t pair = 0; pair < run.pairs; pair++) {
#pragma GCC unroll 2
            for (int side = 0; side < 2; side++) {
                const auto distance = distances[side][pair] = rule.distance(row.code(pair, side));
                stretches[side][pair] =
                    rule.transmission(distance, lines[Row].at(run.first + pair, side));
            }
        }
        CF_NO_OVERLAP
        for (ptrdiff_t pair = 0; pair < run.pairs; pair++) {
#pragma GCC unroll 2
            for (auto& side : stretches)
                side[pair] = Rule::reciprocal(side[pair]);
        }
        alignas(64) Sample cleared[2 * run_pairs];
        CF_NO_OVERLAP
        for (ptrdiff_t pair = 0; pair < run.pairs; pair++) {
            Gains sides[2];
            row.write(pair, cleared, [&](int side) {
                return rule.luma(distances[side][pair], stretches[side][pair], sides[side]);
            });
            const Gains own = joined(sides[0], sides[1]);
            gains.scene[Row][pair] = own.scene;
            gains.airlight[Row][pair] = own.airlight;
        }
        keep_excess(y, run, cleared);
    }

    // Clearing moves a luma that is outside the range further out, so it stays as far out as it is.
    void keep_excess(int y, Run run, const Sample* cleared) const {
        const Format format = input.format;
        const int shift = sizeof(Sample) == 1 ? 0 : format.shift;
        const Sample* const from = input.row<Sample>(0, y) + 2 * run.first;
        Sample* const to = output.row<Sample>(0, y) + 2 * run.first;
        CF_NO_OVERLAP
        for (ptrdiff_t x = 0; x < 2 * run.pairs; x++) {
            const auto code = static_cast<Sample>(code_of(from[x], format));
            const auto excess = static_cast<Sample>(code - clamp(code, lowest, highest));
            to[x] = static_cast<Sample>(cleared[x] + (excess << shift));
        }
    }

    template <int Count>
    void clear_chroma(int first, Run run, const RunGains& gains) const {
        prefetch<Count>(first, chroma_y + 1, run);
        const WordRow<Sample, Count> row(input, first, chroma_y, run.first);
        Sample* const to = output.row<Sample>(first, chroma_y) + Count * run.first;
        CF_NO_OVERLAP
        for (ptrdiff_t x = 0; x < run.pairs; x++)
            row.write(x, to,
                      [&](int i) { return rule.chroma(first + i, row.code(x, i), gains.at(x)); });
    }
};

bool fixed_point_holds(const FloatRule& rule, const GuidedCoeffs* cells, int count) {
    int misfits = 0;
    vectorised([=, &misfits] {
        int found = 0;
        for (int i = 0; i < count; i++)
            found += !FixedRule::holds(rule, rule.line_of(cells[i]));
        misfits = found;
    });
    return misfits == 0 && FixedRule::holds(rule);
}

} // namespace

void clear_420(Cpu& cpu, const Job& job, const Grid& grid, const StripeScratch& scratch,
               const GuidedCoeffs* coeffs, const Verdict& verdict) {
    const Channel luma = channel_of(job, verdict, 0);
    const auto clear = [&]<class Sample, class Rule>(Sample /*sample*/, const Rule& rule) {
        cpu.in_stripes(job.input.height / 2, [&](Stripe rows) {
            LineRows<Rule> lines(grid, coeffs, rule, FloatRows(grid, scratch.of<float>(rows)));
            for (int y = rows.begin; y < rows.end; y++)
                widely_vectorised(
                    RowPairPass<Sample, Rule>{job.input,
                                              job.output,
                                              rule,
                                              static_cast<Sample>(round_small(luma.lowest)),
                                              static_cast<Sample>(round_small(luma.highest)),
                                              {lines.at(2 * y), lines.at(2 * y + 1)},
                                              y});
        });
    };
    const FloatRule rule(job, verdict);
    if (job.input.format.sample_bytes == 1 && fixed_point_holds(rule, coeffs, grid.cells()))
        clear(uint8_t{}, FixedRule(rule));
    else
        with_integer_sample(job.input.format, [&](auto sample) { clear(sample, rule); });
}

} // namespace cf::dehaze
