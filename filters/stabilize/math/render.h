// SPDX-License-Identifier: LGPL-2.1-or-later
// Resamples one plane through a view, by Catmull and Rom's cubic.
#pragma once

#include "filters/core/sample.h"
#include "filters/stabilize/math/path.h"

namespace cf::stabilize {

using Taps = Vector<float, 4>;

CF_INLINE Taps cubic_taps(float t) {
    const float outer = -0.5f * t * (1 - t), inner = 1 + t * t * (1.5f * t - 2.5f);
    return {{outer * (1 - t), inner, 1 - outer - inner, outer * t}};
}

// The first of the 4x4 samples round a point, and the point's fraction.
struct Source {
    int x;
    int y;
    Point fraction;
};

struct Render {
    const uint8_t* from;
    uint8_t* to;
    int from_pitch;
    int to_pitch;
    int width;
    int height;
    int channels; // that are interleaved
    Format format;
    Point first; // where the first sample lies
    Point spacing;
    Point density; // one over that
    const View* view;

    template <class Sample>
    CF_INLINE const Sample* from_row(int y) const {
        return reinterpret_cast<const Sample*>(from + static_cast<ptrdiff_t>(y) * from_pitch);
    }
    template <class Sample>
    CF_INLINE Sample* to_row(int y) const {
        return reinterpret_cast<Sample*>(to + static_cast<ptrdiff_t>(y) * to_pitch);
    }

    CF_INLINE Source source_of(const Matrix& mapping, int x, int y) const {
        const Point move = move_of(mapping, first + Point{{static_cast<float>(x) * spacing[0],
                                                           static_cast<float>(y) * spacing[1]}});
        const float across = move[0] * density[0], down = move[1] * density[1];
        // A tie may round either way: a fraction of 1 is as good as the next sample's 0.
        const float left = nearest_small(across - 0.5f), top = nearest_small(down - 0.5f);
        return {x + round_small(left) - 1, y + round_small(top) - 1, {{across - left, down - top}}};
    }

    CF_INLINE bool is_inside(const Source& source) const {
        return (source.x >= 0) & (source.y >= 0) & (source.x + 4 <= width) &
               (source.y + 4 <= height);
    }

    template <class Sample>
    CF_INLINE Sample nearest(int channel, int x, int y) const {
        return from_row<Sample>(
            clamp(y, 0, height - 1))[clamp(x, 0, width - 1) * channels + channel];
    }

    // sample_at(i, j) gives the 4x4.
    template <class Sample, class SampleAt>
    CF_INLINE Sample blend(Point fraction, const SampleAt& sample_at) const {
        const Taps across = cubic_taps(fraction[0]), down = cubic_taps(fraction[1]);
        const auto code = [&](int i, int j) {
            if constexpr (sizeof(Sample) == sizeof(float))
                return sample_at(i, j);
            else
                return static_cast<float>(code_of(static_cast<Sample>(sample_at(i, j)), format));
        };
        const auto line = [&](int j) {
            return down[j] * (across[0] * code(0, j) + across[1] * code(1, j) +
                              across[2] * code(2, j) + across[3] * code(3, j));
        };
        return sample_of<Sample>(line(0) + line(1) + line(2) + line(3), format);
    }
};

} // namespace cf::stabilize
