// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/blockmatch/cuda.h"

#include "filters/blockmatch/cuda_tiles.h"
#include "filters/blockmatch/windows.h"

namespace cf::blockmatch {
namespace {

using namespace kernel;

// A search kernel, and what it was compiled for.
struct Searcher {
    Kernel<TileArgs> kernel;
    ThreadShape shape;
    Weights weights;
};

constexpr Searcher nodata_searcher{blockmatch_search_nodata, nodata_shape};

bool takes_bytes(const Gpu& gpu, const Search& search) {
    return search.bits == 8 && gpu.has_dot_products();
}

// For the largest block of a search, since all share the tables. 128 n must fit in a signed half.
bool takes_low_moments(const Gpu& gpu, const Search& search) {
    return takes_bytes(gpu, search) && search.block <= 15 && !search.may_have_gaps;
}

bool takes_matrices(const Gpu& gpu, const Search& search) {
    return gpu.is_ampere_or_later() && takes_low_moments(gpu, search) &&
           search.radius >= min_matrix_radius && search.radius <= max_matrix_radius;
}

Kernel<TileArgs> matrix_kernel(const Search& search) {
    constexpr Kernel<TileArgs> kernels[] = {
        blockmatch_search_matrices_6, blockmatch_search_matrices_7, blockmatch_search_matrices_8};
    return kernels[search.radius - min_matrix_radius];
}

// Each step of Newton's doubles the bits that are right.
uint64_t wrapping_inverse(uint64_t odd) {
    uint64_t inverse = odd;
    while (inverse * odd != 1)
        inverse *= 2 - inverse * odd;
    return inverse;
}

Searcher product_searcher(const Gpu& gpu, const Search& search, bool is_narrow, Size window) {
    const int n = search.block * search.block;
    const int zero = 1 << (search.bits - 1);
    if (!takes_bytes(gpu, search)) {
        const Weights weights{n, zero, zero, wrapping_inverse(n)};
        if (ceil_div(window.width, lone_wide_shape.offsets) * window.height <= warp_size)
            return {blockmatch_search_wide_lone, lone_wide_shape, weights};
        return {blockmatch_search_wide, wide_shape, weights};
    }
    const bool are_few = window.width * window.height <= few_offsets;
    const ThreadShape shape = are_few ? few_bytes_shape : bytes_shape;
    if (is_narrow)
        return {are_few ? blockmatch_search_narrow_few : blockmatch_search_narrow,
                shape,
                {n, zero, 0, wrapping_inverse(n)}};
    return {
        are_few ? blockmatch_search_bytes_few : blockmatch_search_bytes, shape, {1, zero, 0, 1}};
}

// The tallest window whose scores fit in shared memory.
int window_height(const Gpu& gpu, const Search& search, bool is_narrow, int width) {
    int height = width;
    const auto fits = [&](const Searcher& searcher) {
        return lay_out_tile(search, width, height, searcher.shape, search.cell).end <=
               max_tile_bytes;
    };
    while (!fits(product_searcher(gpu, search, is_narrow, {width, height})) ||
           (search.may_have_gaps && !fits(nodata_searcher)))
        height = window_side(search.radius, height - 2);
    return height;
}

int table_stride(int width) {
    return align_up(width + 1, table_alignment);
}

int integrate(Gpu& gpu, const Search& search, bool is_narrow, const Tables& tables) {
    const IntegrateArgs args{{search.first, search.second}, tables};
    CF_TRY(gpu.launch(is_narrow ? blockmatch_sum_low_rows : blockmatch_sum_rows,
                      {ceil_div(search.first.height, rows_per_block), 2},
                      {warp_size, rows_per_block}, args));
    return gpu.launch(is_narrow ? blockmatch_sum_low_columns : blockmatch_sum_columns,
                      {ceil_div(tables.stride, warp_size), 2}, {warp_size, column_segments}, args);
}

int search_window(Gpu& gpu, const Search& search, bool is_narrow, const Tables& tables) {
    const int width = search.window.width();
    const int height = search.window.height();
    TileArgs args{search, tables};
    const Searcher products = product_searcher(gpu, search, is_narrow, {width, height});
    const Tiler tiler(gpu, search, products.shape, args.tilings);
    const auto launch = [&](const Searcher& searcher) {
        args.weights = searcher.weights;
        args.layout = lay_out_tile(search, width, height, searcher.shape, tiler.tallest());
        return gpu.launch(searcher.kernel, {tiler.tiles(), tile_columns / searcher.shape.columns},
                          {args.layout.threads}, args, args.layout.end);
    };
    CF_TRY(launch(products));
    return search.may_have_gaps ? launch(nodata_searcher) : 0;
}

int search_by_matrices(Gpu& gpu, const Search& search, const Tables& tables) {
    TileArgs args{search, tables};
    const StripTiler tiler(gpu, search, args.tilings);
    return gpu.launch(matrix_kernel(search), {tiler.tiles()}, {warp_size}, args);
}

} // namespace

int GpuSearch::prepare(Size size, int /*block*/, int /*radius*/, int /*step*/,
                       size_t workspace_bytes) {
    return tables_.reserve(gpu_, max(2 * area(table_stride(size.width), size.height + 1),
                                     workspace_bytes / sizeof(Moments) + 1));
}

int GpuSearch::preload(const Search& search, const Params& params) {
    const bool is_narrow = takes_low_moments(gpu_, search);
    const int width = window_side(search.radius, max_window_side);
    const Size window{width, window_height(gpu_, search, is_narrow, width)};
    KernelName names[20];
    size_t count = 0;
    const auto add = [&](bool is_used, std::initializer_list<KernelName> some) {
        for (const KernelName& name : some)
            if (is_used)
                names[count++] = name;
    };
    add(true,
        {takes_matrices(gpu_, search) ? matrix_kernel(search)
                                      : product_searcher(gpu_, search, is_narrow, window).kernel,
         blockmatch_read_samples, blockmatch_start_field});
    add(search.may_have_gaps, {nodata_searcher.kernel});
    add(is_narrow, {blockmatch_sum_low_rows, blockmatch_sum_low_columns});
    add(!is_narrow, {blockmatch_sum_rows, blockmatch_sum_columns});
    add(params.verify, {blockmatch_verify});
    add(params.levels > 1, {blockmatch_halve, blockmatch_centre_cells});
    add(params.clean, {blockmatch_keep_backward, blockmatch_check_round_trip, blockmatch_fill,
                       blockmatch_median});
    return gpu_.preload({names, count}, {});
}

int GpuSearch::run(const Search& search, int min_block) {
    const bool is_narrow = takes_low_moments(gpu_, search);
    const int stride = table_stride(search.first.width);
    Moments* const halves[] = {tables_.data(),
                               tables_.data() + area(stride, search.first.height + 1)};
    const Tables tables{{halves[search.is_reversal], halves[!search.is_reversal]}, stride};
    if (!search.is_reversal)
        CF_TRY(integrate(gpu_, search, is_narrow, tables));
    const int width = window_side(search.radius, max_window_side);
    if (takes_matrices(gpu_, search))
        return for_each_part(
            search, min_block, width, [&](const Search& /*sized*/) { return width; },
            [&](const Search& part) { return search_by_matrices(gpu_, part, tables); });
    return for_each_part(
        search, min_block, width,
        [&](const Search& sized) { return window_height(gpu_, sized, is_narrow, width); },
        [&](const Search& part) { return search_window(gpu_, part, is_narrow, tables); });
}

} // namespace cf::blockmatch
