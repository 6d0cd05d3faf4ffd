// SPDX-License-Identifier: LGPL-2.1-or-later
// The search on the CPU. Its memory depends on the block alone, not on the image.
#pragma once

#include "filters/blockmatch/math/search.h"
#include "filters/cpu/cpu.h"

namespace cf::blockmatch {

class CpuSearch {
public:
    explicit CpuSearch(Cpu& cpu) : cpu_(cpu) {}

    int prepare(Size size, int block, int radius, size_t workspace_bytes);
    // Tries each block size and window.
    int run(const Search& search, int min_block);
    // Memory that the next search may overwrite.
    void* workspace() const { return workspace_.data(); }

private:
    Cpu& cpu_;
    StripeScratch scratch_;
    Buffer<uint8_t> workspace_;
};

} // namespace cf::blockmatch
