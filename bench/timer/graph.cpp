// SPDX-License-Identifier: LGPL-2.1-or-later
#include "graph.h"

namespace cf::bench {

Graph::Graph(const std::string& description, std::vector<std::vector<Frame>> inputs, int threads)
    : inputs_(std::move(inputs)), graph_(allocated(avfilter_graph_alloc())) {
    graph_->nb_threads = threads;
    // A conversion would be timed as if it were the filter.
    avfilter_graph_set_auto_convert(graph_.get(),
                                    static_cast<unsigned>(AVFILTER_AUTO_CONVERT_NONE));
    AVFilterInOut* open_inputs = nullptr;
    AVFilterInOut* open_outputs = nullptr;
    check(avfilter_graph_parse2(graph_.get(), description.c_str(), &open_inputs, &open_outputs),
          "parse the graph");
    const Owned<AVFilterInOut, avfilter_inout_free> first_input(open_inputs);
    const Owned<AVFilterInOut, avfilter_inout_free> output(open_outputs);

    const AVFilterInOut* input = first_input.get();
    for (; input != nullptr && sources_.size() < inputs_.size(); input = input->next) {
        sources_.push_back(add_source(*inputs_[sources_.size()].front()));
        check(avfilter_link(sources_.back(), 0, input->filter_ctx,
                            static_cast<unsigned>(input->pad_idx)),
              "link an input");
    }
    if (input != nullptr || sources_.size() != inputs_.size() || !output ||
        output->next != nullptr) {
        throw std::runtime_error("the graph must have one output, and an open input for each file");
    }
    check(avfilter_graph_create_filter(&sink_, avfilter_get_by_name("buffersink"), "sink", nullptr,
                                       nullptr, graph_.get()),
          "make the sink");
    check(avfilter_link(output->filter_ctx, static_cast<unsigned>(output->pad_idx), sink_, 0),
          "link the output");
    check(avfilter_graph_config(graph_.get(), nullptr), "configure the graph");
}

AVFilterContext* Graph::add_source(const AVFrame& model) {
    AVFilterContext* source = allocated(
        avfilter_graph_alloc_filter(graph_.get(), avfilter_get_by_name("buffer"), "source"));
    const std::unique_ptr<AVBufferSrcParameters, decltype(&av_free)> parameters(
        allocated(av_buffersrc_parameters_alloc()), av_free);
    parameters->format = model.format;
    parameters->width = model.width;
    parameters->height = model.height;
    parameters->time_base = {1, 25};
    parameters->frame_rate = {25, 1};
    parameters->hw_frames_ctx = model.hw_frames_ctx;
    check(av_buffersrc_parameters_set(source, parameters.get()), "describe an input");
    check(avfilter_init_str(source, nullptr), "make a source");
    return source;
}

void Graph::step() {
    for (size_t i = 0; i < inputs_.size(); ++i) {
        AVFrame* frame = inputs_[i][steps_ % inputs_[i].size()].get();
        frame->pts = static_cast<int64_t>(steps_);
        // The reference that stays here keeps a filter from working in place.
        check(av_buffersrc_add_frame_flags(sources_[i], frame, AV_BUFFERSRC_FLAG_KEEP_REF),
              "send a frame");
    }
    ++steps_;
    for (;;) {
        Frame output = empty_frame();
        const int result = av_buffersink_get_frame(sink_, output.get());
        if (result == AVERROR(EAGAIN)) {
            return;
        }
        check(result, "filter a frame");
        outputs_.push_back(std::move(output));
        if (outputs_.size() > inputs_.front().size()) {
            outputs_.pop_front();
        }
    }
}

} // namespace cf::bench
