// SPDX-License-Identifier: LGPL-2.1-or-later
// Sums of taps along any axis, a row at a time.
#pragma once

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

// A row to fill with one value, or none.
struct Filling {
    float* row = nullptr;
    float value = 0;
};

// What else goes to and from memory while the taps are summed, in rows of as many pixels.
struct Traffic {
    Upcoming upcoming[2];
    Filling filling;
    bool streams = false; // the result and the filling lie in an image that suits_streaming
};

void smooth_row(const Axis& axis, const Neighbours& rows, int width, float* result,
                const Traffic& traffic = {});
void derive_row(const Axis& axis, const Neighbours& rows, int width, float* result,
                const Traffic& traffic = {});
// Both, with the rows read once.
void smooth_and_derive_row(const Axis& axis, const Neighbours& rows, int width, float* smooth,
                           float* derivative, const Traffic& traffic = {});
// Marks the pixels that have a sample below the threshold within the radius.
void mark_row(const Axis& axis, const Neighbours& rows, int width, float threshold, float* state);

} // namespace cf::gaussgrad
