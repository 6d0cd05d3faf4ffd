// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/avfilter/cpu_filter.h"

#include <algorithm>

namespace cf {

FilterCpu::FilterCpu(const Filter& filter) : Cpu(filter.log()), context_(filter.context()) {
    const int flags = ARCH_X86 ? av_get_cpu_flags() : 0;
    allowed_simd = flags & AV_CPU_FLAG_AVX512ICL ? Simd::avx512
                   : flags & AV_CPU_FLAG_AVX2    ? Simd::avx2
                                                 : Simd::baseline;
}

void FilterCpu::execute(Task task, int jobs) {
    const auto run = [](AVFilterContext* /*context*/, void* opaque, int job, int /*jobs*/) {
        const Task& own = *static_cast<const Task*>(opaque);
        own.run(own.shared, job);
        return 0;
    };
    ff_filter_execute(context_, run, &task, nullptr, jobs);
}

int FilterCpu::allocate(size_t bytes, void*& memory) {
    memory = av_malloc(bytes);
    return memory ? 0 : out_of_memory;
}

int FilterCpu::release(void* memory) {
    av_free(memory);
    return 0;
}

AVFilterFormats* CpuFilter::accepted_list() const {
    AVFilterFormats* list = nullptr;
    for (const AVPixFmtDescriptor* next = nullptr; (next = av_pix_fmt_desc_next(next));) {
        const AVPixelFormat pixel_format = av_pix_fmt_desc_get_id(next);
        const std::optional<Format> format = describe_format(pixel_format);
        if (format && accepts(*format) && ff_add_format(&list, pixel_format) < 0)
            return nullptr;
    }
    return list;
}

int CpuFilter::query_formats(AVFilterFormatsConfig** inputs,
                             AVFilterFormatsConfig** outputs) const {
    for (int i = 1; i < static_cast<int>(context()->nb_inputs); i++)
        if (!inputs[i]->formats)
            CF_TRY(ff_formats_ref(accepted_list(), &inputs[i]->formats));
    const OutputFormat output = output_format();
    if (output.kind == OutputFormat::Kind::colour)
        return query_colour_output(*inputs[0], *outputs[0]);
    if (output.is_settled())
        CF_TRY(ff_formats_ref(ff_make_formats_list_singleton(output.for_input(AV_PIX_FMT_NONE)),
                              &outputs[0]->formats));
    return ff_set_common_formats2(context(), inputs, outputs, accepted_list());
}

// Waits until the input's link is merged: converting gray to RGB beforehand would clip floats.
int CpuFilter::query_colour_output(AVFilterFormatsConfig& input,
                                   AVFilterFormatsConfig& output) const {
    if (!input.formats) {
        CF_TRY(ff_formats_ref(accepted_list(), &input.formats));
        CF_TRY(allow_any_tags(input));
    }
    if (context()->inputs[0]->incfg.formats != input.formats)
        return AVERROR(EAGAIN);

    const auto is_gray = [&](int format) {
        return output_format().for_input(static_cast<AVPixelFormat>(format)) != format;
    };
    int* const first = input.formats->formats;
    int* const last = first + input.formats->nb_formats;
    if (std::all_of(first, last, is_gray)) {
        const AVPixelFormat rgb = output_format().for_input(static_cast<AVPixelFormat>(*first));
        return ff_formats_ref(ff_make_formats_list_singleton(rgb), &output.formats);
    }
    input.formats->nb_formats = static_cast<unsigned>(std::remove_if(first, last, is_gray) - first);
    CF_TRY(ff_formats_ref(input.formats, &output.formats));
    CF_TRY(ff_formats_ref(input.color_spaces, &output.color_spaces));
    CF_TRY(ff_formats_ref(input.color_ranges, &output.color_ranges));
    return ff_formats_ref(input.alpha_modes, &output.alpha_modes);
}

int CpuFilter::open_input(int input, AVPixelFormat& pixel_format) {
    pixel_format = static_cast<AVPixelFormat>(context()->inputs[input]->format);
    return 0;
}

int CpuFilter::allocate_output(FramePtr& frame) {
    AVFilterLink* link = context()->outputs[0];
    frame.reset(ff_get_video_buffer(link, link->w, link->h));
    return frame ? 0 : AVERROR(ENOMEM);
}

int CpuFilter::pass(Picture& input) {
    return ff_filter_frame(context()->outputs[0], input.frame.release());
}

} // namespace cf
