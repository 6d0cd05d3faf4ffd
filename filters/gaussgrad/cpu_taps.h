// SPDX-License-Identifier: LGPL-2.1-or-later
// Sums of taps along any axis, a row at a time.
#pragma once

#include <array>

#include "filters/cpu/prefetch.h"
#include "filters/gaussgrad/volume.h"

namespace cf::gaussgrad {

// The rows at each distance along an axis. They are padded to plane_alignment, so that a run of
// sums stays in registers.
class Neighbours {
public:
    template <class RowAt>
    Neighbours(int radius, const RowAt& row_at) {
        for (int k = -radius; k <= radius; k++)
            rows_[max_radius + k] = row_at(k);
    }

    const float* operator[](int k) const { return rows_[max_radius + k]; }

private:
    const float* rows_[2 * max_radius + 1];
};

// Rows of as many pixels, which load while the taps are summed.
using Upcomings = std::array<Upcoming, 3>;

void smooth_row(const Axis& axis, const Neighbours& rows, int width, float* result,
                const Upcomings& upcoming = {});
void derive_row(const Axis& axis, const Neighbours& rows, int width, float* result,
                const Upcomings& upcoming = {});
// Both, with the rows read once.
void smooth_and_derive_row(const Axis& axis, const Neighbours& rows, int width, float* smooth,
                           float* derivative, const Upcomings& upcoming = {});
// Marks the pixels that have a sample below the threshold within the radius.
void mark_row(const Axis& axis, const Neighbours& rows, int width, float threshold, float* state);

} // namespace cf::gaussgrad
