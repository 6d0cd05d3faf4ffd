// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/dehaze/cpu_solve.h"

#include "filters/cpu/rows.h"

namespace cf::dehaze {
namespace {

// Pixels of a packed row that are taken apart at once. Shuffling samples costs far less than
// shuffling the floats that are made of them.
constexpr int part_pixels = 512;

template <class Sample, int Period>
struct Separated {
    Sample rows[Period][part_pixels];

    void take(const Sample* packed, int count) {
        vectorised([this, packed, count] {
            CF_NO_OVERLAP
            for (ptrdiff_t x = 0; x < count; x++)
                for (int i = 0; i < Period; i++)
                    rows[i][x] = packed[x * Period + i];
        });
    }
    void give(Sample* packed, int count) const {
        vectorised([this, packed, count] {
            CF_NO_OVERLAP
            for (ptrdiff_t x = 0; x < count; x++)
                for (int i = 0; i < Period; i++)
                    packed[x * Period + i] = rows[i][x];
        });
    }
};

// A row of one component.
template <class Sample>
struct SampleRow {
    const Sample* in;
    Sample* out;
    int count;
    int shift;
    int mask;

    // change_code(code, x) takes the sample of pixel x.
    template <class ChangeCode>
    void change(const ChangeCode& change_code) const {
        widely_vectorised([row = *this, change_code] {
            [[maybe_unused]] const int low_bits = sizeof(Sample) == 1 ? 0 : row.shift;
            [[maybe_unused]] const int used_bits = sizeof(Sample) == 1 ? 0xFF : row.mask;
            CF_NO_OVERLAP
            for (ptrdiff_t x = 0; x < row.count; x++) {
                const Sample sample = row.in[x];
                if constexpr (std::is_same_v<Sample, float>) {
                    row.out[x] = is_finite(sample) ? change_code(sample, x) : sample;
                } else {
                    const auto code = static_cast<float>(sample >> low_bits & used_bits);
                    row.out[x] = static_cast<Sample>(round_small(change_code(code, x)) << low_bits);
                }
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

// Changes `count` samples of component `c`, from that of pixel `first` on.
template <class Sample>
void RowSolver::change_samples(int c, const ValueRows& values, int first, int count,
                               const Sample* in, Sample* out) const {
    const Format& format = job_.input.format;
    const SampleRow<Sample> row{in, out, count, format.shift,
                                format.is_float() ? 0 : format.max_code()};
    const Channel to = channels_[c];
    const float* const own = values[c] + first;
    switch (kind_) {
    case Kind::paint:
        return row.change([=](float code, ptrdiff_t x) { return to.paint(code, own[x]); });
    case Kind::add:
        return row.change([=](float code, ptrdiff_t x) { return to.add(code, own[x]); });
    case Kind::stretch_and_lift:
        return row.change([to, stretches = values[0] + first,
                           lifts = values[1] + first](float code, ptrdiff_t x) {
            return to.solve(code, stretches[x], lifts[x]);
        });
    case Kind::remove_haze:
        return row.change(
            [=](float code, ptrdiff_t x) { return to.solve(code, stretch_of(own[x], false)); });
    case Kind::add_haze:
        return row.change(
            [=](float code, ptrdiff_t x) { return to.solve(code, stretch_of(own[x], true)); });
    }
}

// Changes a row of the plane that holds component `c`.
void RowSolver::change_row(int c, int y, const ValueRows& values) const {
    const Format& format = job_.input.format;
    const int width = job_.input.component_width(c);
    for (const Image* image : {&job_.input, &job_.output})
        prefetch_row(*image, c, (y + 2) << format.log2_h(c));
    with_plane_layout(format, c, [&](auto sample, auto period) {
        using Sample = decltype(sample);
        const auto* const in = job_.input.row<Sample>(c, y);
        auto* const out = job_.output.row<Sample>(c, y);
        if constexpr (period == 1) {
            change_samples(c, values, 0, width, in, out);
        } else {
            for (int first = 0; first < width; first += part_pixels) {
                const int count = min(part_pixels, width - first);
                Separated<Sample, period> part;
                part.take(in + ptrdiff_t{first} * period, count);
                for (int i = c; i < 3; i++) {
                    Sample* const row = part.rows[format.position[i]];
                    change_samples(i, values, first, count, row, row);
                }
                part.give(out + ptrdiff_t{first} * period, count);
            }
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
