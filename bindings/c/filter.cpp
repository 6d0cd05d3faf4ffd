// SPDX-License-Identifier: LGPL-2.1-or-later
#include "bindings/c/filter.h"

#include <algorithm>
#include <cstring>

#include "bindings/c/options.h"

namespace cf::api {
namespace {

bool is_mask(const char* role) {
    return std::strcmp(role, "mask") == 0;
}

bool is_alike(const clearframe_image& first, const clearframe_image& second) {
    return first.width == second.width && first.height == second.height &&
           planar_format(first) == planar_format(second);
}

bool is_same_memory(const clearframe_image& first, const clearframe_image& second) {
    return std::memcmp(first.channel, second.channel, first.channels * sizeof *first.channel) == 0;
}

} // namespace

Filter::Filter(const char* name, std::span<const Option> options, std::unique_ptr<Device> device,
               std::unique_ptr<Runner> runner)
    : name_(name), options_(options), device_(std::move(device)), runner_(std::move(runner)),
      log_(device_->processor().log()), demands_(runner_->demands()) {}

int Filter::set(const char* name, const char* value) {
    const Option* const option = find_option(options_, name, log_);
    if (!option)
        return refused;
    if (const int status = set_option(*option, value, runner_->params(), log_); status < 0) {
        const auto earlier = values_.find(option);
        set_option(*option, earlier == values_.end() ? nullptr : earlier->second.c_str(),
                   runner_->params(), log_);
        return status;
    }
    if (value)
        values_[option] = value;
    else
        values_.erase(option);
    if (option->is_fixed)
        runner_->reset();
    demands_ = runner_->demands();
    is_checked_ = false;
    prepared_.reset();
    return 0;
}

int Filter::describe_output(const clearframe_image& input, clearframe_image& output) {
    // Options that depend on each other may be set in any order, so they are checked here.
    if (!is_checked_)
        CF_TRY(runner_->check());
    is_checked_ = true;
    CF_TRY(check_image(input, "image", log_));
    output = input;
    std::fill_n(output.channel, std::size(output.channel), clearframe_channel{});
    runner_->describe_output(output);
    return 0;
}

int Filter::check_inputs(std::span<const clearframe_image> inputs) const {
    const auto wanted = static_cast<size_t>(
        std::ranges::count_if(demands_.inputs, [](const char* role) { return role != nullptr; }));
    if (inputs.size() != wanted)
        return log_.refuse("With these options %s takes %zu inputs, not %zu.\n", name_.c_str(),
                           wanted, inputs.size());
    for (size_t i = 0; i < wanted; i++) {
        const clearframe_image &input = inputs[i], &first = inputs[0];
        const char* const role = demands_.inputs[i];
        CF_TRY(check_image(input, role, log_));
        if (is_mask(role) ? input.width != first.width || input.height != first.height
                          : !is_alike(input, first))
            return log_.refuse("The %s is %s, but the image is %s. Give them one size%s.\n", role,
                               ShapeText(input).text, ShapeText(first).text,
                               is_mask(role) ? "" : " and type");
    }
    if (!demands_.takes_float && inputs[0].type == CLEARFRAME_FLOAT32)
        return log_.refuse("%s does not take float32. Give uint8 or uint16.\n", name_.c_str());
    return 0;
}

int Filter::check_output(const clearframe_image& input, const clearframe_image& output) {
    clearframe_image wanted;
    CF_TRY(describe_output(input, wanted));
    CF_TRY(check_image(output, "output", log_));
    if (is_alike(output, wanted))
        return 0;
    return log_.refuse("The output is %s, but must be %s.\n", ShapeText(output).text,
                       ShapeText(wanted).text);
}

Format Filter::working_format(const clearframe_image& image) const {
    const std::optional<Image> own = as_image(image);
    const bool is_taken = own && (demands_.takes_packed_deep || !own->format.is_packed_deep());
    return is_taken ? own->format : planar_format(image);
}

std::optional<Image> Filter::in_place(const clearframe_image& image, const Format& format) const {
    const std::optional<Image> own = as_image(image);
    return own && own->format == format && device_->suits(*own) ? own : std::nullopt;
}

int Filter::admit(const clearframe_image& input, const Format& format, OwnedImage& copy,
                  Picture& picture) {
    picture.colour = colour_of(input);
    if (const std::optional<Image> own = in_place(input, format)) {
        picture.image = *own;
        return 0;
    }
    CF_TRY(copy.reserve(device_->processor(), {input.width, input.height}, format));
    picture.image = copy.image();
    return device_->copy_strided(picture.image.size(),
                                 {strided(input), cf::strided(picture.image), format});
}

// work(Picture) writes the result.
template <class Work>
int Filter::write(const clearframe_image& output, bool must_copy, const Work& work) {
    const Format format = demands_.output == Demands::Output::like_input
                              ? working_format(*last_input_)
                          : demands_.output == Demands::Output::planar ? planar_format(output)
                                                                       : working_format(output);
    if (const std::optional<Image> own = in_place(output, format); own && !must_copy)
        return work(Picture{*own, colour_of(output)});
    CF_TRY(output_copy_.reserve(device_->processor(), {output.width, output.height}, format));
    const Image& copy = output_copy_.image();
    if (const int status = work(Picture{copy, colour_of(output)}); status != 0)
        return status;
    return device_->copy_strided(copy.size(), {cf::strided(copy), strided(output), format});
}

template <class Work>
int Filter::on_stream(void* stream, const Work& work) {
    CF_TRY(device_->enter(stream));
    const int status = work();
    CF_TRY(device_->leave());
    return status;
}

int Filter::run(std::span<const clearframe_image> inputs, const clearframe_image& output,
                void* stream) {
    runner_->statistics.clear();
    CF_TRY(check_inputs(inputs));
    CF_TRY(check_output(inputs[0], output));
    return on_stream(stream, [&] {
        Picture pictures[std::size(demands_.inputs)];
        bool must_copy = false;
        for (size_t i = 0; i < inputs.size(); i++) {
            const Format format = working_format(inputs[is_mask(demands_.inputs[i]) ? i : 0]);
            CF_TRY(admit(inputs[i], format, input_copies_[i], pictures[i]));
            const bool is_safe =
                demands_.works_in_place && device_->is_host() && is_same_memory(inputs[i], output);
            must_copy |= may_overlap(inputs[i], output) && !is_safe;
        }
        const Image& first = pictures[0].image;
        if (!prepared_ || prepared_->size() != first.size() || prepared_->format != first.format) {
            prepared_.reset();
            CF_TRY(runner_->prepare(first));
            prepared_ = first;
        }
        last_input_ = inputs[0];
        return write(output, must_copy, [&](const Picture& result) {
            return runner_->run({pictures, inputs.size()}, result);
        });
    });
}

int Filter::transfer(Transfer way, const void* from, void* to, size_t bytes) {
    return on_stream(nullptr, [&] {
        CF_TRY((device_->processor().*way)(from, to, bytes));
        return device_->processor().wait();
    });
}

int Filter::drain(const clearframe_image& output, void* stream) {
    if (!last_input_)
        return CLEARFRAME_NO_OUTPUT;
    CF_TRY(check_output(*last_input_, output));
    return on_stream(stream, [&] {
        return write(output, false, [&](const Picture& result) { return runner_->drain(result); });
    });
}

} // namespace cf::api
