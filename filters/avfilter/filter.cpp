// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/avfilter/filter.h"

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <utility>

// Spares libavfilter the C++ runtime, which would be needed for this one symbol.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("hidden")]] void __cxa_pure_virtual() {
    std::abort();
}

namespace cf {
namespace {

bool is_full_range_format(int format) {
    return format == AV_PIX_FMT_YUVJ420P || format == AV_PIX_FMT_YUVJ422P ||
           format == AV_PIX_FMT_YUVJ444P;
}

} // namespace

bool Geometry::fits_a_frame() const {
    constexpr int widest_pitch_step = 1024;
    return av_image_get_buffer_size(pixel_format, align_up(width, gpu_row_pixels),
                                    align_up(height, 32), widest_pitch_step) >= 0;
}

Colour Picture::colour() const {
    Colour colour =
        describe_colour(image.format, frame->colorspace,
                        is_full_range_format(frame->format) ? AVCOL_RANGE_JPEG : frame->color_range,
                        frame->color_trc);
    colour.wide_gamut = frame->color_primaries == AVCOL_PRI_UNSPECIFIED
                            ? colour.transfer != Transfer::sdr
                            : frame->color_primaries == AVCOL_PRI_BT2020;
    return colour;
}

int Picture::copy_tags(Picture& copy) const {
    copy.image = {.width = image.width, .height = image.height, .format = image.format};
    copy.frame.reset(av_frame_alloc());
    if (!copy.frame)
        return AVERROR(ENOMEM);
    copy.frame->format = sample_format(*frame);
    copy.frame->width = frame->width;
    copy.frame->height = frame->height;
    return av_frame_copy_props(copy.frame.get(), frame.get());
}

int set_metadata(AVFrame& frame, const char* key, double value) {
    char text[32];
    std::snprintf(text, sizeof text, "%f", value);
    return av_dict_set(&frame.metadata, key, text, 0);
}

Log Filter::log() const {
    return {context_, [](void* context, Severity severity, const char* format, va_list arguments) {
                av_vlog(context, severity == Severity::error ? AV_LOG_ERROR : AV_LOG_WARNING,
                        format, arguments);
            }};
}

int Filter::refuse(const char* format, ...) const {
    va_list arguments;
    va_start(arguments, format);
    av_vlog(context_, AV_LOG_ERROR, format, arguments);
    va_end(arguments);
    return AVERROR(EINVAL);
}

template <class Work>
int Filter::entered(const Work& work) {
    CF_TRY(driver_failure_);
    CF_TRY(enter());
    const int status = work();
    const int left = leave();
    return status < 0 ? status : left;
}

int Filter::on_init() {
    CF_TRY(read_options());
    if (const auto [earlier, later] = neighbours(); earlier != Neighbours::unbounded)
        av_log(context_, AV_LOG_VERBOSE, "A frame depends on %d earlier and %d later frames.\n",
               earlier, later);
    return add_inputs();
}

void Filter::on_uninit() {
    if (held_frames() > 0)
        av_log(context_, AV_LOG_INFO,
               "%d delayed frames never came out, since the graph ended before its input. If they "
               "were wanted, send the command 'drain' until it fails, before freeing the graph.\n",
               held_frames());
    wait_idle(); // queued kernels use the modules and buffers that are about to go
    ff_framesync_uninit(&sync_);
}

int Filter::add_input(const char* name) {
    AVFilterPad pad{};
    pad.name = name;
    pad.type = AVMEDIA_TYPE_VIDEO;
    return ff_append_inpad(context_, &pad);
}

int Filter::on_query_formats(AVFilterFormatsConfig** inputs,
                             AVFilterFormatsConfig** outputs) const {
    // A mask or a guide keeps its own tags: sharing them would slip in a conversion.
    for (unsigned i = 1; i < context_->nb_inputs; i++)
        if (!inputs[i]->color_spaces) // a filter that waits for its input is asked again
            CF_TRY(allow_any_tags(*inputs[i]));
    CF_TRY(output_format().query_tags(*outputs[0]));
    return query_formats(inputs, outputs);
}

int Filter::require_size(int input, int width, int height, const Geometry& first) const {
    if (width == first.width && height == first.height)
        return 0;
    return refuse("The input '%s' is %dx%d, but '%s' is %dx%d. Crop or scale them to one size.\n",
                  context_->input_pads[input].name, width, height, context_->input_pads[0].name,
                  first.width, first.height);
}

int Filter::require_same_format(int input) const {
    if (inputs_[input].pixel_format == inputs_[0].pixel_format)
        return 0;
    return refuse("The input '%s' is %s, but '%s' is %s. Convert them to one format.\n",
                  context_->input_pads[input].name,
                  av_get_pix_fmt_name(inputs_[input].pixel_format), context_->input_pads[0].name,
                  av_get_pix_fmt_name(inputs_[0].pixel_format));
}

int Filter::on_config_output() {
    for (int i = 0; i < static_cast<int>(context_->nb_inputs); i++) {
        Geometry& input = inputs_[i];
        input.width = context_->inputs[i]->w;
        input.height = context_->inputs[i]->h;
        CF_TRY(open_input(i, input.pixel_format));
        if (max(input.width, input.height) > longest_side)
            return refuse("A frame of %dx%d is over the limit of %d a side. Crop or scale it.\n",
                          input.width, input.height, longest_side);
        CF_TRY(require_size(i, input.width, input.height, inputs_[0]));
    }

    output_ = inputs_[0];
    output_.pixel_format = output_format().for_input(inputs_[0].pixel_format);
    CF_TRY(configure(output_));
    if (context_->enable_str && output_ != inputs_[0])
        return refuse("'enable' needs an output of the input's format and size. Leave it out, or "
                      "choose frames with the select filter.\n");
    if (!output_.fits_a_frame())
        return refuse("A %dx%d output in %s is larger than a frame may be. Crop or scale the "
                      "input.\n",
                      output_.width, output_.height, av_get_pix_fmt_name(output_.pixel_format));
    AVFilterLink& link = *context_->outputs[0];
    link.w = output_.width;
    link.h = output_.height;
    drop_stale_side_data(link.side_data, link.nb_side_data);
    CF_TRY(open_output());
    CF_TRY(entered([&] { return prepare_for(inputs_[0]); }));
    return context_->nb_inputs > 1 ? start_sync() : 0;
}

int Filter::prepare_for(const Geometry& picture) {
    const int status = prepare(picture);
    if (status == AVERROR(ENOMEM))
        log().say(
            Severity::error,
            "There is no room for the scratch memory of %dx%d frames with these options. On the "
            "CPU, a buffer of over 2 GiB also needs a higher -max_alloc.\n",
            picture.width, picture.height);
    if (status >= 0)
        prepared_ = picture;
    return status;
}

void Filter::drop_stale_side_data(AVFrameSideData**& side_data, int& count) const {
    int stale = 0;
    if (output_format().kind == OutputFormat::Kind::field)
        stale |= AV_SIDE_DATA_PROP_COLOR_DEPENDENT;
    if (!keeps_size())
        stale |= AV_SIDE_DATA_PROP_SIZE_DEPENDENT;
    if (stale != 0)
        av_frame_side_data_remove_by_props(&side_data, &count, stale);
    if ((inputs_[0].format().model == Model::gray) != (output_.format().model == Model::gray))
        av_frame_side_data_remove(&side_data, &count, AV_FRAME_DATA_ICC_PROFILE);
}

int Filter::start_sync() {
    ff_framesync_uninit(&sync_);
    CF_TRY(ff_framesync_init(&sync_, context_, context_->nb_inputs));
    sync_.opaque = this;
    sync_.on_event = [](FFFrameSync* sync) {
        return static_cast<Filter*>(sync->opaque)->take_synced();
    };
    for (unsigned i = 0; i < sync_.nb_in; i++) {
        FFFrameSyncIn& input = sync_.in[i];
        input.time_base = context_->inputs[i]->time_base;
        input.sync = i == 0 ? 1 : 0;
        input.before = i == 0 ? EXT_STOP : EXT_INFINITY;
        input.after = i == 0 ? EXT_STOP : EXT_INFINITY;
    }
    return ff_framesync_configure(&sync_);
}

int Filter::on_command(const char* name, const char* value) {
    if (std::strcmp(name, "drain") == 0)
        return held_frames() > 0 ? drain_one() : AVERROR(ENOSYS);
    const auto apply = [&] {
        CF_TRY(read_options());
        return prepared_.width == 0 ? 0 : entered([&] { return prepare_for(prepared_); });
    };
    OptionValues saved{context_->filter->priv_class};
    int status = av_opt_copy(&saved, context_->priv);
    if (status >= 0) {
        status = ff_filter_process_command(context_, name, value, nullptr, 0, 0);
        if (status >= 0)
            status = apply();
        if (status == AVERROR_EXTERNAL)
            driver_failure_ = status;
        // A refused value leaves the old one in force. If even that cannot be prepared again, the
        // next frame tries, and reports it.
        if (status < 0 && (av_opt_copy(context_->priv, &saved) < 0 || apply() < 0))
            prepared_.pixel_format = AV_PIX_FMT_NONE;
    }
    av_opt_free(&saved);
    return status;
}

int Filter::describe_input(int input, Picture& picture) {
    const AVFrame& frame = *picture.frame;
    const Geometry& link = inputs_[input];
    const auto remainder = [](int length, size_t before, size_t after) {
        const auto whole = static_cast<size_t>(length);
        return before < whole && after < whole ? length - static_cast<int>(before + after) : 0;
    };
    const int width = remainder(frame.width, frame.crop_left, frame.crop_right);
    const int height = remainder(frame.height, frame.crop_top, frame.crop_bottom);
    if (width <= 0 || height <= 0)
        return refuse("The crop fields leave nothing of a %dx%d frame. Correct or clear them.\n",
                      frame.width, frame.height);

    // A link has the whole frame's size, unless an application has given it the picture's.
    const bool fits = (width == link.width && height == link.height) ||
                      (frame.width == link.width && frame.height == link.height);
    if (!fits || sample_format(frame) != link.pixel_format ||
        frame.format != context_->inputs[input]->format)
        return refuse("A %dx%d %s frame came where %dx%d %s was configured. Rebuild the graph when "
                      "the stream changes (ffmpeg does, without -reinit_filter 0).\n",
                      frame.width, frame.height, av_get_pix_fmt_name(sample_format(frame)),
                      link.width, link.height, av_get_pix_fmt_name(link.pixel_format));
    picture.image = crop(describe_frame(frame), static_cast<int>(frame.crop_left),
                         static_cast<int>(frame.crop_top), width, height);
    return admit(input, picture);
}

int Filter::take(std::span<Picture> inputs) {
    for (size_t i = 0; i < inputs.size(); i++)
        CF_TRY(describe_input(static_cast<int>(i), inputs[i]));

    const Geometry picture{inputs_[0].pixel_format, inputs[0].image.width, inputs[0].image.height};
    if (picture != inputs_[0] && !keeps_size())
        return refuse("Crop fields make the input %dx%d, but the output was sized for %dx%d. Apply "
                      "them when decoding, or on a GPU with scale_cuda=%d:%d.\n",
                      picture.width, picture.height, inputs_[0].width, inputs_[0].height,
                      picture.width, picture.height);
    for (size_t i = 1; i < inputs.size(); i++)
        CF_TRY(require_size(static_cast<int>(i), inputs[i].image.width, inputs[i].image.height,
                            picture));
    if (std::exchange(is_draining_, false) || picture != prepared_ || context_->is_disabled)
        CF_TRY(release_all());
    if (picture != prepared_)
        CF_TRY(prepare_for(picture));

    if (!context_->is_disabled)
        return filter(inputs);
    if (output_ != inputs_[0])
        return refuse("The filter changes the format or size, so 'enable' cannot turn it off.\n");
    return bypass(inputs);
}

int Filter::take_synced() {
    Picture inputs[max_inputs];
    for (unsigned i = 0; i < sync_.nb_in; i++) {
        // The first input's frame is never repeated, so its surface need not be held.
        const bool takes = i == 0;
        AVFrame* frame = nullptr;
        CF_TRY(ff_framesync_get_frame(&sync_, i, &frame, takes));
        if (!frame)
            return refuse("The input '%s' ended before its first frame. Give it at least one.\n",
                          context_->input_pads[i].name);
        inputs[i].frame.reset(takes ? frame : av_frame_clone(frame));
        if (!inputs[i].frame)
            return AVERROR(ENOMEM);
    }
    return entered([&] { return take({inputs, sync_.nb_in}); });
}

int Filter::release_all() {
    while (held_frames() > 0)
        CF_TRY(release_frame());
    return 0;
}

int Filter::drain_one() {
    is_draining_ = true;
    return entered([&] { return release_frame(); });
}

int Filter::finish() {
    if (finished_)
        return 0;
    finished_ = true;
    CF_TRY(entered([&] {
        CF_TRY(release_all());
        return flush();
    }));
    return wait_idle(); // a kernel's failure shows only at a wait, and this may be the only one
}

int Filter::on_activate() {
    AVFilterLink* input = context_->inputs[0];
    AVFilterLink* output = context_->outputs[0];
    FF_FILTER_FORWARD_STATUS_BACK_ALL(output, context_);

    if (context_->nb_inputs > 1) {
        CF_TRY(ff_framesync_activate(&sync_));
        // The end is only a mark behind the output's queue, so held frames still get ahead of it.
        return sync_.eof ? finish() : 0;
    }

    AVFrame* frame = nullptr;
    CF_TRY(ff_inlink_consume_frame(input, &frame));
    if (frame) {
        Picture picture{FramePtr(frame)};
        CF_TRY(entered([&] { return take({&picture, 1}); }));
        if (ff_inlink_queued_frames(input) > 0) {
            ff_filter_set_ready(context_, 100);
            return 0;
        }
    }

    int status = 0;
    int64_t pts = 0;
    if (ff_inlink_acknowledge_status(input, &status, &pts)) {
        // All at once, they would take as much memory again.
        if (held_frames() > 0)
            return ff_outlink_frame_wanted(output) ? drain_one() : 0;
        CF_TRY(finish());
        ff_outlink_set_status(output, status, pts);
        return 0;
    }
    FF_FILTER_FORWARD_WANTED(output, input);
    return frame ? 0 : FFERROR_NOT_READY;
}

int Filter::new_output(const Picture& source, Picture& output) {
    CF_TRY(allocate_output(output.frame));
    AVFrame& frame = *output.frame;
    CF_TRY(av_frame_copy_props(&frame, source.frame.get()));
    output_format().tag(*source.frame, *context_->outputs[0], frame);
    drop_stale_side_data(frame.side_data, frame.nb_side_data);
    frame.crop_left = frame.crop_right = frame.crop_top = frame.crop_bottom = 0;
    output.image = describe_frame(frame);
    output.image.width -= inputs_[0].width - source.image.width;
    output.image.height -= inputs_[0].height - source.image.height;
    return 0;
}

// The link's size includes the margins, so the picture goes back where the crop fields say.
int Filter::restore_margins(const Picture& source, Picture& output) {
    const AVFrame& cropped = *source.frame;
    FramePtr whole;
    CF_TRY(allocate_output(whole));
    CF_TRY(av_frame_copy_props(whole.get(), output.frame.get()));
    whole->crop_left = cropped.crop_left;
    whole->crop_right = cropped.crop_right;
    whole->crop_top = cropped.crop_top;
    whole->crop_bottom = cropped.crop_bottom;

    const Image image = describe_frame(*whole);
    const bool has_margins = output_ == inputs_[0] && cropped.data[0];
    Processor& on = processor();
    CF_TRY(has_margins ? on.copy(describe_frame(cropped), image) : on.clear(image));
    CF_TRY(on.copy(output.image, crop(image, static_cast<int>(cropped.crop_left),
                                      static_cast<int>(cropped.crop_top), output.image.width,
                                      output.image.height)));
    output.frame = std::move(whole);
    return 0;
}

int Filter::emit(const Picture& source, Picture output) {
    if (output.image.width != output_.width || output.image.height != output_.height)
        CF_TRY(restore_margins(source, output));
    return ff_filter_frame(context_->outputs[0], output.frame.release());
}

} // namespace cf
