// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/tracker/tracker.h"

namespace cf::tracker {

// Halves while the short side stays at 32 or more.
Shape::Shape(Size image, int log2_shrink)
    : finest_{image.width >> log2_shrink, image.height >> log2_shrink} {
    do {
        const int stride = Level::stride_for(finest_.width >> levels_);
        starts_[levels_ + 1] =
            starts_[levels_] + area(stride, (finest_.height >> levels_) + 2 * margin);
        levels_++;
    } while (min(finest_.width, finest_.height) >> levels_ >= 32);
}

Level Shape::level(int index, uint8_t* memory) const {
    return Level::at(memory + starts_[index], finest_.width >> index, finest_.height >> index);
}

MotionGrid Shape::grid(int index, CellMotion* cells) const {
    return {cells, ceil_div(finest_.width >> index, motion_cell),
            ceil_div(finest_.height >> index, motion_cell)};
}

} // namespace cf::tracker
