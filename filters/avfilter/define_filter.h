// SPDX-License-Identifier: LGPL-2.1-or-later
// Turns a Filter class into the FFFilter that libavfilter registers.
#pragma once

#include <new>

#include "filters/avfilter/cpu_filter.h"
#include "filters/avfilter/cuda_filter.h"

namespace cf {

template <class T>
struct Registration {
    struct Private {
        OptionValues options; // first, where libavutil looks for the class
        T* filter;            // null until init
        alignas(T) unsigned char storage[sizeof(T)];
    };

    static Private& of(const AVFilterContext* context) {
        return *static_cast<Private*>(context->priv);
    }

    static int init(AVFilterContext* context) {
        Private& state = of(context);
        state.filter = new (state.storage) T(context);
        return state.filter->on_init();
    }

    static void uninit(AVFilterContext* context) {
        if (T* filter = of(context).filter) {
            filter->on_uninit();
            filter->~T();
        }
    }

    static int query_formats(const AVFilterContext* context, AVFilterFormatsConfig** inputs,
                             AVFilterFormatsConfig** outputs) {
        return of(context).filter->on_query_formats(inputs, outputs);
    }

    static int config_output(AVFilterLink* link) {
        return of(link->src).filter->on_config_output();
    }

    static int activate(AVFilterContext* context) { return of(context).filter->on_activate(); }

    static int process_command(AVFilterContext* context, const char* name, const char* value,
                               char* /*reply*/, int /*reply_size*/, int /*flags*/) {
        return of(context).filter->on_command(name, value);
    }

    static constexpr AVFilterPad output = {
        .name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = config_output};
    static constexpr AVFilterPad input = {.name = "default", .type = AVMEDIA_TYPE_VIDEO};
};

constexpr AVClass define_class(const char* name, const AVOption* options) {
    return {.class_name = name,
            .item_name = av_default_item_name,
            .option = options,
            .version = LIBAVUTIL_VERSION_INT,
            .category = AV_CLASS_CATEGORY_FILTER};
}

// `flags` may have AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL, and AVFILTER_FLAG_DYNAMIC_INPUTS for a
// filter that overrides add_inputs.
template <class T>
constexpr FFFilter define_filter(const AVClass& av_class, const char* description, int flags) {
    using R = Registration<T>;
    const bool one_input = !(flags & AVFILTER_FLAG_DYNAMIC_INPUTS);
    return {.p = {.name = av_class.class_name,
                  .description = NULL_IF_CONFIG_SMALL(description),
                  .inputs = one_input ? &R::input : nullptr,
                  .outputs = &R::output,
                  .priv_class = &av_class,
                  .flags = flags | T::public_flags},
            .nb_inputs = static_cast<uint8_t>(one_input),
            .nb_outputs = 1,
            .formats_state = FF_FILTER_FORMATS_QUERY_FUNC2,
            .init = R::init,
            .uninit = R::uninit,
            .formats = {.query_func2 = R::query_formats},
            .priv_size = sizeof(typename R::Private),
            .flags_internal = T::internal_flags,
            .process_command = R::process_command,
            .activate = R::activate};
}

} // namespace cf

// `family` is the namespace that has the algorithm's `options`. The build finds the filters to
// register by these lines.
#define CF_DEFINE_FILTER(name, family, Class, description, flags)                                  \
    static constexpr AVClass name##_class =                                                        \
        cf::define_class(#name, cf::av_options<cf::family::options>.data());                       \
    extern "C" constinit const FFFilter ff_vf_##name =                                             \
        cf::define_filter<cf::family::Class>(name##_class, description, flags)
