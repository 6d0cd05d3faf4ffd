// SPDX-License-Identifier: LGPL-2.1-or-later
// The search on a GPU. The calls are those of CpuSearch.
#pragma once

#include "filters/blockmatch/math/kernels.h"
#include "filters/blockmatch/params.h"
#include "filters/gpu/gpu.h"

namespace cf::blockmatch {

class GpuSearch {
public:
    explicit GpuSearch(Gpu& gpu) : gpu_(gpu) {}

    int prepare(Size size, int block, int radius, int step, size_t workspace_bytes);
    // Has the driver compile the search and the passes around it side by side.
    int preload(const Search& search, const Params& params);
    int run(const Search& search, int min_block);
    void* workspace() const { return tables_.data(); }

private:
    Gpu& gpu_;
    Buffer<Moments> tables_;
};

} // namespace cf::blockmatch
