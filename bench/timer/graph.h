// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <deque>
#include <vector>

#include "av.h"

namespace cf::bench {

// A filter graph that is fed the same frames round and round.
class Graph {
public:
    // Each of `inputs` feeds one open input of the graph, in order.
    Graph(const std::string& description, std::vector<std::vector<Frame>> inputs, int threads);

    // Sends one frame to each input, and takes what comes out.
    void step();

    // Frees the filters and what they own. The input frames and the output's pool stay.
    void free_filters() { graph_.reset(); }

    [[nodiscard]] bool has_output() const { return !outputs_.empty(); }

private:
    AVFilterContext* add_source(const AVFrame& model);

    std::vector<std::vector<Frame>> inputs_;
    // Holding as many outputs as inputs makes the output's pool rotate too.
    std::deque<Frame> outputs_;
    Owned<AVFilterGraph, avfilter_graph_free> graph_;
    std::vector<AVFilterContext*> sources_;
    AVFilterContext* sink_ = nullptr;
    size_t steps_ = 0;
};

} // namespace cf::bench
