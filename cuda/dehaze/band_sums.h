// SPDX-License-Identifier: LGPL-2.1-or-later
// Sums of the fitted lines down each band of rows. The pass that fits them leaves these, so that
// the next one need not read a whole window's rows before it starts.
#pragma once

#include "cuda/common/thread_intrinsics.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze::classic {

class BandSums {
public:
    using Quad = Vector<LineSums, quad>;

    CF_DEVICE explicit BandSums(const Args& args) : shape_(args.box), sums_(args.band_sums) {}

    // For each row of the block's band, from the top.
    CF_DEVICE void add(int x, int y, const Vector<Line, quad>& lines) {
        CF_UNROLL
        for (int i = 0; i < quad; i++)
            running_[i] = running_[i] + sums_of(lines[i]);
        const int rows = y + 1 - block_y() * shape_.band_rows;
        if (rows == before_start_)
            store(at(block_y(), before_start, x), running_);
        if (rows == before_end_)
            store(at(block_y(), before_end, x), running_);
        if (rows == shape_.band_rows || y + 1 == shape_.height)
            store(at(block_y(), whole, x), running_);
    }

    // In a later launch: down the window of the band's first row.
    CF_DEVICE Quad first_window(int x) const {
        const int start = max(block_y() * shape_.band_rows - shape_.radius, 0);
        const int end = block_y() * shape_.band_rows + shape_.radius + 1;
        const bool is_clipped = end >= shape_.height;
        const int first = start / shape_.band_rows;
        const int last =
            is_clipped ? ceil_div(shape_.height, shape_.band_rows) : end / shape_.band_rows;
        Quad sums{};
        if (start > 0 && before_start_ > 0)
            sums = sums - load<Quad>(at(first, before_start, x));
        if (!is_clipped && before_end_ > 0)
            sums = sums + load<Quad>(at(last, before_end, x));
        CF_NO_UNROLL
        for (int band = first; band < last; band++)
            sums = sums + load<Quad>(at(band, whole, x));
        return sums;
    }

private:
    // Every band's first window starts at the same row of some band, and likewise ends.
    enum Part { whole, before_start, before_end };
    static_assert(before_end + 1 == band_parts);

    CF_DEVICE LineSums* at(int band, Part part, int x) const {
        return sums_.row(band * band_parts + part) + x;
    }

    const BoxShape& shape_;
    const Plane<LineSums> sums_;
    const int before_start_ = align_up(shape_.radius, shape_.band_rows) - shape_.radius;
    const int before_end_ = (shape_.radius + 1) % shape_.band_rows;
    Quad running_{};
};

} // namespace cf::dehaze::classic
