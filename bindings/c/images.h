// SPDX-License-Identifier: LGPL-2.1-or-later
// From the caller's description of an image to one that an algorithm can work on.
#pragma once

#include <optional>

#include "bindings/c/clearframe.h"
#include "filters/core/colour.h"
#include "filters/core/processor.h"
#include "filters/core/strided.h"

namespace cf::api {

// `role` names the image in the message.
int check_image(const clearframe_image& image, const char* role, const Log& log);
// Its size, channels and type, for messages.
struct ShapeText {
    explicit ShapeText(const clearframe_image& image);

    char text[96];
};

// Of the same samples, with a plane for each channel.
Format planar_format(const clearframe_image& image);
Colour colour_of(const clearframe_image& image);
Strided strided(const clearframe_image& image);

// Nothing if no format has these strides.
std::optional<Image> as_image(const clearframe_image& image);

// Whether the ranges of their addresses meet.
bool may_overlap(const clearframe_image& first, const clearframe_image& second);

} // namespace cf::api
