// SPDX-License-Identifier: LGPL-2.1-or-later
// The search on the CPU. Its memory does not depend on the image.
#pragma once

#include "filters/blockmatch/math/search.h"
#include "filters/cpu/cpu.h"

namespace cf::blockmatch {

// What ReadSamples gives for integers, a row at a time.
void read_integers(Cpu& cpu, const Image& image, float nodata, const LumaPlane& samples);

class CpuSearch {
public:
    explicit CpuSearch(Cpu& cpu) : cpu_(cpu) {}

    // Call it for each step that will be searched.
    int prepare(Size size, int block, int radius, int step, size_t workspace_bytes);
    // Tries each block size and window.
    int run(const Search& search, int min_block);
    // Memory that the next search may overwrite.
    void* workspace() const { return workspace_.data(); }

private:
    Cpu& cpu_;
    size_t scratch_bytes_ = 0;
    StripeScratch scratch_;
    Buffer<uint8_t> workspace_;
};

} // namespace cf::blockmatch
