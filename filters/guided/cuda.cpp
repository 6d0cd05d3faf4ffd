// SPDX-License-Identifier: LGPL-2.1-or-later
// The memory, and the launches for each component.
#include "filters/guided/guided.h"

namespace cf::guided {
namespace {

// A component as gray, with gaps between its samples if others are interleaved with it.
Image samples_of(const Image& image, int c) {
    Image gray = component_image(image, c);
    gray.format.pixel_samples = image.format.step(c);
    gray.format.position[0] = image.format.position[c];
    return gray;
}

// All that the plane of a component holds, as gray.
Image plane_of(const Image& image, int c) {
    Image gray = component_image(image, c);
    gray.width *= image.format.step(c);
    return gray;
}

Extent row_strips(const Image& image) {
    return tiles_over(image, row_threads * quad, 1);
}

} // namespace

bool Guided<Gpu>::is_filtered(const Format& format, int c) const {
    const bool exists = c == alpha_component ? format.has_alpha : c < format.colour_components();
    return exists && (params_.planes >> c & 1);
}

bool Guided<Gpu>::has_self_lines(const Format& format) const {
    return !params_.guidance && sub() == 1 && format.depth <= max_self_depth;
}

int Guided<Gpu>::prepare(Size size, const Format& format, const Params& params) {
    params_ = params;
    const Image image{.width = size.width, .height = size.height, .format = format};
    for (int c = 0; c < 4; c++)
        if (is_filtered(format, c))
            CF_TRY(reserve_for(image, c));
    return 0;
}

int Guided<Gpu>::reserve_for(const Image& image, int c) {
    const size_t cells = area(align_up(ceil_div(image.component_width(c), sub()), quad),
                              ceil_div(image.component_height(c), sub()));
    CF_TRY(has_self_lines(image.format) ? self_lines_.reserve(gpu_, cells)
                                        : lines_.reserve(gpu_, cells));
    if (sub() > 1)
        CF_TRY(tangents_.reserve(gpu_, cells));
    if (is_gathered(image.format, c))
        for (int i = 0; i < sources(); i++)
            CF_TRY(gathered_[i].reserve(gpu_, cells));
    return 0;
}

int Guided<Gpu>::process(const Image& input, const Image& guide, const Image& output) {
    const Format& format = input.format;
    for (int c = 0; c < 4; c++) {
        if (format.owns_plane(c) && (!is_filtered(format, c) || format.step(c) > 1))
            CF_TRY(gpu_.copy(plane_of(input, c), plane_of(output, c)));
        if (is_filtered(format, c))
            CF_TRY(filter_component(input, guide, output, c));
    }
    return 0;
}

// Replaces `samples` with the copy that the box sums can read.
int Guided<Gpu>::gather(Image& samples, const Buffer<uint16_t>& buffer) {
    Image dense{.data = {reinterpret_cast<uint8_t*>(buffer.data())},
                .width = ceil_div(samples.width, sub()),
                .height = ceil_div(samples.height, sub()),
                .format = {.sample_bytes = 2, .depth = samples.format.depth, .pixel_samples = 1}};
    dense.pitch[0] = align_up(dense.width, quad) * dense.format.sample_bytes;
    CF_TRY(gpu_.launch(kernel::guided_gather, row_strips(dense), {row_threads},
                       {samples, dense, sub()}));
    samples = dense;
    return 0;
}

int Guided<Gpu>::filter_component(const Image& input, const Image& guide, const Image& output,
                                  int c) {
    Image samples[] = {samples_of(input, c), samples_of(guide, c)};
    for (int i = 0; i < sources() && is_gathered(output.format, c); i++)
        CF_TRY(gather(samples[i], gathered_[i]));
    const Image& own = samples[0];
    const bool self = has_self_lines(output.format);
    const int stride = align_up(own.width, quad);
    const int blocks = (self ? self_blocks_per_sm : pair_blocks_per_sm) * gpu_.multiprocessors();
    const double peak = own.format.max_code() / (own.format.max_code() + 1.0);
    const Args args{
        own,
        samples[sources() - 1],
        split_box(own.width, own.height, max(params_.radius / sub(), 1), box_threads, quad, blocks),
        static_cast<float>(params_.eps * peak * peak),
        self_lines_.plane(stride),
        lines_.plane(stride),
        samples_of(output, c),
        sub(),
        tangents_.plane(stride),
        samples_of(guide, c)};

    using namespace kernel;
    const auto sum_boxes = [&](const Kernel<Args>& kernel) {
        return gpu_.launch(kernel, blocks_of(args.box), {box_threads}, args);
    };
    if (own.format.sample_bytes == 1)
        CF_TRY(sum_boxes(self ? guided_fit_self8 : guided_fit_pair8));
    else
        CF_TRY(sum_boxes(self ? guided_fit_self16 : guided_fit_pair16));
    if (sub() == 1)
        return sum_boxes(self ? guided_refine_self : guided_refine_pair);
    CF_TRY(sum_boxes(guided_tangents));
    return gpu_.launch(guided_enlarge, row_strips(args.output), {row_threads}, args);
}

} // namespace cf::guided
