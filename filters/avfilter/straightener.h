// SPDX-License-Identifier: LGPL-2.1-or-later
// The algorithms take straight alpha. This brackets one where a frame's is premultiplied.
#pragma once

#include <utility>

#include "filters/avfilter/filter.h"
#include "filters/core/alpha.h"

namespace cf {

template <class On>
class Straightener {
public:
    explicit Straightener(On& on) : on_(on) {}

    // Points the picture at a straight copy of itself, if it needs one.
    int straighten(Picture& picture) {
        const Image& image = picture.image;
        is_pending_ =
            image.format.has_alpha && picture.frame->alpha_mode == AVALPHA_MODE_PREMULTIPLIED;
        if (!is_pending_)
            return 0;
        CF_TRY(straight_.reserve(on_, image.size(), image.format));
        CF_TRY(scale(picture, straight_.image(), true));
        picture.image = straight_.image();
        return 0;
    }

    // Premultiplies what was made from the picture that has just been straightened.
    int restore(const Picture& output) {
        return std::exchange(is_pending_, false) ? scale(output, output.image, false) : 0;
    }

private:
    int scale(const Picture& from, const Image& to, bool divides) {
        const Colour colour = from.colour();
        return on_.each(
            to.component_width(1), to.component_height(1),
            ScaleByAlpha{
                from.image, to, {colour.zero[0], colour.zero[1], colour.zero[2]}, divides});
    }

    On& on_;
    OwnedImage straight_;
    bool is_pending_ = false;
};

} // namespace cf
