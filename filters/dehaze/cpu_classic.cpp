// SPDX-License-Identifier: LGPL-2.1-or-later
#include <numeric>
#include <span>

#include "filters/cpu/rows.h"
#include "filters/cpu/windows.h"
#include "filters/dehaze/cpu.h"
#include "filters/dehaze/cpu_solve.h"

namespace cf::dehaze {

using namespace classic;

int CpuClassic::prepare(Size size, const Plan& plan) {
    const size_t pixels = size_t{1} * size.width * size.height;
    CF_TRY(values_.reserve(cpu_, pixels));
    CF_TRY(map_.reserve(cpu_, pixels));
    CF_TRY(veil_.reserve(cpu_, pixels));
    CF_TRY(guide_.reserve(cpu_, pixels));
    CF_TRY(lines_.reserve(cpu_, pixels));
    CF_TRY(history_.reserve(cpu_, 1));
    CF_TRY(row_totals_.reserve(cpu_, size.height));
    return scratch_.reserve(cpu_, sizeof(JointMoments) * (size.width + plan.patch_radius));
}

// Calls take(y, minima) with each row's minima of value_of(colour) over the patch.
template <class Value, class Take>
void CpuClassic::patch_minima(const Job& job, const Value& value_of, const Take& take) {
    const BoxShape shape{job.input.width, job.input.height, job.plan.patch_radius};
    cpu_.parallel(shape.height, [&](Stripe rows) {
        const Colour colour = job.colour;
        for (int y = rows.begin; y < rows.end; y++) {
            float* const values = values_.plane(shape.width).row(y);
            uint32_t* const guide = guide_.plane(shape.width).row(y);
            auto* const second = scratch_.of<float>(rows);
            float* const third = second + shape.width;
            read_codes(job.input, y, values, second, third);
            const int width = shape.width;
            CF_NO_OVERLAP
            for (int x = 0; x < width; x++) {
                const Rgb rgb = colour.rgb(values[x], second[x], third[x]);
                values[x] = value_of(rgb);
                guide[x] = guide_of(rgb);
            }
        }
    });
    cpu_.parallel(shape.height, [&](Stripe rows) {
        auto* const minima = scratch_.of<float>(rows);
        for (int y = rows.begin; y < rows.end; y++) {
            window_minima<1>(shape, {values_.data(), shape.width}, y, minima);
            take(y, minima);
        }
    });
}

int CpuClassic::estimate(const Job& job) {
    const Plan& plan = job.plan;
    const int width = job.input.width;
    const Plane<float> map = map_.plane(width);
    const std::span totals(row_totals_.data(), job.input.height);

    patch_minima(
        job, [](const Rgb& colour) { return least(colour); },
        [&](int y, const float* dark) {
            const float* const brightest = std::max_element(dark, dark + width);
            totals[y] = airlight_key(*brightest, static_cast<int>(brightest - dark), y);
            if (plan.output == Output::dark)
                std::copy_n(dark, width, map.row(y));
        });
    scene_.airlight = airlight_for(job, *std::max_element(totals.begin(), totals.end()),
                                   *history_.data(), [&](int zone) { return zone_of(job, zone); });

    const Rgb scale = reciprocal(scene_.airlight);
    patch_minima(
        job, [scale](const Rgb& colour) { return veil_of(colour, scale); },
        [&](int y, const float* veil) {
            uint16_t* const fixed = veil_.plane(width).row(y);
            std::transform(veil, veil + width, fixed,
                           [](float value) { return fixed_veil(value); });
            totals[y] = std::accumulate(fixed, fixed + width, uint32_t{0});
            if (plan.output == Output::coarse)
                std::transform(veil, veil + width, map.row(y),
                               [&](float value) { return transmission_of(value, plan); });
        });
    scene_.haze = mean_veil(std::accumulate(totals.begin(), totals.end(), uint64_t{0}), job.input);
    return 0;
}

void CpuClassic::refine(const Job& job) {
    const BoxShape shape{job.input.width, job.input.height, job.plan.guided_radius};
    const Plane<uint32_t> guide = guide_.plane(shape.width);
    const Plane<uint16_t> veil = veil_.plane(shape.width);
    const Plane<Line> lines = lines_.plane(shape.width);
    const Plane<float> map = map_.plane(shape.width);
    cpu_.parallel(shape.height, [&](Stripe rows) {
        box_sums(
            shape, rows, scratch_.of<JointMoments>(rows),
            [=](int x, int y) { return moments_of(guide.row(y)[x], veil.row(y)[x]); },
            [&](int x, int y, const JointMoments& sums) {
                lines.row(y)[x] = fit_line(sums, shape.count(x, y), job.plan.eps);
            });
    });
    cpu_.parallel(shape.height, [&](Stripe rows) {
        box_sums(
            shape, rows, scratch_.of<LineSums>(rows),
            [=](int x, int y) { return sums_of(lines.row(y)[x]); },
            [&](int x, int y, const LineSums& sums) {
                map.row(y)[x] =
                    refined_transmission(sums, shape.count(x, y), guide.row(y)[x], job.plan);
            });
    });
}

int CpuClassic::apply(const Job& job) {
    if (job.plan.is_refined())
        refine(job);
    const Plane<float> map = map_.plane(job.input.width);
    cpu_.in_stripes(job.input.component_height(1), [&](Stripe rows) {
        const RowSolver solver(job, scene_, scratch_.of<float>(rows));
        for (int y = rows.begin; y < rows.end; y++) {
            const RowPair pair = solver.rows_of(y);
            solver.solve(y, shared_by_all(map.row(pair.top)), shared_by_all(map.row(pair.bottom)));
        }
    });
    return 0;
}

} // namespace cf::dehaze
