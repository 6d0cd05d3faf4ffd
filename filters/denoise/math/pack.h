// SPDX-License-Identifier: LGPL-2.1-or-later
// From the merged planes back to a frame.
#pragma once

#include "filters/denoise/math/noise.h"

namespace cf::denoise {

// A pass over the squares of 4x4 samples: how far the result's mean is from that of the result at
// half size, whose blocks reach twice as far and so remove coarser noise.
struct CompareSizes {
    Places places;
    const Treatment* treatments;
    const uint16_t* full;
    const uint16_t* half;
    float* correction;

    CF_INLINE void operator()(int column, int row) const {
        CF_UNROLL
        for (int c = 0; c < max_planes; c++) {
            const Place& place = places.of[c];
            if (c >= places.count || !place.has_quad(column, row * quad) ||
                !treatments[c].is_active)
                continue;
            int sum = 0;
            CF_UNROLL
            for (int j = 0; j < quad; j++) {
                const auto run = reinterpret_cast<const Aligned<uint16_t, quad>*>(
                    place.row(full, row * quad + j))[column];
                sum += 4 * place.shrunk(2).row(half, 2 * row + j / 2)[2 * column + j % 2] -
                       (run[0] + run[1] + run[2] + run[3]);
            }
            place.shrunk(quad).row(correction, row)[column] =
                static_cast<float>(sum) / (quad * quad);
        }
    }
};

// A pass over runs of four samples. It adds the change to the input, so a plane that is not treated
// keeps its bits, and floats keep what lies beyond 0 and 1.
struct Pack {
    using Run = Vector<float, quad>;

    Image input;
    Image output;
    Places places;
    const Treatment* treatments;
    const uint16_t* own;
    const uint16_t* result;
    const float* correction;

    CF_INLINE Run change_of(int c, int column, int y) const {
        const Place &place = places.of[c], small = place.shrunk(quad);
        const int row = y / quad;
        const float down = (static_cast<float>(y % quad) - 1.5f) / quad;
        const int other_row = clamp(row + (down < 0 ? -1 : 1), 0, small.height - 1);
        float near[3];
        CF_UNROLL
        for (int i = 0; i < 3; i++) {
            const int x = clamp(column + i - 1, 0, small.width - 1);
            near[i] =
                lerp(small.row(correction, row)[x], small.row(correction, other_row)[x], abs(down));
        }
        const auto before =
            reinterpret_cast<const Aligned<uint16_t, quad>*>(place.row(own, y))[column];
        const auto after =
            reinterpret_cast<const Aligned<uint16_t, quad>*>(place.row(result, y))[column];
        Run change;
        CF_UNROLL
        for (int i = 0; i < quad; i++)
            change[i] = static_cast<float>(after[i] - before[i]) +
                        lerp(near[1], near[i < 2 ? 0 : 2], i == 0 || i == 3 ? 0.375f : 0.125f);
        return change;
    }

    template <class Sample>
    CF_INLINE void write(int c, int column, int y, const Run& change) const {
        const Format& format = input.format;
        if (y >= input.component_height(c))
            return;
        const float scale = format.is_float() ? 1 / units_in_float
                                              : 1 / static_cast<float>(1 << unit_shift(format));
        const int owner = format.pixel_samples > 1 ? 0 : c; // padding has no plane of its own
        const int apart = format.position[c] - format.position[owner];
        const Sample* const from = &sample_at<Sample>(input, owner, 0, y) + apart;
        Sample* const to = &sample_at<Sample>(output, owner, 0, y) + apart;
        CF_UNROLL
        for (int i = 0; i < quad; i++) {
            const int x = column * quad + i, at = x * format.step(c);
            if (x >= input.component_width(c))
                break;
            if constexpr (sizeof(Sample) == sizeof(float))
                to[at] = change[i] == 0 ? from[at] : from[at] + change[i] * scale;
            else
                to[at] = sample_of<Sample>(
                    static_cast<float>(code_of(from[at], format)) + change[i] * scale, format);
        }
    }

    CF_INLINE void operator()(int column, int y) const {
        Run change[max_planes + 1] = {};
        CF_UNROLL
        for (int c = 0; c < max_planes; c++)
            if (c < places.count && places.of[c].has_quad(column, y) && treatments[c].is_active)
                change[c] = change_of(c, column, y);
        if (input.format.model == Model::rgb) {
            const Run both = change[0] + change[2] * (2.0f / 3),
                      green = change[0] - change[2] * (4.0f / 3);
            change[0] = both + change[1];
            change[2] = both - change[1];
            change[1] = green;
        }
        with_sample_type(input.format, [&](auto sample) {
            CF_UNROLL
            for (int c = 0; c <= alpha_component; c++)
                if (c < places.count || (c == alpha_component && input.format.pixel_samples == 4))
                    write<decltype(sample)>(c, column, y, change[c]);
        });
    }
};

} // namespace cf::denoise
