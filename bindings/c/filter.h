// SPDX-License-Identifier: LGPL-2.1-or-later
// What a clearframe_filter is: an algorithm on a device, and copies of the images that it cannot
// work on where they lie.
#pragma once

#include <map>
#include <string>

#include "bindings/c/device.h"

namespace cf::api {

class Filter {
public:
    Filter(const char* name, std::span<const Option> options, std::unique_ptr<Device> device,
           std::unique_ptr<Runner> runner);
    ~Filter() { device_->finish(); }

    Device& device() { return *device_; }
    Runner& runner() { return *runner_; }
    const Runner& runner() const { return *runner_; }

    int set(const char* name, const char* value);
    int describe_output(const clearframe_image& input, clearframe_image& output);
    int run(std::span<const clearframe_image> inputs, const clearframe_image& output, void* stream);
    int drain(const clearframe_image& output, void* stream);
    using Transfer = int (Processor::*)(const void* from, void* to, size_t bytes);
    int transfer(Transfer way, const void* from, void* to, size_t bytes);

private:
    template <class Work>
    int on_stream(void* stream, const Work& work);

    int check_inputs(std::span<const clearframe_image> inputs) const;
    int check_output(const clearframe_image& input, const clearframe_image& output);
    Format working_format(const clearframe_image& image) const;
    std::optional<Image> in_place(const clearframe_image& image, const Format& format) const;
    int admit(const clearframe_image& input, const Format& format, OwnedImage& copy,
              Picture& picture);
    template <class Work>
    int write(const clearframe_image& output, bool must_copy, const Work& work);

    std::string name_;
    std::span<const Option> options_;
    std::unique_ptr<Device> device_; // which outlives the memory below
    std::unique_ptr<Runner> runner_;
    Log log_;

    std::map<const Option*, std::string> values_;
    bool is_checked_ = false;
    Demands demands_;
    std::optional<Image> prepared_; // only its size and format count
    std::optional<clearframe_image> last_input_;
    OwnedImage input_copies_[3], output_copy_;
};

} // namespace cf::api
