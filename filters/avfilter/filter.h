// SPDX-License-Identifier: LGPL-2.1-or-later
// The life of a filter, written once: pads, configuration, frame flow, timeline and commands.
// A filter derives from CpuFilter or CudaFilter, overrides the hooks that it needs, and is
// registered by define_filter.
#pragma once

#include <span>

#include "filters/avfilter/describe.h"
#include "filters/avfilter/options.h"
#include "filters/avfilter/output_format.h"
#include "filters/avfilter/owners.h"
#include "filters/core/mask.h"
#include "filters/core/processor.h"

namespace cf {

constexpr int max_inputs = 3;

struct Geometry {
    AVPixelFormat pixel_format = AV_PIX_FMT_NONE; // of the samples, never a hardware format
    int width = 0;
    int height = 0;

    bool operator==(const Geometry&) const = default;
    Size size() const { return {width, height}; }
    Format format() const { return format_of(pixel_format); }
    // Whether FFmpeg can make such a frame, with the padding that its pools add.
    bool fits_a_frame() const;
};

// A frame, and the part of it that is picture.
struct Picture {
    FramePtr frame;
    Image image{};

    Colour colour() const;
    Mask as_mask() const { return {image, colour().lowest[0]}; }
    // Makes `copy` all but the samples: enough for new_output and emit, with no surface held.
    int copy_tags(Picture& copy) const;
};

// A queue of the frames that a filter delays, less their samples.
template <int capacity>
class HeldTags {
public:
    int push(const Picture& picture) {
        CF_TRY(picture.copy_tags(ring_[pushed_ % capacity]));
        pushed_++;
        return 0;
    }
    int size() const { return static_cast<int>(pushed_ - popped_); }
    Picture pop() { return std::move(ring_[popped_++ % capacity]); }

private:
    Picture ring_[capacity];
    int64_t pushed_ = 0;
    int64_t popped_ = 0;
};

// How many frames on each side of a frame can change its result.
struct Neighbours {
    static constexpr int unbounded = -1;

    int earlier = 0;
    int later = 0;
};

class Filter {
public:
    explicit Filter(AVFilterContext* context) : context_(context) {}
    Filter(const Filter&) = delete;
    Filter& operator=(const Filter&) = delete;

    // What libavfilter calls.
    int on_init();
    int on_query_formats(AVFilterFormatsConfig** inputs, AVFilterFormatsConfig** outputs) const;
    int on_config_output();
    int on_activate();
    int on_command(const char* name, const char* value);
    void on_uninit();

    // Logs the message and gives AVERROR(EINVAL).
    [[gnu::format(printf, 2, 3)]] int refuse(const char* format, ...) const;
    AVFilterContext* context() const { return context_; }
    Log log() const;

protected:
    ~Filter() = default;

    // Takes the options in with read_params. Runs first, and after each command.
    virtual int read_options() = 0;
    // For the log, where a program that cuts a clip into chunks reads it.
    virtual Neighbours neighbours() const { return {}; }
    // Adds the inputs of a filter whose options choose them. The first sets the pace; the others
    // have its size, and repeat their last frame when they end.
    virtual int add_inputs() { return 0; }
    // On every input. Formats that describe_format does not know are never offered.
    virtual bool accepts(const Format& format) const { return !format.is_packed_deep(); }
    // Completes "It takes ..." in the error for any other format.
    virtual const char* accepted_formats() const { return formats_with_luma; }
    // Negotiation, the output's geometry and its frames' tags follow this. No command may change
    // it.
    virtual OutputFormat output_format() const { return {}; }
    // Checks the inputs against each other, and changes `output` from the first input's geometry.
    virtual int configure(Geometry& /*output*/) { return 0; }
    // Allocates for pictures of this size. Runs before the first frame, after
    // each command, and when crop fields change the size.
    virtual int prepare(const Geometry& /*picture*/) { return 0; }
    // Takes one picture from each input, and emits any number.
    virtual int filter(std::span<Picture> inputs) = 0;
    // The timeline has turned the filter off for this frame.
    virtual int bypass(std::span<Picture> inputs) { return pass(inputs[0]); }
    // For a filter that delays frames. Once it has released one, it gets no input until all are
    // out.
    virtual int held_frames() const { return 0; }
    virtual int release_frame() { return 0; }
    // The first input has ended, and no frame is held.
    virtual int flush() { return 0; }

    // Fills in a family's Params, and has its check() look at them.
    template <class Params>
    int read_params(std::span<const Option> options, Params& params) const {
        CF_TRY(cf::read_params(options, *static_cast<const OptionValues*>(context_->priv), log(),
                               &params));
        return check(params, log());
    }
    int add_input(const char* name);
    const Geometry& input_geometry(int input) const { return inputs_[input]; }
    const Geometry& output_geometry() const { return output_; }
    int require_same_format(int input) const;

    // A picture of the output's geometry, with the timestamp, tags and side data of `source`.
    int new_output(const Picture& source, Picture& output);
    // Sends on a picture from new_output. `source` may be from Picture::copy_tags.
    int emit(const Picture& source, Picture output);
    // Sends on an input as it is.
    virtual int pass(Picture& input) = 0;

    // What differs between the CPU and a GPU.
    virtual Processor& processor() = 0;
    virtual int query_formats(AVFilterFormatsConfig** inputs,
                              AVFilterFormatsConfig** outputs) const = 0;
    virtual int open_input(int input, AVPixelFormat& pixel_format) = 0;
    virtual int open_output() { return 0; }
    virtual int admit(int /*input*/, Picture& /*picture*/) { return 0; }
    virtual int allocate_output(FramePtr& frame) = 0;
    // Bracket every hook that may use the device.
    virtual int enter() { return 0; }
    virtual int leave() { return 0; }
    virtual int wait_idle() { return 0; }

private:
    template <class Work>
    int entered(const Work& work);
    int require_size(int input, int width, int height, const Geometry& first) const;
    int prepare_for(const Geometry& picture);
    bool keeps_size() const {
        return output_.width == inputs_[0].width && output_.height == inputs_[0].height;
    }
    // From the output link's, which encoders put in their headers, and from each frame's.
    void drop_stale_side_data(AVFrameSideData**& side_data, int& count) const;
    int start_sync();
    int describe_input(int input, Picture& picture);
    int take(std::span<Picture> inputs);
    int take_synced();
    int release_all();
    int drain_one();
    int finish();
    int restore_margins(const Picture& source, Picture& output);

    AVFilterContext* context_;
    FFFrameSync sync_{};
    Geometry inputs_[max_inputs];
    Geometry output_;
    Geometry prepared_;
    bool is_draining_ = false;
    bool finished_ = false;
    int driver_failure_ = 0; // met in a command, whose sender may ignore it
};

// Adds a number to the frame's metadata.
int set_metadata(AVFrame& frame, const char* key, double value);

} // namespace cf
