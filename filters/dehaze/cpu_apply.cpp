// SPDX-License-Identifier: LGPL-2.1-or-later
// The second full-size pass of mode=auto on the CPU: from the cells' coefficients to each pixel's
// change.
#include "filters/cpu/rows.h"
#include "filters/dehaze/cpu.h"
#include "filters/dehaze/cpu_solve.h"

namespace cf::dehaze {
namespace {

constexpr int group = 8; // pixels that are expanded at once
constexpr int scratch_rows = 11;

// A row of floats, with the margins that whole groups need, in whole cache lines.
ptrdiff_t row_floats(const Grid& grid) {
    return align_up((grid.width + 2) * grid.scale() + 4 * group, 2 * group);
}

// The coefficients of one row of cells, interpolated across to every pixel.
struct WideCoeffs {
    float* slope;
    float* offset;

    void expand(const GuidedCoeffs* cells, const Grid& grid) const {
        vectorised([*this, cells, grid] {
            const float start = grid.position(grid.block);
            for (int cell = -1; cell < grid.width; cell++) {
                const GuidedCoeffs left = cells[max(cell, 0)];
                const GuidedCoeffs right = cells[min(cell + 1, grid.width - 1)];
                const int x = cell * grid.scale() + grid.block;
                for (int done = 0; done < grid.scale(); done += group) {
#pragma omp simd
                    for (int i = 0; i < group; i++) {
                        const float share =
                            start + static_cast<float>(done + i) * grid.cells_per_pixel;
                        slope[x + done + i] = lerp(left.slope, right.slope, share);
                        offset[x + done + i] = lerp(left.offset, right.offset, share);
                    }
                }
            }
        });
    }
};

// The coefficients of one row of pixels.
struct CoeffRow {
    WideCoeffs above;
    WideCoeffs below;
    float share;

    GuidedCoeffs operator[](int x) const {
        return {lerp(above.slope[x], below.slope[x], share),
                lerp(above.offset[x], below.offset[x], share)};
    }
};

// Where a row's changes go. For a map, the first holds its values.
struct ChangeRows {
    float* stretches;
    float* lifts;
};

template <class LumaAt>
void find_changes(const Job& job, Transmission transmission, CoeffRow coeffs, LumaAt luma_at,
                  ChangeRows rows) {
    const auto fill = [&](auto change_of) {
        widely_vectorised([=, width = job.input.width] {
            CF_NO_OVERLAP
            for (int x = 0; x < width; x++) {
                const float luma = luma_at(x);
                const Change change = change_of(transmission.at(coeffs[x], luma), luma);
                rows.stretches[x] = change[0];
                rows.lifts[x] = change[1];
            }
        });
    };
    if (job.plan.output != Output::image)
        fill([](float value, float /*luma*/) { return Change{{value, 0}}; });
    else if (job.plan.adds_haze)
        fill([transmission](float t, float luma) { return transmission.change(t, luma, true); });
    else
        fill([transmission](float t, float luma) { return transmission.change(t, luma, false); });
}

// One stripe's pass down the frame.
class StripeWalk {
public:
    StripeWalk(const Job& job, const Grid& grid, const GuidedCoeffs* coeffs, const Verdict& verdict,
               float* memory)
        : job_(job), grid_(grid), coeffs_(coeffs), transmission_(job, verdict), hdr_(job, verdict),
          memory_(memory), solver_(job, verdict, row(scratch_rows - 1)) {}

    void solve(int chroma_y) {
        const RowPair rows = solver_.rows_of(chroma_y);
        const ValueRows upper = values_of(rows.top);
        solver_.solve(chroma_y, upper, rows.bottom > rows.top ? values_of(rows.bottom) : upper);
    }

private:
    float* row(int index) const {
        return memory_ + index * row_floats(grid_) + align_up(grid_.block, 2 * group);
    }

    // Rows of cells take turns in two places.
    WideCoeffs wide_coeffs(int cell_y) {
        const int y = clamp(cell_y, 0, grid_.height - 1);
        const WideCoeffs wide{row(y % 2), row(2 + y % 2)};
        if (expanded_[y % 2] != y)
            wide.expand(coeffs_ + ptrdiff_t{y} * grid_.width, grid_);
        expanded_[y % 2] = y;
        return wide;
    }

    ValueRows values_of(int y) {
        const float position = grid_.position(y);
        const int above = static_cast<int>(position + 1) - 1;
        const CoeffRow coeffs{wide_coeffs(above), wide_coeffs(above + 1),
                              position - static_cast<float>(above)};
        const Image& input = job_.input;
        float* const first = row(4 + y % 2);
        float* const second = row(6 + y % 2);
        if (job_.is_hdr()) {
            float* const third = row(8 + y % 2);
            read_codes(input, y, first, second, third);
            vectorised([=, hdr = hdr_, colour = job_.colour, width = input.width] {
                CF_NO_OVERLAP
                for (int x = 0; x < width; x++) {
                    const auto change =
                        hdr.change(colour, coeffs[x], first[x], second[x], third[x]);
                    first[x] = change[0];
                    second[x] = change[1];
                    third[x] = change[2];
                }
            });
            return {first, second, third};
        }
        const Transmission transmission = transmission_;
        if (input.format.model == Model::rgb) {
            float* const blue = row(8);
            read_codes(input, y, first, second, blue);
            find_changes(job_, transmission, coeffs,
                         [=](int x) { return transmission.luma(first[x], second[x], blue[x]); },
                         {first, second});
        } else {
            with_integer_sample(input.format, [&](auto sample) {
                const CodeRow<decltype(sample), 1> codes(input, 0, y);
                find_changes(job_, transmission, coeffs,
                             [=](int x) { return transmission.luma(static_cast<float>(codes[x])); },
                             {first, second});
            });
        }
        return job_.plan.output == Output::image ? ValueRows{first, second, second}
                                                 : shared_by_all(first);
    }

    const Job& job_;
    const Grid& grid_;
    const GuidedCoeffs* coeffs_;
    Transmission transmission_;
    HdrPixel hdr_;
    float* memory_;
    RowSolver solver_;
    int expanded_[2] = {-1, -1};
};

} // namespace

size_t apply_scratch(const Grid& grid) {
    return sizeof(float) * scratch_rows * row_floats(grid);
}

void apply_coeffs(Cpu& cpu, const Job& job, const Grid& grid, const StripeScratch& scratch,
                  const GuidedCoeffs* coeffs, const Verdict& verdict) {
    cpu.in_stripes(job.input.component_height(1), [&](Stripe rows) {
        StripeWalk pass(job, grid, coeffs, verdict, scratch.of<float>(rows));
        for (int y = rows.begin; y < rows.end; y++)
            pass.solve(y);
    });
}

} // namespace cf::dehaze
