// SPDX-License-Identifier: LGPL-2.1-or-later
// The planes that the filter works on, and the passes from a frame to them and back. They hold
// 16-bit luma and two colour differences, so nothing between those passes depends on the format.
#pragma once

#include "filters/core/kernel.h"
#include "filters/core/sample.h"
#include "filters/core/vector.h"

namespace cf::denoise {

constexpr int max_temporal = 8;
constexpr int max_planes = 3;
constexpr float units_per_code = 256; // of 8 bits
// Blocks lie this far apart. A plane repeats its edge up to a multiple of it.
constexpr int quad = 4;

template <class T, int N>
struct alignas(N * sizeof(T)) Aligned : Vector<T, N> {};

CF_INLINE uint16_t to_unit(float value) {
    return static_cast<uint16_t>(round_small(clamp(value, 0.0f, 65535.0f)));
}

// Where a plane lies in the memory of a frame's planes. Rows have no padding.
struct Place {
    size_t start;
    int width;
    int height;

    template <class T>
    CF_INLINE T* row(T* memory, int y) const {
        return memory + start + area(width, y);
    }
    // At 1 / `factor` of the size, in memory of its own.
    CF_INLINE Place shrunk(int factor) const {
        return {start / factor / factor, width / factor, height / factor};
    }
    CF_INLINE bool has_quad(int column, int y) const { return column * quad < width && y < height; }
};

struct Places {
    Place of[max_planes];
    int count;

    CF_INLINE size_t samples() const {
        const Place& last = of[count - 1];
        return last.start + area(last.width, last.height);
    }
};

CF_INLINE Places places_for(const Image& image) {
    Places places{.count = image.format.colour_components()};
    size_t start = 0;
    for (int c = 0; c < places.count; c++) {
        const Place& place = places.of[c] = {start, align_up(image.component_width(c), quad),
                                             align_up(image.component_height(c), quad)};
        start += area(place.width, place.height);
    }
    return places;
}

// Floats count as 16-bit codes, of which they have 255 * 256.
CF_INLINE int unit_shift(const Format& format) {
    return format.is_float() ? 0 : 16 - format.depth;
}
constexpr float units_in_float = 255 * units_per_code;

// A pass over runs of four samples.
struct Unpack {
    Image image;
    Places places;
    uint16_t* planes;

    template <class Sample>
    CF_INLINE Vector<int, quad> read(int c, int column, int y) const {
        const int last = image.component_width(c) - 1;
        const Sample* const row =
            &sample_at<Sample>(image, c, 0, min(y, image.component_height(c) - 1));
        Vector<int, quad> units;
        CF_UNROLL
        for (int i = 0; i < quad; i++) {
            const Sample sample = row[min(column * quad + i, last) * image.format.step(c)];
            if constexpr (sizeof(Sample) == sizeof(float))
                units[i] = static_cast<int>(saturate(sample) * units_in_float);
            else
                units[i] = code_of(sample, image.format) << unit_shift(image.format);
        }
        return units;
    }

    CF_INLINE void operator()(int column, int y) const {
        const auto has = [&](int c) {
            return c < places.count && places.of[c].has_quad(column, y);
        };
        Vector<int, quad> units[max_planes] = {};
        with_sample_type(image.format, [&](auto sample) {
            CF_UNROLL
            for (int c = 0; c < max_planes; c++)
                if (has(c))
                    units[c] = read<decltype(sample)>(c, column, y);
        });
        if (image.format.model == Model::rgb) {
            CF_UNROLL
            for (int i = 0; i < quad; i++) {
                const int red = units[0][i], green = units[1][i], blue = units[2][i];
                units[0][i] = (red + green + blue) / 3;
                units[1][i] = 0x8000 + ((red - blue) >> 1);
                units[2][i] = 0x8000 + ((red - 2 * green + blue) >> 2);
            }
        }
        CF_UNROLL
        for (int c = 0; c < max_planes; c++) {
            Aligned<uint16_t, quad> run;
            CF_UNROLL
            for (int i = 0; i < quad; i++)
                run[i] = static_cast<uint16_t>(units[c][i]);
            if (has(c))
                reinterpret_cast<decltype(run)*>(places.of[c].row(planes, y))[column] = run;
        }
    }
};

} // namespace cf::denoise
