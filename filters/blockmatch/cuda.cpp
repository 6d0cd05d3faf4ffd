// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/blockmatch/cuda.h"

#include "filters/blockmatch/windows.h"

namespace cf::blockmatch {
namespace {

using namespace kernel;

// A search kernel, and the shape that it was compiled for.
struct Searcher {
    Kernel<TileArgs> kernel;
    ThreadShape shape;
};

bool takes_bytes(const Gpu& gpu, const Search& search) {
    return search.bits == 8 && gpu.has_dot_products();
}

Searcher whole_searcher(const Gpu& gpu, const Search& search, int offsets) {
    if (offsets <= few_offsets)
        return takes_bytes(gpu, search) ? Searcher{blockmatch_search_bytes_few, few_bytes_shape}
                                        : Searcher{blockmatch_search_wide_few, few_wide_shape};
    if (!takes_bytes(gpu, search))
        return {blockmatch_search_wide, wide_shape};
    return {is_narrow(search.bits, search.block) ? blockmatch_search_narrow
                                                 : blockmatch_search_bytes,
            bytes_shape};
}

Searcher clipped_searcher(const Gpu& gpu, const Search& search) {
    return takes_bytes(gpu, search) && is_narrow(search.bits, search.block)
               ? Searcher{blockmatch_search_narrow_clipped, partial_bytes_shape}
               : Searcher{blockmatch_search_clipped, partial_shape};
}

constexpr Searcher nodata_searcher{blockmatch_search_nodata, partial_shape};

// The tallest window whose scores fit in shared memory.
int window_height(const Gpu& gpu, const Search& search, int width) {
    int height = width;
    const auto fits = [&](const Searcher& searcher) {
        return lay_out_tile(width, height, search.block, searcher.shape).end <= max_tile_bytes;
    };
    while (!fits(whole_searcher(gpu, search, width * height)) ||
           !fits(clipped_searcher(gpu, search)) || (search.may_have_gaps && !fits(nodata_searcher)))
        height = window_side(search.radius, height - 2);
    return height;
}

// The rows that a launch covers.
struct Bands {
    int top;
    int bottom;
    int rows;
};
Bands cell_bands(const Search& search) {
    return {0, search.first.height, search.cell};
}

// For whole blocks. A taller tile spends less of its time on the rows above it, but the GPU
// needs many. Twelve for each multiprocessor are whole rounds, if it holds three, four or six.
Bands tall_bands(const Gpu& gpu, const Search& search) {
    const int top = search.block / 2 + max(-search.window.top, 0);
    const int bottom = search.first.height - search.block / 2 - max(search.window.bottom - 1, 0);
    if (search.centres.data || search.may_have_gaps || bottom <= top)
        return cell_bands(search);
    const int bands =
        max(12 * gpu.multiprocessors() / ceil_div(search.first.width, tile_columns), 1);
    return {top, bottom, clamp(ceil_div(bottom - top, bands), search.cell, max_cell_side)};
}

int integrate(Gpu& gpu, const Search& search, Moments* tables, Integrals& integrals) {
    const int width = search.first.width;
    const int height = search.first.height;
    integrals.first.table = {tables, width + 1};
    integrals.second.table = {integrals.first.table.row(height + 1), width + 1};
    const IntegrateArgs args{{search.first, search.second},
                             {integrals.first.table, integrals.second.table}};
    CF_TRY(gpu.launch(blockmatch_sum_rows, {ceil_div(height, rows_per_block), 2},
                      {warp_size, rows_per_block}, args));
    return gpu.launch(blockmatch_sum_columns, {ceil_div(width + 1, warp_size), 2},
                      {warp_size, column_segments}, args);
}

int search_window(Gpu& gpu, const Search& search, const Integrals& integrals) {
    const int width = search.window.width();
    const int height = search.window.height();
    const auto launch = [&](const Searcher& searcher, const Bands& bands) {
        const TileLayout layout = lay_out_tile(width, height, search.block, searcher.shape);
        return gpu.launch(searcher.kernel,
                          {ceil_div(bands.bottom - bands.top, bands.rows),
                           ceil_div(search.first.width, searcher.shape.columns)},
                          {layout.threads}, {search, integrals, layout, bands.top, bands.rows},
                          layout.end);
    };
    const Searcher whole = whole_searcher(gpu, search, width * height);
    const Searcher clipped = clipped_searcher(gpu, search);
    CF_TRY(search.may_have_gaps
               ? gpu.preload({whole.kernel, clipped.kernel, nodata_searcher.kernel})
               : gpu.preload({whole.kernel, clipped.kernel}));
    CF_TRY(launch(whole, tall_bands(gpu, search)));
    CF_TRY(launch(clipped, cell_bands(search)));
    return search.may_have_gaps ? launch(nodata_searcher, cell_bands(search)) : 0;
}

} // namespace

int GpuSearch::prepare(Size size, int /*block*/, int /*radius*/, int /*step*/,
                       size_t workspace_bytes) {
    return tables_.reserve(gpu_, max(2 * area(size.width + 1, size.height + 1),
                                     workspace_bytes / sizeof(Moments) + 1));
}

int GpuSearch::run(const Search& search, int min_block) {
    Integrals integrals{};
    CF_TRY(integrate(gpu_, search, tables_.data(), integrals));
    const int width = window_side(search.radius, max_window_side);
    return for_each_part(
        search, min_block, width,
        [&](const Search& sized) { return window_height(gpu_, sized, width); },
        [&](const Search& part) { return search_window(gpu_, part, integrals); });
}

} // namespace cf::blockmatch
