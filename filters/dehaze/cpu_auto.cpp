// SPDX-License-Identifier: LGPL-2.1-or-later
// The estimates of mode=auto on the CPU.
#include <numeric>

#include "filters/cpu/windows.h"
#include "filters/dehaze/cpu.h"

namespace cf::dehaze {
namespace {

float trust_around(Plane<float> trusts, const Grid& grid, int x, int y) {
    const int left = max(x - 1, 0);
    const int right = min(x + 1, grid.width - 1);
    float trust = 1;
    for (const int row_y : {max(y - 1, 0), y, min(y + 1, grid.height - 1)}) {
        const float* const row = trusts.row(row_y);
        trust = min(trust, min(min(row[left], row[x]), row[right]));
    }
    return trust;
}

// Of the weighted slopes and offsets, and of the weights.
using RefineSums = Vector<uint64_t, 3>;

RefineSums refine_terms(const Line& line, int weight) {
    return {{static_cast<uint64_t>(int64_t{line.slope} * weight),
             static_cast<uint64_t>(int64_t{line.offset} * weight), static_cast<uint64_t>(weight)}};
}

} // namespace

int CpuAuto::prepare(Size size, const Plan& /*plan*/) {
    grid_ = grid_for(size.width, size.height);
    CF_TRY(buffers_.reserve(cpu_, grid_));
    CF_TRY(evidence_.reserve(cpu_, grid_.cells()));
    CF_TRY(row_sums_.reserve(cpu_, grid_.height));
    CF_TRY(fit_cells_.reserve(cpu_, grid_.cells()));
    CF_TRY(lines_.reserve(cpu_, grid_.cells()));
    constexpr size_t windows = std::max(3 * sizeof(Extremes), sizeof(FitSums)) * grid_side;
    return scratch_.reserve(cpu_, std::max({windows, shrink_scratch(grid_), apply_scratch(grid_)}));
}

Measures CpuAuto::measure(const Job& job) {
    const BoxShape shape{grid_.width, grid_.height, job.plan.patch_radius};
    const Plane<Mean> means = buffers_.means.plane(shape.width);
    const Plane<Extremes> extremes = buffers_.extremes.plane(shape.width);
    const Plane<Patch> patches = buffers_.patches.plane(shape.width);
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++) {
            const float trust = patches.row(y)[x].trust =
                trust_around(buffers_.trust.plane(shape.width), grid_, x, y);
            // Negated, the brightest is found by the same minimum as the darkest.
            Extremes evidence = as_evidence(extremes.row(y)[x], trust);
            evidence.brightest = -evidence.brightest;
            evidence_.plane(shape.width).row(y)[x] = evidence;
        }

    constexpr int channels = sizeof(Extremes) / sizeof(float);
    const Plane<const float> evidence{reinterpret_cast<float*>(evidence_.data()),
                                      shape.width * channels};
    cpu_.parallel(shape.height, [&](Stripe rows) {
        for (int y = rows.begin; y < rows.end; y++) {
            window_minima<channels>(shape, evidence, y, scratch_.of<float>(rows));
            const float* around = scratch_.of<float>(rows);
            Sums sums{};
            for (int x = 0; x < shape.width; x++, around += channels) {
                const Extremes& own = extremes.row(y)[x];
                Patch& patch = patches.row(y)[x];
                patch.darkest = darker({{around[0], around[1], around[2]}}, own.darkest);
                const float brightest = max(-around[3], own.brightest);
                sums = sums + sums_of(job.colour, means.row(y)[x], patch, brightest);
            }
            row_sums_.data()[y] = sums;
        }
    });
    const Measures own =
        measures_from(std::accumulate(row_sums_.data(), row_sums_.data() + shape.height, Sums{}));
    return record_and_steady(*buffers_.history.data(), job.cursor, own, [&](int zone) {
        return thumbnail_zone<cell_samples>(zone, shape.width, shape.height,
                                            [&](int x, int y) { return means.row(y)[x].colour; });
    });
}

void CpuAuto::find_coeffs(const Job& job, const Removal& removal) {
    const Plan& plan = job.plan;
    cpu_.parallel(grid_.cells(), [&](Stripe part) {
        for (int i = part.begin; i < part.end; i++) {
            const Mean& mean = buffers_.means.data()[i];
            const Patch& patch = buffers_.patches.data()[i];
            const float amount = removal(job.colour, mean, patch);
            if (plan.is_refined())
                fit_cells_.data()[i] =
                    fit_cell_of(job.colour.luma(mean.colour), amount, patch.trust);
            else
                buffers_.coeffs.data()[i] = unrefined_coeffs(amount, patch, plan);
        }
    });
    if (!plan.is_refined())
        return;

    const BoxShape shape{grid_.width, grid_.height, plan.guided_radius};
    const Plane<FitCell> fit_cells = fit_cells_.plane(shape.width);
    const Plane<Line> lines = lines_.plane(shape.width);
    const Plane<GuidedCoeffs> coeffs = buffers_.coeffs.plane(shape.width);
    cpu_.parallel(shape.height, [&](Stripe rows) {
        box_sums(
            shape, rows, scratch_.of<FitSums>(rows),
            [=](int x, int y) { return fit_terms(fit_cells.row(y)[x]); },
            [=](int x, int y, const FitSums& sums) {
                lines.row(y)[x] = fitted_line(sums, plan.eps);
            });
    });
    cpu_.parallel(shape.height, [&](Stripe rows) {
        box_sums(
            shape, rows, scratch_.of<RefineSums>(rows),
            [=](int x, int y) { return refine_terms(lines.row(y)[x], fit_cells.row(y)[x].weight); },
            [=](int x, int y, const RefineSums& sums) {
                coeffs.row(y)[x] = scaled_coeffs({signed_float(sums[0]), signed_float(sums[1])},
                                                 coeff_scale(sums[2], plan));
            });
    });
}

int CpuAuto::estimate(const Job& job) {
    shrink(cpu_, job, grid_, scratch_, buffers_.cells());
    const Removal removal(measure(job), job.colour, job.plan);
    scene_ = removal.scene();
    find_coeffs(job, removal);
    return 0;
}

int CpuAuto::apply(const Job& job) {
    apply_coeffs(cpu_, job, grid_, scratch_, buffers_.coeffs.data(), scene_);
    return 0;
}

} // namespace cf::dehaze
