// SPDX-License-Identifier: LGPL-2.1-or-later
// The measurements.
#pragma once

#include <map>
#include <vector>

#include "gpu.h"

namespace cf::bench {

struct RawVideo {
    std::string path;
    std::string size; // such as 1920x1080
    std::string format;
};

struct GraphJob {
    std::string graph;
    std::vector<RawVideo> inputs;
    size_t frames; // how many are timed
};

using Figures = std::map<std::string, double>;

// ms: the median by CUDA events. wall_ms: the mean by the host's clock, with no events in the way.
// scratch_bytes: what the filters hold beyond the input frames and the output's pool.
// rotation: how many frames took turns as each input.
Figures time_on_gpu(const Gpu& gpu, const GraphJob& job);

// ms: by the host's clock, from making the graph until the GPU has done `frames`.
Figures time_first_frames(const Gpu& gpu, const GraphJob& job);

// ms and wall_ms for a copy that reads `bytes` and writes as many.
Figures time_copy(const Gpu& gpu, size_t bytes, size_t count);

// ms: the median by the host's clock.
Figures time_on_cpu(const GraphJob& job, int threads);

// The same for one thread's memcpy of `bytes`. Its destinations take turns, as a filter's do.
Figures time_copy_on_cpu(size_t bytes, size_t count);

} // namespace cf::bench
