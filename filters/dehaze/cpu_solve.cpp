// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/dehaze/cpu_solve.h"

#include <algorithm>

#include "filters/cpu/rows.h"

namespace cf::dehaze {
namespace {

// A row of one plane, with a channel for each of the samples that are interleaved in it.
template <class Sample, int Period>
struct PlaneRow {
    const Sample* in;
    Sample* out;
    int count;
    int shift;
    int mask;
    Channel channels[Period];

    // change_code(channel, code, i, x) takes sample i of pixel x.
    template <class ChangeCode>
    void change(const ChangeCode& change_code) const {
        widely_vectorised([&] {
            const PlaneRow row = *this; // no store can change a copy
            const ChangeCode new_code = change_code;
            [[maybe_unused]] const int low_bits = sizeof(Sample) == 1 ? 0 : row.shift;
            [[maybe_unused]] const int used_bits = sizeof(Sample) == 1 ? 0xFF : row.mask;
            CF_NO_OVERLAP
            for (ptrdiff_t x = 0; x < row.count; x++)
                for (int i = 0; i < Period; i++) {
                    const Sample sample = row.in[x * Period + i];
                    const auto changed = [&](float code) {
                        return new_code(row.channels[i], code, i, x);
                    };
                    if constexpr (std::is_same_v<Sample, float>)
                        row.out[x * Period + i] = is_finite(sample) ? changed(sample) : sample;
                    else
                        row.out[x * Period + i] = static_cast<Sample>(
                            round_small(changed(static_cast<float>(sample >> low_bits & used_bits)))
                            << low_bits);
                }
        });
    }
};

void average_pairs(const float* upper, const float* lower, int width, float* means) {
    widely_vectorised([=] {
#pragma omp simd
        for (ptrdiff_t i = 0; i < width / 2; i++)
            means[i] =
                ((upper[2 * i] + lower[2 * i]) + (upper[2 * i + 1] + lower[2 * i + 1])) * 0.25f;
    });
    means[width / 2] = (upper[width - 1] + lower[width - 1]) * 0.5f;
}

} // namespace

RowSolver::RowSolver(const Job& job, const Scene& scene, float* scratch)
    : job_(job), channels_{channel_of(job, scene, 0), channel_of(job, scene, 1),
                           channel_of(job, scene, 2)},
      kind_(job.plan.output != Output::image ? Kind::paint
            : job.plan.adds_haze             ? Kind::add_haze
                                             : Kind::remove_haze),
      scratch_(scratch) {}

RowSolver::RowSolver(const Job& job, const Verdict& verdict, float* scratch)
    : job_(job), channels_{channel_of(job, verdict, 0), channel_of(job, verdict, 1),
                           channel_of(job, verdict, 2)},
      kind_(job.plan.output != Output::image ? Kind::paint
            : job.is_hdr()                   ? Kind::add
                                             : Kind::stretch_and_lift),
      scratch_(scratch) {}

RowPair RowSolver::rows_of(int chroma_y) const {
    const int log2_h = job_.input.format.log2_chroma_h;
    return {chroma_y << log2_h, min((chroma_y << log2_h) + log2_h, job_.input.height - 1)};
}

// Changes a row of the plane that holds component `c`.
void RowSolver::change_row(int c, int y, const ValueRows& values) const {
    const Format& format = job_.input.format;
    for (const Image* image : {&job_.input, &job_.output})
        prefetch_row(*image, c, (y + 2) << format.log2_h(c));
    with_plane_layout(format, c, [&](auto sample, auto period) {
        using Sample = decltype(sample);
        PlaneRow<Sample, period> row{job_.input.row<Sample>(c, y),
                                     job_.output.row<Sample>(c, y),
                                     job_.input.component_width(c),
                                     format.shift,
                                     format.is_float() ? 0 : format.max_code(),
                                     {}};
        std::array<const float*, period> own;
        own.fill(values[c]);
        for (int i = c; i < min(c + period(), 3); i++) {
            row.channels[format.position[i]] = channels_[i];
            own[format.position[i]] = values[i];
        }
        switch (kind_) {
        case Kind::paint:
            return row.change([shown = values[c]](Channel to, float code, int, ptrdiff_t x) {
                return to.paint(code, shown[x]);
            });
        case Kind::add:
            return row.change([own](Channel to, float code, int i, ptrdiff_t x) {
                return to.add(code, own[i][x]);
            });
        case Kind::stretch_and_lift:
            return row.change([stretches = values[0], lifts = values[1]](Channel to, float code,
                                                                         int, ptrdiff_t x) {
                return to.solve(code, stretches[x], lifts[x]);
            });
        case Kind::remove_haze:
            return row.change([t = values[c]](Channel to, float code, int, ptrdiff_t x) {
                return to.solve(code, stretch_of(t[x], false));
            });
        case Kind::add_haze:
            return row.change([t = values[c]](Channel to, float code, int, ptrdiff_t x) {
                return to.solve(code, stretch_of(t[x], true));
            });
        }
    });
}

void RowSolver::solve(int chroma_y, const ValueRows& upper, const ValueRows& lower) const {
    const Format& format = job_.input.format;
    const RowPair rows = rows_of(chroma_y);
    change_row(0, rows.top, upper);
    if (rows.bottom > rows.top)
        change_row(0, rows.bottom, lower);

    ValueRows chroma = upper;
    // There are at most two rows to average.
    const int first = kind_ == Kind::stretch_and_lift ? 0 : 1;
    for (int c = first; c < 3 && format.log2_chroma_w == 1; c++) {
        const int width = job_.input.width;
        float* const means = scratch_ + ptrdiff_t{c % 2} * (width / 2 + 1);
        const bool repeats = c == 2 && upper[2] == upper[1];
        if (!repeats)
            average_pairs(upper[c], lower[c], width, means);
        chroma[c] = repeats ? chroma[1] : means;
    }
    const bool is_gray = job_.output.data[1] == job_.output.data[0];
    for (int c = 1; c < 3; c++)
        if (format.owns_plane(c) && !is_gray)
            change_row(c, chroma_y, chroma);
}

} // namespace cf::dehaze
