// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/tracker/tracker.h"

namespace cf::tracker {
namespace {

bool fills(const Gpu& gpu, const MotionGrid& grid, int layers) {
    return grid.columns * grid.rows * layers >= 2 * search_threads * gpu.multiprocessors();
}

} // namespace

int preload(Gpu& gpu, const Params& params, const Shape& shape,
            std::span<const KernelName> callers) {
    KernelName own[7] = {kernel::tracker_shrink, kernel::tracker_search_top};
    size_t count = 2;
    const int below_top = shape.levels() - 2;
    if (below_top >= 0)
        own[count++] = kernel::tracker_halve;
    if (below_top >= 0 && !fills(gpu, shape.grid(below_top, nullptr), params.others))
        own[count++] = kernel::tracker_search_shared;
    if (params.ignores_light)
        own[count++] = kernel::tracker_keep_detail;
    if (params.takes_median)
        own[count++] = kernel::tracker_median;
    if (below_top >= 0 && fills(gpu, shape.grid(0, nullptr), params.others))
        own[count++] = kernel::tracker_search_alone;
    return gpu.preload({own, params.others > 0 ? count : 0}, callers);
}

int search(Gpu& gpu, const Search& job, int layers) {
    if (!job.parents.cells)
        return gpu.launch(kernel::tracker_search_top, {job.found.columns * job.found.rows, layers},
                          {top_threads}, job);
    const bool fills_gpu = fills(gpu, job.found, layers);
    const int threads =
        job.found.columns * job.found.rows * (fills_gpu ? 1 : lanes_per_shared_cell);
    return gpu.launch(fills_gpu ? kernel::tracker_search_alone : kernel::tracker_search_shared,
                      {ceil_div(threads, search_threads), layers}, {search_threads}, job);
}

} // namespace cf::tracker
