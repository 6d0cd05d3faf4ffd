// SPDX-License-Identifier: LGPL-2.1-or-later
// The functions of clearframe.h.
#include <new>

#include "bindings/c/catalogue.h"
#include "bindings/c/filter.h"
#include "bindings/c/message.h"

using namespace cf;
using namespace cf::api;

struct clearframe_filter : Filter {
    using Filter::Filter;
};

namespace {

// Runs work() if no pointer is null, and turns its status and its message into the API's.
template <class Work, class... Pointee>
int guarded(const Work& work, const Pointee*... pointers) noexcept {
    std::string& message = thread_message();
    message.clear();
    int status = out_of_memory;
    try {
        status = (pointers && ...) ? work() : message_log().refuse("An argument is NULL.\n");
    } catch (const std::bad_alloc&) {
        message.clear();
    }
    if (message.ends_with('\n'))
        message.pop_back();
    return status == out_of_memory   ? CLEARFRAME_OUT_OF_MEMORY
           : status == driver_failed ? CLEARFRAME_DRIVER_FAILED
           : status < 0              ? CLEARFRAME_REFUSED
                                     : status;
}

int open_filter(const char* name, int index, clearframe_filter*& filter) {
    const Log log = message_log();
    filter = nullptr;
    if (options_of(name).empty())
        return log.refuse("There is no filter '%s'. The filters are:%s.\n", name, algorithm_names);
    std::unique_ptr<Device> device;
    if (index == CLEARFRAME_HOST)
        device = open_host(log);
    else
        CF_TRY(open_gpu(index, log, device));
    std::unique_ptr<Runner> runner = device->runner_for(name);
    if (!runner)
        return log.refuse("%s runs only on a GPU, but the image is in host memory. Move it to a "
                          "CUDA device.\n",
                          name);
    filter = new clearframe_filter(name, options_of(name), std::move(device), std::move(runner));
    return 0;
}

} // namespace

const char* clearframe_version() {
    return CF_VERSION;
}

const char* clearframe_message() {
    return thread_message().c_str();
}

clearframe_image clearframe_packed(void* data, int width, int height, int channels, int type) {
    clearframe_image image{.width = width, .height = height, .channels = channels, .type = type};
    const ptrdiff_t bytes = 1 << clamp<int>(type, CLEARFRAME_UINT8, CLEARFRAME_FLOAT32);
    for (int c = 0; data && c < min(channels, 4); c++)
        image.channel[c] = {static_cast<uint8_t*>(data) + c * bytes, channels * bytes,
                            channels * bytes * width};
    return image;
}

int clearframe_open(const char* name, int device, clearframe_filter** filter) {
    return guarded([&] { return open_filter(name, device, *filter); }, name, filter);
}

void clearframe_close(clearframe_filter* filter) {
    delete filter;
}

clearframe_option clearframe_option_at(const char* filter_name, int index) {
    const std::span<const Option> options = options_of(filter_name ? filter_name : "");
    if (index < 0 || index >= std::ssize(options))
        return {};
    return {options[index].name, options[index].help};
}

int clearframe_set(clearframe_filter* filter, const char* option, const char* value) {
    return guarded([&] { return filter->set(option, value); }, filter, option);
}

int clearframe_describe_output(clearframe_filter* filter, const clearframe_image* input,
                               clearframe_image* output) {
    return guarded([&] { return filter->describe_output(*input, *output); }, filter, input, output);
}

int clearframe_run(clearframe_filter* filter, const clearframe_image* inputs, int input_count,
                   const clearframe_image* output, void* stream) {
    const auto count = static_cast<size_t>(max(input_count, 0));
    return guarded(
        [&] {
            return filter->run({inputs, count}, *output, stream);
        },
        filter, inputs, output);
}

int clearframe_drain(clearframe_filter* filter, const clearframe_image* output, void* stream) {
    return guarded([&] { return filter->drain(*output, stream); }, filter, output);
}

void clearframe_reset(clearframe_filter* filter) {
    if (filter)
        filter->runner().reset();
}

const char* clearframe_statistic_at(const clearframe_filter* filter, int index, double* value) {
    if (!filter || !value || index < 0 || index >= std::ssize(filter->runner().statistics))
        return nullptr;
    *value = filter->runner().statistics[index].value;
    return filter->runner().statistics[index].name;
}

int clearframe_allocate(clearframe_filter* filter, size_t bytes, void** memory) {
    return guarded([&] { return filter->device().lend(bytes, *memory); }, filter, memory);
}

int clearframe_free(clearframe_filter* filter, void* memory) {
    return guarded([&] { return filter->device().take_back(memory); }, filter, memory);
}

int clearframe_upload(clearframe_filter* filter, const void* host, void* memory, size_t bytes) {
    return guarded([&] { return filter->transfer(&Processor::upload, host, memory, bytes); },
                   filter, host, memory);
}

int clearframe_download(clearframe_filter* filter, const void* memory, void* host, size_t bytes) {
    return guarded([&] { return filter->transfer(&Processor::download, memory, host, bytes); },
                   filter, host, memory);
}

int clearframe_order_after(clearframe_filter* filter, void* stream) {
    return guarded([&] { return filter->device().order_after(stream); }, filter);
}
