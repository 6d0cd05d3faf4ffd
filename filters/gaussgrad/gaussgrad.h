// The frame flow of gaussgrad and gaussgrad_cuda.
#pragma once

#include "filters/avfilter/define_filter.h"
#include "filters/gaussgrad/volume.h"

namespace cf::gaussgrad {

// `Worker` is made from the filter and the axes, and has:
//   prepare(volume)               gives the volume its memory
//   keep(image, plane)            writes an image's luma
//   filter_kept(volume, newest, target)   for the volume's next slice. `newest` is null, or the
//                                 last slice to come in, which is still to be kept
// A 2D frame is a volume with a radius of 0. A worker may also have filter_direct(input, target),
// which needs no volume, and is_direct() for whether that serves these axes.
template <class Base, class Worker>
class Gaussgrad final : public Base {
public:
    using Options = gaussgrad::Options;
    static constexpr const AVOption* option_table = gaussgrad::option_table;

    Gaussgrad(AVFilterContext* context, const Options& options)
        : Base(context), options_(options), worker_(*this, axes_) {}

    ~Gaussgrad() {
        if (volume_.held() > 0)
            av_log(this->context(), AV_LOG_WARNING,
                   "%d slices never came out: the graph ended before its input did. If the size "
                   "or format changed mid-stream, filter each volume by itself.\n",
                   volume_.held());
    }

private:
    int read_options() override { return read_axes(*this, options_, axes_); }

    int add_inputs() override {
        CF_TRY(this->add_input("default"));
        return options_.mask ? this->add_input("mask") : 0;
    }

    OutputFormat output_format() const override {
        if (options_.output == Output::magnitude)
            return {};
        using Kind = OutputFormat::Kind;
        return {options_.output == Output::field ? Kind::field : Kind::colour};
    }

    int prepare(const Geometry& picture) override {
        if (!volume_.fits(picture))
            CF_TRY(flush());
        if (volume_.held() > 0 && volume_.radius() != axes_.z.radius)
            return this->refuse("The slices that the kernel spans cannot change within a volume. "
                                "Set sigma, spacing and kernel before the first slice.\n");
        Volume next =
            volume_.held() > 0 ? volume_ : Volume(picture, axes_.z.radius, options_.mask != 0);
        CF_TRY(worker_.prepare(next));
        volume_ = next;
        return 0;
    }

    int filter(std::span<Picture> inputs) override {
        const Picture& input = inputs[0];
        const Mask mask = options_.mask ? inputs[1].as_mask() : Mask{};
        if constexpr (requires { worker_.is_direct(); }) {
            if (worker_.is_direct())
                return send(input, mask, [&](const Target& target) {
                    return worker_.filter_direct(input.image, target);
                });
        }

        HeldSlice& slice = held(volume_.received);
        if (mask.is_given()) {
            const Plane<float> kept = volume_.mask(volume_.received);
            CF_TRY(worker_.keep(mask.image, kept));
            slice.mask = {volume_.as_image(kept), mask.black};
        }
        CF_TRY(input.copy_tags(slice.picture));
        volume_.received++;
        return volume_.held() > volume_.radius() ? send_next(&input.image)
                                                 : worker_.keep(input.image, volume_.newest());
    }

    // A frame that passes by ends the volume, so that frames stay in order.
    int bypass(std::span<Picture> inputs) override {
        CF_TRY(flush());
        return this->pass(inputs[0]);
    }

    int flush() override {
        while (volume_.held() > 0)
            CF_TRY(send_next());
        volume_.received = volume_.sent = 0;
        return 0;
    }

    HeldSlice& held(int64_t slice) { return held_[slice % std::ssize(held_)]; }

    int send_next(const Image* newest = nullptr) {
        const HeldSlice slice = std::move(held(volume_.sent));
        const int status = send(slice.picture, slice.mask, [&](const Target& target) {
            return worker_.filter_kept(volume_, newest, target);
        });
        volume_.sent++;
        return status;
    }

    template <class Work>
    int send(const Picture& input, const Mask& mask, const Work& work) {
        Picture output;
        CF_TRY(this->new_output(input, output));
        Target target = aim_at(options_, input, output);
        target.mask = mask;
        CF_TRY(work(target));
        return this->emit(input, std::move(output));
    }

    const Options& options_;
    Axes axes_{};
    Volume volume_;
    HeldSlice held_[max_radius + 1];
    Worker worker_;
};

constexpr int filter_flags = AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL | AVFILTER_FLAG_DYNAMIC_INPUTS;

} // namespace cf::gaussgrad
