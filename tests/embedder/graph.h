// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <fstream>

#include "decoder.h"

namespace cf::embedder {

// A graph with the sources buffer@0, buffer@1 and so on, and the sink buffersink@out.
class Graph {
public:
    // Each frame goes to the file, if one is named, as a line of name=value words and its samples.
    Graph(const Arguments& arguments, const std::vector<Decoder>& decoders,
          const std::string& output_path);

    // No frame ends the input.
    void send(size_t input, const Frame& frame);
    // Returns how many frames there were.
    int receive_all();

private:
    void record(const AVFrame& frame);

    Owned<AVFilterGraph, avfilter_graph_free> graph_{allocated(avfilter_graph_alloc())};
    std::vector<AVFilterContext*> sources_;
    AVFilterContext* sink_ = nullptr;
    std::ofstream file_;
};

} // namespace cf::embedder
