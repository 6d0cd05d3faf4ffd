// SPDX-License-Identifier: LGPL-2.1-or-later
// The reach of the window, and the launch.
#include <cmath>
#include <numbers>

#include "filters/bilateral/bilateral.h"

namespace cf::bilateral {
namespace {

// The least radius, up to `limit`, whose omitted taps cannot move a result by a quarter of a code
// value. The centre weighs 1, so they move it by at most their spatial weights times the range.
int needed_radius(double sigma, int limit, int depth) {
    const auto both_ends = [&](int offset) {
        return 2 * std::exp(-0.5 * offset * offset / (sigma * sigma));
    };
    double whole = 1;
    for (int offset = 1; offset <= limit; offset++)
        whole += both_ends(offset);
    const double negligible = 0.25 / (1 << min(depth, 10));
    int radius = 0;
    for (double kept = 1; radius < limit && whole * whole - kept * kept > negligible;)
        kept += both_ends(++radius);
    return radius;
}

// exp(-d^2 / (2 sigma^2)) is 2^-(d scale)^2.
float scale_for(double sigma) {
    return static_cast<float>(std::sqrt(std::numbers::log2e / 2) / sigma);
}

Kernel<Args> kernel_for(const Format& format) {
    using namespace kernel;
    if (format.model == Model::gray)
        return bilateral_gray;
    if (format.log2_chroma_h == 1)
        return bilateral_420;
    return format.log2_chroma_w == 1 ? bilateral_422 : bilateral_444;
}

struct Mutual {
    Kernel<MutualArgs> kernel;
    int reach;
    int strips_per_sm;
};

template <int radius>
constexpr Mutual mutual(const Kernel<MutualArgs>& kernel) {
    return {kernel, cell_reach<radius>, strips_per_sm<radius>};
}

// As many bands as fill the GPU once, since each also goes through some rows of its neighbours.
int launch_mutual(Gpu& gpu, const Args& args) {
    using namespace kernel;
    constexpr Mutual by_radius[max_mutual_radius] = {
        mutual<1>(bilateral_mutual1), mutual<2>(bilateral_mutual2), mutual<3>(bilateral_mutual3),
        mutual<4>(bilateral_mutual4), mutual<5>(bilateral_mutual5), mutual<6>(bilateral_mutual6),
        mutual<7>(bilateral_mutual7)};
    const Mutual& chosen = by_radius[args.window.radius - 1];
    const int rows = args.input.component_height(1);
    const int strips = ceil_div(args.input.component_width(1), strip_threads - 2 * chosen.reach);
    const int band_cells =
        ceil_div(rows, max(chosen.strips_per_sm * gpu.multiprocessors() / strips, 1));
    return gpu.launch(chosen.kernel, {strips, ceil_div(rows, band_cells)}, {strip_threads},
                      {args, band_cells});
}

} // namespace

int check(const Params& params, const Log& log) {
    if (params.window == 1 && params.sigma_space > least_sigma)
        log.say(Severity::warning,
                "window_size is 1, so nothing is filtered. For sigmaS=%g, set window_size=%d.\n",
                params.sigma_space,
                min(2 * static_cast<int>(std::ceil(2 * params.sigma_space)) + 1, max_window));
    return 0;
}

int Bilateral<Gpu>::prepare(Size size, const Format& format, const Params& params) {
    const int reach = min(params.window / 2, max(size.width, size.height) - 1);
    const int radius = needed_radius(params.sigma_space, reach, format.depth);
    const bool full_chroma = format.model != Model::gray && format.log2_chroma_w == 0;
    args_.window = window_for(radius, full_chroma ? 2 : 1);
    args_.space_scale = scale_for(params.sigma_space);
    args_.range_scale = scale_for(params.sigma_range * (1 << (format.depth - 8)));
    return 0;
}

int Bilateral<Gpu>::process(const Image& input, const Image& output) {
    if (changes_nothing())
        return gpu_.copy(input, output);
    args_.input = input;
    args_.output = output;
    if (input.format.log2_chroma_h == 1 && args_.window.radius <= max_mutual_radius)
        CF_TRY(launch_mutual(gpu_, args_));
    else
        CF_TRY(gpu_.launch(kernel_for(input.format), tiles_over(input, tile_columns, tile_rows),
                           {warp_size, tile_warps}, args_,
                           area(args_.window.row_bytes, args_.window.chunk_rows)));
    return gpu_.copy_alpha_plane(input, output);
}

} // namespace cf::bilateral
