// SPDX-License-Identifier: LGPL-2.1-or-later
// clearframe_dehaze, a frei0r filter on RGBA.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <new>
#include <string_view>
#include <utility>

#include "bindings/c/clearframe.h"
#include "filters/dehaze/dehaze.h"

namespace {

// What version 1 of frei0r's interface has a plugin say of itself. Debian's package of the header
// would install every plugin there is.
struct PluginInfo {
    const char* name;
    const char* author;
    int plugin_type;
    int colour_model;
    int interface_version;
    int major_version;
    int minor_version;
    int parameter_count;
    const char* explanation;
};
struct ParameterInfo {
    const char* name;
    int type;
    const char* explanation;
};
constexpr int filter_plugin = 0;
constexpr int rgba_model = 1;
constexpr int double_parameter = 1;

constexpr const cf::Option& option_named(std::string_view name) {
    return *std::ranges::find(cf::dehaze::options, name, &cf::Option::name);
}

struct Parameter {
    const cf::Option& option;
    double initial = option.initial;
    double low = option.low;
    const char* help = option.help;
    bool zero_is_auto = false;
};
// A host may seek, and give each of its threads an instance, so by default frames stand alone.
// GStreamer turns a default outside 0 to 1 into 0, so that has to stand for auto.
constexpr Parameter parameters[] = {
    {option_named("strength")},
    {option_named("adapt")},
    {option_named("temporal"), 0, 0},
    {option_named("brightness"), 0, 0,
     "set the share of the lost light that is given back; 0 is auto", true}};
constexpr int parameter_count = std::size(parameters);

class Instance {
public:
    Instance(clearframe_filter* filter, int width, int height)
        : filter_(filter), width_(width), height_(height) {
        for (int i = 0; i < parameter_count; i++)
            set(i, parameters[i].initial);
    }
    Instance(const Instance&) = delete;
    Instance& operator=(const Instance&) = delete;
    ~Instance() { clearframe_close(filter_); }

    double get(int index) {
        const std::lock_guard lock(mutex_);
        return values_[index];
    }

    // The interface has no way to refuse a value.
    void set(int index, double value) {
        const std::lock_guard lock(mutex_);
        const auto& [option, initial, low, help, zero_is_auto] = parameters[index];
        const bool is_whole = option.type == cf::Option::Type::integer;
        values_[index] = cf::clamp(is_whole ? std::round(value) : value, low, option.high);
        if (values_[index] != value && !is_whole)
            std::fprintf(stderr, "clearframe_dehaze: %s is %g, outside %g to %g. Using %g.\n",
                         option.name, value, low, option.high, values_[index]);
        char text[32] = {};
        std::to_chars(text, text + sizeof text - 1, values_[index]);
        clearframe_set(filter_, option.name, zero_is_auto && values_[index] == 0 ? "auto" : text);
    }

    void update(double time, const uint32_t* from, uint32_t* to) {
        const std::lock_guard lock(mutex_);
        if (time < std::exchange(time_, time))
            clearframe_reset(filter_);
        const clearframe_image input =
            clearframe_packed(const_cast<uint32_t*>(from), width_, height_, 4, CLEARFRAME_UINT8);
        const clearframe_image output = clearframe_packed(to, width_, height_, 4, CLEARFRAME_UINT8);
        if (clearframe_run(filter_, &input, 1, &output, nullptr) == CLEARFRAME_OK)
            return;
        std::fprintf(stderr, "clearframe_dehaze leaves a frame hazy: %s\n", clearframe_message());
        std::memmove(to, from, cf::area(width_, height_) * sizeof *to);
    }

private:
    std::mutex mutex_;
    clearframe_filter* filter_;
    int width_;
    int height_;
    double values_[parameter_count] = {};
    double time_ = 0;
};

bool is_parameter(int index) {
    return index >= 0 && index < parameter_count;
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

int f0r_init() {
    return 1;
}

void f0r_deinit() {}

void f0r_get_plugin_info(PluginInfo* info) {
    *info = {.name = "clearframe_dehaze",
             .author = "Clearframe",
             .plugin_type = filter_plugin,
             .colour_model = rgba_model,
             .interface_version = 1,
             .major_version = 1,
             .minor_version = 0,
             .parameter_count = parameter_count,
             .explanation = "Removes haze and fog"};
}

void f0r_get_param_info(ParameterInfo* info, int index) {
    if (is_parameter(index))
        *info = {parameters[index].option.name, double_parameter, parameters[index].help};
}

Instance* f0r_construct(unsigned width, unsigned height) {
    if (std::max(width, height) > cf::longest_side) {
        std::fprintf(stderr, "clearframe_dehaze takes sides up to %d.\n", cf::longest_side);
        return nullptr;
    }
    clearframe_filter* filter = nullptr;
    if (clearframe_open("dehaze", CLEARFRAME_HOST, &filter) < 0)
        return nullptr;
    auto* const instance =
        new (std::nothrow) Instance(filter, static_cast<int>(width), static_cast<int>(height));
    if (!instance)
        clearframe_close(filter);
    return instance;
}

void f0r_destruct(Instance* instance) {
    delete instance;
}

void f0r_set_param_value(Instance* instance, const double* value, int index) {
    if (is_parameter(index))
        instance->set(index, *value);
}

void f0r_get_param_value(Instance* instance, double* value, int index) {
    if (is_parameter(index))
        *value = instance->get(index);
}

void f0r_update(Instance* instance, double time, const uint32_t* from, uint32_t* to) {
    instance->update(time, from, to);
}

} // extern "C"
#pragma GCC visibility pop
