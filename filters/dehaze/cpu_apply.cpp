// SPDX-License-Identifier: LGPL-2.1-or-later
// The second full-size pass of mode=auto on the CPU: from the cells' coefficients to each pixel's
// change.
#include "filters/cpu/rows.h"
#include "filters/dehaze/cpu.h"
#include "filters/dehaze/cpu_coeffs.h"
#include "filters/dehaze/cpu_solve.h"

namespace cf::dehaze {
namespace {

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
        : job_(job), rows_(grid, memory), wide_(grid, coeffs, rows_), transmission_(job, verdict),
          hdr_(job, verdict), solver_(job, verdict, rows_[10]) {}

    void solve(int chroma_y) {
        const RowPair rows = solver_.rows_of(chroma_y);
        const ValueRows upper = values_of(rows.top);
        solver_.solve(chroma_y, upper, rows.bottom > rows.top ? values_of(rows.bottom) : upper);
    }

private:
    ValueRows values_of(int y) {
        const int above = wide_.above(y);
        const CoeffRow coeffs{wide_[above], wide_[above + 1], wide_.share(y)};
        const Image& input = job_.input;
        float* const first = rows_[4 + y % 2];
        float* const second = rows_[6 + y % 2];
        if (job_.is_hdr()) {
            float* const third = rows_[8 + y % 2];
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
            float* const blue = rows_[8];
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
    FloatRows rows_;
    WideRows wide_;
    Transmission transmission_;
    HdrPixel hdr_;
    RowSolver solver_;
};

} // namespace

size_t apply_scratch(const Grid& grid) {
    return sizeof(float) * FloatRows::count * FloatRows::stride(grid);
}

void apply_coeffs(Cpu& cpu, const Job& job, const Grid& grid, const StripeScratch& scratch,
                  const GuidedCoeffs* coeffs, const Verdict& verdict) {
    if (clears_420(job))
        return clear_420(cpu, job, grid, scratch, coeffs, verdict);
    cpu.in_stripes(job.input.component_height(1), [&](Stripe rows) {
        StripeWalk pass(job, grid, coeffs, verdict, scratch.of<float>(rows));
        for (int y = rows.begin; y < rows.end; y++)
            pass.solve(y);
    });
}

} // namespace cf::dehaze
