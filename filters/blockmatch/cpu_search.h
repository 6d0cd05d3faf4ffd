// The search on the CPU. Its memory depends on the block alone, not on the image.
#pragma once

#include "filters/avfilter/cpu_filter.h"
#include "filters/blockmatch/math/search.h"

namespace cf::blockmatch {

class CpuSearch {
public:
    explicit CpuSearch(const CpuFilter& filter) : filter_(filter) {}

    int prepare(int block, int radius);
    // Tries each block size and window.
    void run(const Search& search, int min_block) const;

private:
    const CpuFilter& filter_;
    StripeScratch scratch_;
};

} // namespace cf::blockmatch
