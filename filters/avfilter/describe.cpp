// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/avfilter/describe.h"

namespace cf {
namespace {

bool components_are_uniform(const AVPixFmtDescriptor& descriptor, const Format& format) {
    for (int c = 0; c < descriptor.nb_components; c++) {
        const AVComponentDescriptor& component = descriptor.comp[c];
        if (component.depth != format.depth || component.shift != format.shift ||
            component.step != format.step(c) * format.sample_bytes)
            return false;
    }
    return descriptor.nb_components != 2;
}

bool has_known_layout(const Format& format) {
    if (format.log2_chroma_w > 1 || format.log2_chroma_h > format.log2_chroma_w)
        return false;
    switch (format.packing) {
    case Packing::packed:
        return format.model == Model::rgb;
    case Packing::semiplanar:
        return format.log2_chroma_w == 1 && format.position[1] == 0;
    default:
        return format.model != Model::yuv || !format.is_float();
    }
}

} // namespace

std::optional<Format> describe_format(AVPixelFormat pixel_format) {
    const AVPixFmtDescriptor* descriptor = av_pix_fmt_desc_get(pixel_format);
    constexpr uint64_t foreign = AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BITSTREAM |
                                 AV_PIX_FMT_FLAG_HWACCEL | AV_PIX_FMT_FLAG_BAYER |
                                 AV_PIX_FMT_FLAG_XYZ | AV_PIX_FMT_FLAG_BE;
    if (!descriptor || (descriptor->flags & foreign))
        return std::nullopt;
    const AVComponentDescriptor* components = descriptor->comp;
    const int depth = components[0].depth;
    if (descriptor->flags & AV_PIX_FMT_FLAG_FLOAT ? depth != 32 : depth < 8 || depth > 16)
        return std::nullopt;

    Format format{};
    format.sample_bytes = ceil_div(depth, 8);
    format.depth = depth;
    format.shift = components[0].shift;
    format.log2_chroma_w = descriptor->log2_chroma_w;
    format.log2_chroma_h = descriptor->log2_chroma_h;
    format.has_alpha = descriptor->flags & AV_PIX_FMT_FLAG_ALPHA;
    format.pixel_samples = 1;
    if (descriptor->nb_components >= 3) {
        format.model = descriptor->flags & AV_PIX_FMT_FLAG_RGB ? Model::rgb : Model::yuv;
        if (components[0].plane == components[1].plane) {
            format.packing = Packing::packed;
            format.pixel_samples = components[0].step / format.sample_bytes;
        } else if (components[1].plane == components[2].plane) {
            format.packing = Packing::semiplanar;
        }
    }
    for (int c = 0; c < descriptor->nb_components; c++)
        format.position[c] = components[c].offset / format.sample_bytes;
    if (format.pixel_samples == 4 && !format.has_alpha) // the padding takes the place that is left
        format.position[3] = 6 - format.position[0] - format.position[1] - format.position[2];

    if (!components_are_uniform(*descriptor, format) || !has_known_layout(format))
        return std::nullopt;
    return format;
}

Colour describe_colour(const Format& format, AVColorSpace matrix, AVColorRange range,
                       AVColorTransferCharacteristic transfer) {
    const AVLumaCoefficients* weights = av_csp_luma_coeffs_from_avcsp(matrix);
    if (!weights || format.model == Model::rgb || matrix == AVCOL_SPC_RGB)
        weights = av_csp_luma_coeffs_from_avcsp(AVCOL_SPC_SMPTE170M);
    const auto weight = [](AVRational exact) { return static_cast<float>(av_q2d(exact)); };
    const bool limited =
        format.model == Model::yuv
            ? range != AVCOL_RANGE_JPEG
            : format.model == Model::gray && !format.is_float() && range == AVCOL_RANGE_MPEG;
    Colour colour = colour_of(
        format, {{weight(weights->cr), weight(weights->cg), weight(weights->cb)}}, limited);
    colour.transfer = transfer == AVCOL_TRC_SMPTE2084      ? Transfer::pq
                      : transfer == AVCOL_TRC_ARIB_STD_B67 ? Transfer::hlg
                                                           : Transfer::sdr;
    return colour;
}

AVPixelFormat sample_format(const AVFrame& frame) {
    if (frame.hw_frames_ctx)
        return reinterpret_cast<const AVHWFramesContext*>(frame.hw_frames_ctx->data)->sw_format;
    return static_cast<AVPixelFormat>(frame.format);
}

Image describe_frame(const AVFrame& frame) {
    const AVPixFmtDescriptor* descriptor = av_pix_fmt_desc_get(sample_format(frame));
    Image image{};
    image.width = frame.width;
    image.height = frame.height;
    image.format = format_of(sample_format(frame));
    for (int c = 0; c < descriptor->nb_components; c++) {
        image.data[c] = frame.data[descriptor->comp[c].plane];
        image.pitch[c] = frame.linesize[descriptor->comp[c].plane];
    }
    return image;
}

} // namespace cf
