// SPDX-License-Identifier: LGPL-2.1-or-later
#include "graph.h"

namespace cf::embedder {
namespace {

Frame in_host_memory(const AVFrame& frame) {
    if (frame.hw_frames_ctx == nullptr) {
        return Frame(allocated(av_frame_clone(&frame)));
    }
    Frame copy = empty_frame();
    check(av_hwframe_transfer_data(copy.get(), &frame, 0), "download a frame");
    return copy;
}

bool has_light_level(const AVFrameSideData* const* side_data, int count) {
    return av_frame_side_data_get_c(side_data, count, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL) != nullptr;
}

} // namespace

Graph::Graph(const Arguments& arguments, const std::vector<Decoder>& decoders,
             const std::string& output_path) {
    graph_->nb_threads = 2;
    avfilter_graph_set_auto_convert(graph_.get(),
                                    static_cast<unsigned>(AVFILTER_AUTO_CONVERT_NONE));
    AVFilterGraphSegment* parsed = nullptr;
    check(avfilter_graph_segment_parse(graph_.get(), arguments.text("graph").c_str(), 0, &parsed),
          "parse the graph");
    const Owned<AVFilterGraphSegment, avfilter_graph_segment_free> segment(parsed);
    check(avfilter_graph_segment_create_filters(parsed, 0), "make the filters");
    for (const Decoder& decoder : decoders) {
        const std::string name = "buffer@" + std::to_string(sources_.size());
        sources_.push_back(allocated(avfilter_graph_get_filter(graph_.get(), name.c_str())));
        decoder.introduce(*sources_.back());
    }
    AVFilterInOut* open_inputs = nullptr;
    AVFilterInOut* open_outputs = nullptr;
    check(avfilter_graph_segment_apply(parsed, 0, &open_inputs, &open_outputs), "link the graph");
    check(avfilter_graph_config(graph_.get(), nullptr), "configure the graph");
    sink_ = allocated(avfilter_graph_get_filter(graph_.get(), "buffersink@out"));
    if (!output_path.empty()) {
        file_.open(output_path, std::ios::binary);
    }
}

void Graph::send(size_t input, const Frame& frame) {
    check(av_buffersrc_add_frame_flags(sources_[input], frame.get(),
                                       AV_BUFFERSRC_FLAG_NO_CHECK_FORMAT),
          "send a frame");
}

int Graph::receive_all() {
    for (int count = 0;; ++count) {
        const Frame frame = empty_frame();
        const int result = av_buffersink_get_frame(sink_, frame.get());
        if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) {
            return count;
        }
        check(result, "filter a frame");
        if (file_.is_open()) {
            record(*frame);
        }
    }
}

void Graph::record(const AVFrame& frame) {
    const Frame host = in_host_memory(frame);
    const auto format = static_cast<AVPixelFormat>(host->format);
    int count = 0;
    const AVFrameSideData* const* stream_side_data = av_buffersink_get_side_data(sink_, &count);
    file_ << "format=" << av_get_pix_fmt_name(format) << " width=" << frame.width
          << " height=" << frame.height << " pts=" << frame.pts << " crop=" << frame.crop_left
          << ',' << frame.crop_top << ',' << frame.crop_right << ',' << frame.crop_bottom
          << " tags=" << av_color_range_name(frame.color_range) << ','
          << av_color_space_name(frame.colorspace) << ','
          << av_color_primaries_name(frame.color_primaries) << ','
          << av_color_transfer_name(frame.color_trc)
          << " frame_hdr=" << has_light_level(frame.side_data, frame.nb_side_data)
          << " stream_hdr=" << has_light_level(stream_side_data, count) << '\n';

    std::vector<uint8_t> bytes(av_image_get_buffer_size(format, frame.width, frame.height, 1));
    check(av_image_copy_to_buffer(bytes.data(), static_cast<int>(bytes.size()), host->data,
                                  host->linesize, format, frame.width, frame.height, 1),
          "pack a frame");
    file_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

} // namespace cf::embedder
