// SPDX-License-Identifier: LGPL-2.1-or-later
// From FFmpeg's formats, tags and frames to the plain descriptions of core/.
#pragma once

#include <optional>

#include "filters/avfilter/ffmpeg.h"
#include "filters/core/colour.h"

namespace cf {

// Empty for what Format cannot express, such as palettes, packed YUV and the other byte order.
std::optional<Format> describe_format(AVPixelFormat pixel_format);

// Of a format that describe_format knows.
inline Format format_of(AVPixelFormat pixel_format) {
    return describe_format(pixel_format).value_or(Format{});
}

// For Filter::accepted_formats.
constexpr const char* formats_with_luma =
    "gray, planar RGB, and YUV 4:2:0, 4:2:2 and 4:4:4 at 8 to 16 bits, packed 8-bit RGB, and float "
    "gray and RGB";
constexpr const char* integer_formats =
    "gray, planar RGB, and YUV 4:2:0, 4:2:2 and 4:4:4 at 8 to 16 bits, and packed 8-bit RGB";

// As in libswscale, untagged YUV is limited-range BT.601 and untagged gray is full range. RGB is
// always full range, and has BT.601 luma weights.
Colour describe_colour(const Format& format, AVColorSpace matrix, AVColorRange range,
                       AVColorTransferCharacteristic transfer);

// The format of the samples, which for a hardware frame is that of its pool.
AVPixelFormat sample_format(const AVFrame& frame);

// The whole frame, whatever its crop fields say. describe_format must know its format.
Image describe_frame(const AVFrame& frame);

} // namespace cf
