// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/avfilter/output_format.h"

namespace cf {
namespace {

void tag_yuv(const AVFrame& source, const AVFilterLink& link, AVFrame& output) {
    if (format_of(sample_format(source)).model != Model::yuv) {
        output.colorspace = AVCOL_SPC_UNSPECIFIED;
        output.color_range = AVCOL_RANGE_MPEG;
    }
    if (link.colorspace != AVCOL_SPC_UNSPECIFIED && link.colorspace != AVCOL_SPC_RGB)
        output.colorspace = link.colorspace;
    if (link.color_range != AVCOL_RANGE_UNSPECIFIED)
        output.color_range = link.color_range;
}

} // namespace

int allow_any_tags(AVFilterFormatsConfig& end) {
    CF_TRY(ff_formats_ref(ff_all_color_spaces(), &end.color_spaces));
    CF_TRY(ff_formats_ref(ff_all_color_ranges(), &end.color_ranges));
    return ff_formats_ref(ff_all_alpha_modes(), &end.alpha_modes);
}

AVPixelFormat OutputFormat::for_input(AVPixelFormat input) const {
    if (is_settled())
        return kind == Kind::field ? AV_PIX_FMT_GBRAPF32 : pixel_format;
    return kind == Kind::colour && format_of(input).model == Model::gray ? AV_PIX_FMT_RGB24 : input;
}

int OutputFormat::query_tags(AVFilterFormatsConfig& output) const {
    if (!is_settled())
        return 0;
    CF_TRY(allow_any_tags(output));
    // An alpha that is carried over keeps its mode, so that list is left to be shared.
    if (kind == Kind::fixed && format_of(pixel_format).has_alpha)
        ff_formats_unref(&output.alpha_modes);
    return 0;
}

void OutputFormat::tag(const AVFrame& source, const AVFilterLink& link, AVFrame& output) const {
    if (!is_settled() && sample_format(source) == sample_format(output))
        return;
    const Format from = format_of(sample_format(source));
    const Format to = format_of(sample_format(output));
    if (to.model == Model::yuv) {
        tag_yuv(source, link, output);
    } else {
        output.colorspace = to.model == Model::rgb ? AVCOL_SPC_RGB : AVCOL_SPC_UNSPECIFIED;
        output.color_range = AVCOL_RANGE_JPEG;
    }
    if (to.log2_chroma_w == 0)
        output.chroma_location = AVCHROMA_LOC_UNSPECIFIED;
    if (kind == Kind::field || !from.has_alpha || !to.has_alpha)
        output.alpha_mode = link.alpha_mode;

    if (kind == Kind::field) {
        output.color_primaries = AVCOL_PRI_UNSPECIFIED;
        output.color_trc = AVCOL_TRC_UNSPECIFIED;
    }
}

} // namespace cf
