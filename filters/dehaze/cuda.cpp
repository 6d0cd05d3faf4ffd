// SPDX-License-Identifier: LGPL-2.1-or-later
// The memory and the launches of each mode.
#include "filters/dehaze/cuda.h"

namespace cf::dehaze {
namespace {

Kernel<ShrinkArgs> shrink_kernel(const Job& job) {
    return is_sdr_nv12(job.input.format, job.colour) ? kernel::dehaze_shrink_nv12
                                                     : kernel::dehaze_shrink[job.input.format];
}

Kernel<ApplyArgs> apply_kernel(const Job& job) {
    const Format& format = job.input.format;
    const bool is_deep = format.sample_bytes == 2;
    if (clears_420(job) && format.packing == Packing::semiplanar)
        return is_deep ? kernel::dehaze_clear_p010 : kernel::dehaze_clear_nv12;
    if (clears_420(job))
        return is_deep ? kernel::dehaze_clear_planar16 : kernel::dehaze_clear_planar8;
    return job.is_hdr() ? kernel::dehaze_apply_hdr[format] : kernel::dehaze_apply[format];
}

} // namespace

int GpuAuto::prepare(Size size, const Plan& /*plan*/) {
    grid_ = grid_for(size.width, size.height);
    const int most_cells =
        min(shrink_columns / grid_.scale() / cells_per_run * cells_per_run, max_block_cells);
    block_cells_ =
        align_up(ceil_div(grid_.width, ceil_div(grid_.width, most_cells)), cells_per_run);
    const auto band = [&](int blocks_per_sm, FirstAxis first) {
        return band_for(size.width, size.height, grid_, blocks_per_sm * gpu_.multiprocessors(),
                        first);
    };
    sdr_band_ = band(sdr_blocks_per_sm, FirstAxis::down);
    hdr_band_ = band(hdr_blocks_per_sm, FirstAxis::down);
    clear_band_ = band(clear_blocks_per_sm, FirstAxis::across);
    CF_TRY(buffers_.reserve(gpu_, grid_));
    CF_TRY(coeffs_.reserve(gpu_, 1));
    CF_TRY(findings_.reserve(gpu_, 1));
    CF_TRY(net_.reserve(gpu_, 1));
    if (!has_net_)
        CF_TRY(gpu_.upload(&trained_net_by_output, net_.data(), sizeof(NetByOutput)));
    has_net_ = true;
    return 0;
}

int GpuAuto::blacken_hidden(const Image& input) {
    const HiddenArgs args{input,
                          grid_,
                          buffers_.shrunk(),
                          buffers_.trust.data(),
                          samples(),
                          buffers_.is_hidden.data()};
    CF_TRY(gpu_.launch(kernel::dehaze_find_hidden,
                       {ceil_div(grid_.cells() * hidden_lanes, hidden_threads)}, {hidden_threads},
                       args));
    return gpu_.launch(kernel::dehaze_blacken, {ceil_div(grid_.cells(), hidden_threads)},
                       {hidden_threads}, args);
}

int GpuAuto::estimate(const Job& job) {
    if (!job.plan.changes_nothing())
        CF_TRY(gpu_.preload(
            {shrink_kernel(job), kernel::dehaze_measure, kernel::dehaze_fit, apply_kernel(job)}));
    CF_TRY(gpu_.launch(shrink_kernel(job), {ceil_div(grid_.width, block_cells_), grid_.height},
                       {shrink_runs, 2},
                       {job.input, job.colour, grid_, block_cells_, buffers_.shrunk(),
                        buffers_.trust.data(), samples()}));
    if (job.input.format.has_alpha)
        CF_TRY(blacken_hidden(job.input));

    const EstimateArgs args{job.colour,
                            job.plan,
                            job.cursor,
                            grid_,
                            buffers_.shrunk(),
                            buffers_.trust.data(),
                            buffers_.means.data(),
                            buffers_.patches.data(),
                            net_.data(),
                            buffers_.history.data(),
                            findings_.data(),
                            coeffs_.data()};
    CF_TRY(gpu_.launch(kernel::dehaze_measure, {1, grid_.height + regions + 2}, {measure_threads},
                       args, measure_shared_bytes));
    return gpu_.launch(kernel::dehaze_fit, {1, grid_.height + 1}, {fit_threads}, args,
                       fit_shared_bytes);
}

int GpuAuto::apply(const Job& job) {
    const Band& band = clears_420(job) ? clear_band_ : job.is_hdr() ? hdr_band_ : sdr_band_;
    return gpu_.launch(apply_kernel(job), tiles_over(job.input, apply_columns, band.rows),
                       {warp_size, apply_warps}, {job, grid_, band, coeffs_.data(), verdict()},
                       band.shared_bytes());
}

using namespace classic;
using namespace classic::kernel;

int GpuClassic::prepare(Size size, const Plan& plan) {
    rows_ = split_box(size.width, size.height, plan.patch_radius, row_threads, run_pixels, 1);
    box_ = split_box(size.width, size.height, plan.guided_radius, box_threads, quad,
                     box_blocks_per_sm * gpu_.multiprocessors());
    box_.band_rows = align_up(box_.band_rows, 2); // whole rows of chroma
    const size_t pixels = area(align_up(size.width, run_pixels), size.height);
    CF_TRY(veil_.reserve(gpu_, pixels));
    CF_TRY(guide_.reserve(gpu_, pixels));
    CF_TRY(lines_.reserve(gpu_, pixels));
    CF_TRY(band_sums_.reserve(
        gpu_, area(align_up(size.width, run_pixels), band_parts * blocks_of(box_).y)));
    CF_TRY(totals_.reserve(gpu_, 1));
    CF_TRY(history_.reserve(gpu_, 1));
    return scene_.reserve(gpu_, 1);
}

int GpuClassic::estimate(const Job& job) {
    const Args args = args_for(job);
    const Extent rows{blocks_of(args.rows).x, job.input.height};
    const Extent columns = tiles_over(job.input, column_threads * quad, column_rows);
    CF_TRY(
        gpu_.preload({classic_dark_rows[job.input.format], classic_dark_columns, classic_airlight,
                      classic_veil_rows[job.input.format], classic_veil_columns}));
    CF_TRY(gpu_.launch(classic_dark_rows[job.input.format], rows, {row_threads}, args));
    CF_TRY(gpu_.launch(classic_dark_columns, columns, {column_threads}, args));
    CF_TRY(gpu_.launch(classic_airlight, {}, {thumbnail_zones}, args));
    CF_TRY(gpu_.launch(classic_veil_rows[job.input.format], rows, {row_threads}, args));
    CF_TRY(gpu_.launch(classic_veil_columns, columns, {column_threads}, args));
    return job.plan.stats ? gpu_.launch(classic_haze, {}, {}, args) : 0;
}

int GpuClassic::apply(const Job& job) {
    const Args args = args_for(job);
    const auto& fit = args.box.radius <= max_narrow_radius ? classic_fit_narrow : classic_fit;
    if (clears_420(job) && is_sdr_nv12(job.input.format, job.colour)) {
        CF_TRY(gpu_.preload({fit, classic_clear_nv12}));
        CF_TRY(gpu_.launch(fit, blocks_of(args.box), {box_threads}, args));
        return gpu_.launch(classic_clear_nv12, blocks_of(args.box), {box_threads}, args);
    }
    if (job.plan.is_refined()) {
        CF_TRY(gpu_.preload({fit, classic_refine, classic_apply[job.input.format]}));
        CF_TRY(gpu_.launch(fit, blocks_of(args.box), {box_threads}, args));
        CF_TRY(gpu_.launch(classic_refine, blocks_of(args.box), {box_threads}, args));
    }
    return gpu_.launch(classic_apply[job.input.format],
                       tiles_over(job.input, apply_columns, apply_rows), {warp_size, apply_warps},
                       args);
}

Args GpuClassic::args_for(const Job& job) const {
    const int stride = align_up(job.input.width, run_pixels);
    const Plane<float> dark_rows{reinterpret_cast<float*>(lines_.data()), stride};
    return {job,
            rows_,
            box_,
            totals_.data(),
            history_.data(),
            scene_.data(),
            dark_rows,
            {reinterpret_cast<uint16_t*>(lines_.data()), stride},
            veil_.plane(stride),
            guide_.plane(stride),
            lines_.plane(stride),
            band_sums_.plane(stride),
            {job.plan.is_refined() ? reinterpret_cast<float*>(guide_.data())
                                   : dark_rows.row(job.input.height),
             stride}};
}

} // namespace cf::dehaze
