// SPDX-License-Identifier: LGPL-2.1-or-later
// Matches each image of a sequence with the one before it.
#pragma once

#include "filters/blockmatch/matcher.h"

namespace cf::blockmatch {

template <class On>
class Sequence {
public:
    explicit Sequence(On& on) : matcher_(on) {}

    // Another size, model or depth begins a new sequence.
    int prepare(Size size, const Format& format, const Params& params) {
        if (size != size_ || format.model != format_.model || format.depth != format_.depth)
            reset();
        size_ = size;
        format_ = format;
        CF_TRY(matcher_.prepare(size, format, params));
        for (Pyramid& pyramid : pyramids_)
            CF_TRY(matcher_.reserve(pyramid));
        return 0;
    }

    Field field_shape() const { return matcher_.field_shape(); }

    DropWatch<On>& watch() { return matcher_.watch(); }

    int advance(const Image& image) {
        newest_ = 1 - newest_;
        known_ = min(known_ + 1, 2);
        return matcher_.load(pyramids_[newest_], image);
    }

    // From the last image but one to the last. The first has no vectors.
    int match(const Mask& mask, const Field& field) {
        if (known_ < 2)
            return matcher_.clear(pyramids_[newest_], field);
        return matcher_.match(pyramids_[1 - newest_], pyramids_[newest_], mask, field);
    }

    void reset() { known_ = 0; }

private:
    Matcher<On> matcher_;
    Pyramid pyramids_[2];
    Size size_{};
    Format format_{};
    int newest_ = 0;
    int known_ = 0; // pyramids that hold an image
};

} // namespace cf::blockmatch
