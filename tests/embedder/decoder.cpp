// SPDX-License-Identifier: LGPL-2.1-or-later
#include "decoder.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

namespace cf::embedder {

Decoder::Decoder(const Arguments& arguments, const std::string& path, Gpu* gpu)
    : gpu_(gpu), contents_(std::filesystem::file_size(path)),
      offsets_(arguments.numbers("offsets")) {
    std::ifstream(path, std::ios::binary)
        .read(reinterpret_cast<char*>(contents_.data()), std::ssize(contents_));
    describe(arguments);
    const size_t bytes = arguments.number("surface_bytes");
    surfaces_.resize(arguments.number("surfaces"));
    for (Buffer& surface : surfaces_) {
        surface =
            gpu_ != nullptr ? gpu_->allocate(bytes) : Buffer(allocated(av_buffer_alloc(bytes)));
    }
}

void Decoder::describe(const Arguments& arguments) {
    const AVPixelFormat format = av_get_pix_fmt(arguments.text("format").c_str());
    model_->format = gpu_ != nullptr ? AV_PIX_FMT_CUDA : format;
    if (gpu_ != nullptr) {
        const std::vector<int> size = arguments.numbers("pool_size");
        pool_ = gpu_->make_pool(format, size.at(0), size.at(1));
    }
    const std::vector<int> size = arguments.numbers("frame_size");
    model_->width = size.at(0);
    model_->height = size.at(1);
    const std::vector<int> crop = arguments.numbers("crop");
    model_->crop_left = crop.at(0);
    model_->crop_top = crop.at(1);
    model_->crop_right = crop.at(2);
    model_->crop_bottom = crop.at(3);
    std::ranges::copy(arguments.numbers("pitches"), model_->linesize);
    const auto tags = [&](const std::string& name) { return arguments.text(name).c_str(); };
    model_->color_range = static_cast<AVColorRange>(av_color_range_from_name(tags("range")));
    model_->colorspace = static_cast<AVColorSpace>(av_color_space_from_name(tags("matrix")));
    model_->color_primaries =
        static_cast<AVColorPrimaries>(av_color_primaries_from_name(tags("primaries")));
    model_->color_trc =
        static_cast<AVColorTransferCharacteristic>(av_color_transfer_from_name(tags("transfer")));
    model_->duration = 1;
    allocated(av_content_light_metadata_create_side_data(model_.get()))->MaxCLL = 1000;
}

void Decoder::introduce(AVFilterContext& source) const {
    const std::unique_ptr<AVBufferSrcParameters, decltype(&av_free)> parameters(
        allocated(av_buffersrc_parameters_alloc()), av_free);
    parameters->hw_frames_ctx = pool_.get();
    parameters->side_data = model_->side_data;
    parameters->nb_side_data = model_->nb_side_data;
    check(av_buffersrc_parameters_set(&source, parameters.get()), "describe the stream");
}

Frame Decoder::decode(int index) {
    const auto surface = std::ranges::find_if(
        surfaces_, [](const Buffer& buffer) { return av_buffer_get_ref_count(buffer.get()) == 1; });
    if (surface == surfaces_.end()) {
        throw std::runtime_error("No decoder surfaces left");
    }
    uint8_t* memory = (*surface)->data;
    const size_t size = (*surface)->size;
    const auto bytes = std::span(contents_).subspan(index * size % contents_.size(), size);
    if (gpu_ != nullptr) {
        gpu_->upload(bytes, memory);
    } else {
        std::ranges::copy(bytes, memory);
    }

    Frame frame = empty_frame();
    check(av_frame_copy_props(frame.get(), model_.get()), "describe a frame");
    frame->format = model_->format;
    frame->width = model_->width;
    frame->height = model_->height;
    frame->pts = index;
    frame->buf[0] = allocated(av_buffer_ref(surface->get()));
    check(av_buffer_replace(&frame->hw_frames_ctx, pool_.get()), "describe a frame");
    for (size_t plane = 0; plane < offsets_.size(); ++plane) {
        frame->data[plane] = memory + offsets_[plane];
        frame->linesize[plane] = model_->linesize[plane];
    }
    return frame;
}

} // namespace cf::embedder
