// SPDX-License-Identifier: LGPL-2.1-or-later
// The estimates of mode=auto on the CPU.
#include <algorithm>
#include <numeric>

#include "filters/cpu/windows.h"
#include "filters/dehaze/cpu.h"

namespace cf::dehaze {
namespace {

// The least trust within one cell of each in row y, and 0 outside the view.
void trust_around(Plane<float> trusts, const Grid& grid, const View& view, int y, float* least) {
    const float* const above = trusts.row(max(y - 1, 0));
    const float* const own = trusts.row(y);
    const float* const below = trusts.row(min(y + 1, grid.height - 1));
    float columns[grid_side + 2];
    for (int x = 0; x < grid.width; x++)
        columns[x + 1] = min(min(above[x], own[x]), below[x]);
    columns[0] = columns[grid.width + 1] = 1;
    std::fill_n(least, grid.width, 0.0f);
    if (view.holds(view.left, y))
        for (int x = view.left; x < view.left + view.width; x++)
            least[x] = min(min(columns[x], columns[x + 1]), columns[x + 2]);
}

void find_fit_cells(const Mean* means, const Patch* patches, Stripe part, Colour colour,
                    Removal removal, FitCell* to) {
    widely_vectorised([=] {
        CF_NO_OVERLAP
        for (ptrdiff_t i = part.begin; i < part.end; i++) {
            const FitCell cell =
                fit_cell_of(colour.luma(means[i].colour), removal(colour, means[i], patches[i]),
                            patches[i].trust);
            to[i].guide = cell.guide;
            to[i].removal = cell.removal;
            to[i].weight = cell.weight;
        }
    });
}

// Of the weighted slopes and offsets, and of the weights.
using RefineSums = Vector<uint64_t, 3>;

RefineSums refine_terms(const Line& line, int weight) {
    return {{static_cast<uint64_t>(int64_t{line.slope} * weight),
             static_cast<uint64_t>(int64_t{line.offset} * weight), static_cast<uint64_t>(weight)}};
}

Step step_to(const Job& job, History& history, int link, float white) {
    ZoneChange changes[thumbnail_zones];
    ZoneVote zones[thumbnail_zones];
    for (int zone = 0; zone < thumbnail_zones; zone++) {
        changes[zone] = {job.colour.luma(history.thumbnail(job.cursor, link)[zone]),
                         job.colour.luma(history.thumbnail(job.cursor, 0)[zone])};
        zones[zone] = {changes[zone].ratio(), changes[zone].weight()};
    }
    ChangeSums sums{};
    for (int zone = 0; zone < thumbnail_zones; zone++)
        sums = sums + change_sums(changes[zone], changes[0].before, rank_of(zones, zone, 0, 1));
    return step_from(link, sums, white);
}

} // namespace

int CpuAuto::prepare(Size size, const Plan& /*plan*/) {
    grid_ = grid_for(size.width, size.height);
    CF_TRY(buffers_.reserve(cpu_, grid_));
    CF_TRY(evidence_.reserve(cpu_, grid_.cells()));
    CF_TRY(row_sums_.reserve(cpu_, grid_.height));
    CF_TRY(fit_cells_.reserve(cpu_, grid_.cells()));
    CF_TRY(lines_.reserve(cpu_, grid_.cells()));
    constexpr size_t windows = std::max(3 * sizeof(Rgb), sizeof(FitSums)) * grid_side;
    return scratch_.reserve(cpu_, std::max({windows, shrink_scratch(grid_), apply_scratch(grid_)}));
}

Sums CpuAuto::find_patches(const Job& job, const View& view) {
    const BoxShape shape{grid_.width, grid_.height, job.plan.patch_radius};
    const Plane<Mean> means = buffers_.means.plane(shape.width);
    const Plane<Shade> shades = buffers_.shades.plane(shape.width);
    const Plane<Patch> patches = buffers_.patches.plane(shape.width);
    cpu_.parallel(shape.height, [&](Stripe rows) {
        for (int y = rows.begin; y < rows.end; y++) {
            float trust[grid_side];
            trust_around(buffers_.trust.plane(shape.width), grid_, view, y, trust);
            Rgb* const evidence = evidence_.plane(shape.width).row(y);
            for (int x = 0; x < shape.width; x++) {
                patches.row(y)[x].trust = trust[x];
                evidence[x] = as_evidence(shades.row(y)[x].darkest, trust[x]);
            }
        }
    });

    const Plane<const float> evidence{reinterpret_cast<float*>(evidence_.data()), shape.width * 3};
    cpu_.parallel(shape.height, [&](Stripe rows) {
        for (int y = rows.begin; y < rows.end; y++) {
            window_minima<3>(shape, evidence, y, scratch_.of<float>(rows));
            const float* around = scratch_.of<float>(rows);
            Sums sums{};
            for (int x = 0; x < shape.width; x++, around += 3) {
                Patch& patch = patches.row(y)[x];
                patch.darkest =
                    darker({{around[0], around[1], around[2]}}, shades.row(y)[x].darkest);
                if (view.holds(x, y))
                    sums =
                        sums + sums_of(job.colour, means.row(y)[x], patch, shades.row(y)[x].paint);
            }
            row_sums_.data()[y] = sums;
        }
    });
    return std::accumulate(row_sums_.data(), row_sums_.data() + shape.height, Sums{});
}

Measures CpuAuto::measure(const Job& job, const View& view) {
    const Lighting lighting = lighting_from(find_patches(job, view), view);
    const Steering steering = ask_net(cpu_, buffers_.cells(), grid_, view,
                                      overview_of(lighting.airlight, lighting.dark, lighting.luma));
    const Removal removal(steering, lighting.airlight, view.white, job.colour, job.plan);
    ToneSums tones{};
    for (int first = 0; first < lattice_runs; first += tile_runs) {
        SampleRun runs[tile_runs];
        TileSums tile{};
        for (int i = 0; i < tile_runs; i++) {
            runs[i] = {buffers_.cells(), buffers_.patches.data(), grid_, view, first + i};
            tile = tile + runs[i].tile_sums(removal, lighting, job.colour);
        }
        ToneSums of_tile{};
        for (const SampleRun& run : runs)
            of_tile = of_tile + run.tone_sums(tile, removal, lighting, job.colour, job.plan);
        tones = tones + of_tile;
    }
    return measures_from(steering, lighting, tones, view.white);
}

// Records the frame too.
Measures CpuAuto::steadied(const Job& job, const View& view, const Measures& own) {
    History& history = *buffers_.history.data();
    const Plane<Mean> means = buffers_.shrunk_means.plane(grid_.width);
    const int link = record_thumbnail(history, job.cursor, [&](int zone) {
        return thumbnail_zone<cell_samples>(zone, view.width, view.height, [&](int x, int y) {
            return means.row(view.top + y)[view.left + x].colour;
        });
    });
    Record& record = history.record(job.cursor, 0);
    record = {bit_cast<Numbers>(own), step_to(job, history, link, view.white)};
    Numbers mean;
    for (int i = 0; i < Measures::count; i++)
        mean[i] =
            earlier_sum(i, link, job.cursor,
                        [&](int age) -> const Record& { return history.record(job.cursor, age); })
                .after(record.step, i)
                .mean_with(record.measures[i]);
    return bit_cast<Measures>(mean);
}

void CpuAuto::find_coeffs(const Job& job, const Removal& removal) {
    const Plan& plan = job.plan;
    const Mean* const means = buffers_.means.data();
    const Patch* const patches = buffers_.patches.data();
    if (!plan.is_refined()) {
        for (int i = 0; i < grid_.cells(); i++)
            buffers_.coeffs.data()[i] = unrefined_coeffs(removal(job.colour, means[i], patches[i]),
                                                         patches[i], verdict_, plan);
        return;
    }
    cpu_.in_stripes(grid_.cells(), [&](Stripe part) {
        find_fit_cells(means, patches, part, job.colour, removal, fit_cells_.data());
    });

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
            [=, verdict = verdict_](int x, int y, const RefineSums& sums) {
                coeffs.row(y)[x] = scaled_coeffs({signed_float(sums[0]), signed_float(sums[1])},
                                                 coeff_scale(sums[2], verdict));
            });
    });
}

int CpuAuto::estimate(const Job& job) {
    shrink(cpu_, job, grid_, scratch_, buffers_.shrunk());
    const View view = screen_cells(cpu_, job, grid_, buffers_);
    const Decision decision =
        decide(steadied(job, view, measure(job, view)), view.white, job.colour, job.plan);
    verdict_ = decision.verdict;
    find_coeffs(job, decision.removal);
    return 0;
}

int CpuAuto::apply(const Job& job) {
    apply_coeffs(cpu_, job, grid_, scratch_, buffers_.coeffs.data(), verdict_);
    return 0;
}

} // namespace cf::dehaze
