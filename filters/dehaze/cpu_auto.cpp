// SPDX-License-Identifier: LGPL-2.1-or-later
// The estimates of mode=auto on the CPU.
#include <algorithm>
#include <numeric>

#include "filters/cpu/windows.h"
#include "filters/dehaze/cpu.h"
#include "filters/dehaze/cpu_fields.h"
#include "filters/dehaze/math/level.h"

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

// The dark channel of row y, from the minima `around` its cells, and the sums over its part of the
// view. Each term is added up in as many parts whatever the vectors' width.
Sums finish_patches(const Mean* means, const Shade* shades, const float* around, const float* trust,
                    Grid grid, View view, int y, Colour colour, Patch* patches) {
    constexpr int parts = 8;
    const int width = grid.width;
    Sums total{};
    widely_vectorised([=, &total] {
        FieldRows<Patch> found;
        CF_NO_OVERLAP
        for (ptrdiff_t x = 0; x < width; x++) {
            Patch patch{{}, trust[x]};
            for (int c = 0; c < 3; c++)
                patch.darkest.value[c] = min(around[3 * x + c], shades[x].darkest.value[c]);
            found.set(x, patch);
        }
        found.copy_to(patches, width);
        const int count = view.holds(view.left, y) ? view.width : 0;
        alignas(64) double values[terms][grid_side + parts];
        CF_NO_OVERLAP
        for (ptrdiff_t i = 0; i < count; i++) {
            const ptrdiff_t x = view.left + i;
            const Sums sums = sums_of(colour, means[x], patches[x], shades[x].paint,
                                      view.glow_at(grid, static_cast<int>(x), y));
#pragma GCC unroll 32
            for (int term = 0; term < terms; term++)
                values[term][i] = sums[term];
        }
        for (int term = 0; term < terms; term++) {
            std::fill_n(values[term] + count, parts, 0.0);
            double sums[parts] = {};
            for (int first = 0; first < count; first += parts)
#pragma omp simd
                for (int i = 0; i < parts; i++)
                    sums[i] += values[term][first + i];
            total[term] = std::accumulate(sums, sums + parts, 0.0);
        }
    });
    return total;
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

SampleRun sample_run(const GridBuffers& buffers, const Grid& grid, const View& view, int run) {
    const int y = lattice_line(view.rows(grid), SampleRun::row_of(run));
    SampleRun samples;
    for (int i = 0; i < run_samples; i++) {
        const int index =
            y * grid.width + lattice_line(view.columns(grid), SampleRun::column_of(run, i));
        samples.means[i] = buffers.means.data()[index];
        samples.patches[i] = buffers.patches.data()[index];
        samples.paints[i] = buffers.shades.data()[index].paint;
    }
    return samples;
}

} // namespace

int CpuAuto::prepare(Size size, const Plan& /*plan*/) {
    grid_ = grid_for(size.width, size.height);
    CF_TRY(buffers_.reserve(cpu_, grid_));
    CF_TRY(trusts_.reserve(cpu_, grid_.cells()));
    CF_TRY(evidence_.reserve(cpu_, area(3, grid_.cells())));
    CF_TRY(row_sums_.reserve(cpu_, grid_.height));
    CF_TRY(coeffs_.reserve(cpu_, grid_.cells()));
    CF_TRY(refine_memory_.reserve(cpu_, refine_words(grid_)));
    constexpr size_t windows = 3 * sizeof(Rgb) * grid_side;
    return scratch_.reserve(cpu_, std::max({windows, shrink_scratch(grid_), apply_scratch(grid_)}));
}

Sums CpuAuto::find_patches(const Job& job, const View& view) {
    const BoxShape shape{grid_.width, grid_.height, job.plan.patch_radius};
    const Plane<Mean> means = buffers_.means.plane(shape.width);
    const Plane<Shade> shades = buffers_.shades.plane(shape.width);
    const Plane<Patch> patches = buffers_.patches.plane(shape.width);
    const Plane<float> trusts = trusts_.plane(shape.width);
    const Plane<float> evidence = evidence_.plane(shape.width * 3);
    cpu_.in_stripes(shape.height, [&](Stripe rows) {
        widely_vectorised([=, own_trusts = buffers_.trust.plane(shape.width), grid = grid_] {
            for (int y = rows.begin; y < rows.end; y++) {
                trust_around(own_trusts, grid, view, y, trusts.row(y));
                CF_NO_OVERLAP
                for (ptrdiff_t x = 0; x < shape.width; x++) {
                    Rgb darkest;
                    for (int c = 0; c < 3; c++)
                        darkest.value[c] = shades.row(y)[x].darkest.value[c];
                    const Rgb lifted = as_evidence(darkest, trusts.row(y)[x]);
                    for (int c = 0; c < 3; c++)
                        evidence.row(y)[3 * x + c] = lifted.value[c];
                }
            }
        });
    });
    cpu_.in_stripes(shape.height, [&](Stripe rows) {
        auto* const around = scratch_.of<float>(rows);
        for (int y = rows.begin; y < rows.end; y++) {
            widely_vectorised([=] {
                window_minima<3>(shape, {evidence.data, evidence.stride}, y, around);
            });
            row_sums_.data()[y] = finish_patches(means.row(y), shades.row(y), around, trusts.row(y),
                                                 grid_, view, y, job.colour, patches.row(y));
        }
    });
    return std::accumulate(row_sums_.data(), row_sums_.data() + shape.height, Sums{});
}

Measures CpuAuto::measure(const Job& job, const View& view) {
    const Lighting lighting = lighting_from(find_patches(job, view), view);
    const Steering steering = ask_net(cpu_, buffers_.cells(), grid_, view,
                                      find_prints(buffers_.shrunk().means, grid_, view),
                                      overview_of(lighting.airlight, lighting.dark, lighting.luma));
    const Removal removal(steering, lighting.airlight, view.white, job.colour, job.plan);
    ToneSums tones{};
    LevelSums level{};
    for (int first = 0; first < lattice_runs; first += tile_runs) {
        SampleRun runs[tile_runs];
        TileSums tile{};
        for (int i = 0; i < tile_runs; i++) {
            runs[i] = sample_run(buffers_, grid_, view, first + i);
            tile = tile + runs[i].tile_sums(removal, lighting, job.colour);
            for (int k = 0; k < run_samples; k++)
                level = level + level_terms(runs[i].patches[k],
                                            job.colour.luma(runs[i].means[k].colour), lighting,
                                            first + i, k);
        }
        ToneSums of_tile{};
        for (const SampleRun& run : runs)
            of_tile = of_tile + run.tone_sums(tile, removal, lighting, job.colour, job.plan);
        tones = tones + of_tile;
    }
    return measures_from(with_raised_level(steering, lighting, level), lighting, tones, view.white);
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

void CpuAuto::find_coeffs(const Job& job, const Decision& decision) {
    if (job.plan.is_refined())
        return refine(cpu_, job, grid_, decision, buffers_, refine_memory_.data(), coeffs_.data());
    const Mean* const means = buffers_.means.data();
    const Patch* const patches = buffers_.patches.data();
    for (int i = 0; i < grid_.cells(); i++)
        coeffs_.data()[i] = unrefined_coeffs(decision.removal(job.colour, means[i], patches[i]),
                                             patches[i], verdict_, job.plan);
}

// As a shut gate does. Floats still go through the solver, which takes care of NaN.
bool CpuAuto::gives_input(const Job& job) const {
    return job.plan.output == Output::image && !job.input.format.is_float() &&
           verdict_.finish.amount == 0 && verdict_.finish.lift == 0;
}

int CpuAuto::estimate(const Job& job) {
    shrink(cpu_, job, grid_, scratch_, buffers_.shrunk());
    const View view = screen_cells(cpu_, job, grid_, buffers_);
    const Decision decision =
        decide(steadied(job, view, measure(job, view)), view.white, job.colour, job.plan);
    verdict_ = decision.verdict;
    if (!gives_input(job))
        find_coeffs(job, decision);
    return 0;
}

int CpuAuto::apply(const Job& job) {
    if (gives_input(job))
        return cpu_.copy(job.input, job.output);
    apply_coeffs(cpu_, job, grid_, scratch_, coeffs_.data(), verdict_);
    return 0;
}

} // namespace cf::dehaze
