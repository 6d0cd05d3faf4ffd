// SPDX-License-Identifier: LGPL-2.1-or-later
// The parts of a format that inner loops are compiled for.
#pragma once

#include "filters/core/image.h"

namespace cf {

// Calls visit(uint8_t{}) or visit(uint16_t{}).
template <class Visit>
CF_INLINE void with_integer_sample(const Format& format, const Visit& visit) {
    if (format.sample_bytes == 1)
        visit(uint8_t{});
    else
        visit(uint16_t{});
}

// The same, or visit(float{}).
template <class Visit>
CF_INLINE void with_sample_type(const Format& format, const Visit& visit) {
    if (format.is_float())
        visit(float{});
    else
        with_integer_sample(format, visit);
}

// Of a YUV or RGB format.
template <class SampleType, Packing packing_kind, int log2_w, int samples_per_pixel = 1>
struct Layout {
    using Sample = SampleType;
    static constexpr Packing packing = packing_kind;
    static constexpr int log2_chroma_w = log2_w;
    static constexpr int pixel_samples = samples_per_pixel;
    static constexpr bool is_float = sizeof(Sample) == 4;
    static constexpr bool may_be_rgb = log2_w == 0;
    // Samples from one pixel of components 1 and 2 to their next.
    static constexpr int chroma_step = packing == Packing::semiplanar ? 2 : pixel_samples;
};

// Calls visit(Layout<...>{}) for a YUV or RGB format.
template <class Visit>
CF_INLINE void with_colour_layout(const Format& format, const Visit& visit) {
    with_sample_type(format, [&](auto sample) {
        using Sample = decltype(sample);
        if (format.pixel_samples == 4) {
            visit(Layout<Sample, Packing::packed, 0, 4>{});
        } else if (format.pixel_samples == 3) {
            visit(Layout<Sample, Packing::packed, 0, 3>{});
        } else if (format.log2_chroma_w == 0) {
            visit(Layout<Sample, Packing::planar, 0>{});
        } else if constexpr (sizeof(Sample) != sizeof(float)) {
            if (format.packing == Packing::semiplanar)
                visit(Layout<Sample, Packing::semiplanar, 1>{});
            else
                visit(Layout<Sample, Packing::planar, 1>{});
        }
    });
}

// Of R, G and B. The standards give four decimals, so these are exact.
struct LumaWeights {
    static constexpr int whole = 10000;
    int part[3] = {2990, 5870, 1140}; // BT.601
};

// The part of a format that matters to its luma.
template <class SampleType, bool rgb, int samples_per_pixel = 1>
struct LumaLayout {
    using Sample = SampleType;
    using Value = decltype(+Sample{}); // int or float
    static constexpr bool is_rgb = rgb;
    static constexpr bool is_float = sizeof(Sample) == 4;
    static constexpr int pixel_samples = samples_per_pixel;
    // A Luma's `sum` over its value.
    static constexpr int sum_scale = is_rgb && !is_float ? LumaWeights::whole : 1;
};

// Calls visit(LumaLayout<...>{}) for a format whose samples are `Sample`s.
template <class Sample, class Visit>
CF_INLINE void with_luma_layout_of(const Format& format, const Visit& visit) {
    if (format.model != Model::rgb) {
        visit(LumaLayout<Sample, false>{});
    } else if (format.pixel_samples == 1) {
        visit(LumaLayout<Sample, true>{});
    } else if constexpr (sizeof(Sample) != 2) {
        if (format.pixel_samples == 3)
            visit(LumaLayout<Sample, true, 3>{});
        else
            visit(LumaLayout<Sample, true, 4>{});
    }
}

// Calls visit(LumaLayout<...>{}) for any format that is not is_packed_deep. There are ten, so keep
// `visit` to the reading.
template <class Visit>
CF_INLINE void with_luma_layout(const Format& format, const Visit& visit) {
    with_sample_type(format,
                     [&](auto sample) { with_luma_layout_of<decltype(sample)>(format, visit); });
}

// Each layout's name, for the kernels that have a variant for each.
namespace layout {
using Semiplanar8 = Layout<uint8_t, Packing::semiplanar, 1>;
using Subsampled8 = Layout<uint8_t, Packing::planar, 1>;
using Planar8 = Layout<uint8_t, Packing::planar, 0>;
using Semiplanar16 = Layout<uint16_t, Packing::semiplanar, 1>;
using Subsampled16 = Layout<uint16_t, Packing::planar, 1>;
using Planar16 = Layout<uint16_t, Packing::planar, 0>;
using Packed24 = Layout<uint8_t, Packing::packed, 0, 3>;
using Packed32 = Layout<uint8_t, Packing::packed, 0, 4>;
using Packed48 = Layout<uint16_t, Packing::packed, 0, 3>;
using Packed64 = Layout<uint16_t, Packing::packed, 0, 4>;
using PlanarFloat = Layout<float, Packing::planar, 0>;
using Packed96 = Layout<float, Packing::packed, 0, 3>;
using Packed128 = Layout<float, Packing::packed, 0, 4>;

using Luma8 = LumaLayout<uint8_t, false>;
using Luma16 = LumaLayout<uint16_t, false>;
using LumaFloat = LumaLayout<float, false>;
using PlanarRgb8 = LumaLayout<uint8_t, true>;
using PlanarRgb16 = LumaLayout<uint16_t, true>;
using PlanarRgbFloat = LumaLayout<float, true>;
using Rgb8 = LumaLayout<uint8_t, true, 3>;
using Rgba8 = LumaLayout<uint8_t, true, 4>;
using RgbFloat = LumaLayout<float, true, 3>;
using RgbaFloat = LumaLayout<float, true, 4>;
} // namespace layout

// clang-format off
#define CF_COLOUR_LAYOUTS(X, ...)                                                                  \
    X(Semiplanar8, __VA_ARGS__) X(Subsampled8, __VA_ARGS__) X(Planar8, __VA_ARGS__)                \
    X(Semiplanar16, __VA_ARGS__) X(Subsampled16, __VA_ARGS__) X(Planar16, __VA_ARGS__)             \
    X(Packed24, __VA_ARGS__) X(Packed32, __VA_ARGS__) X(Packed48, __VA_ARGS__)                     \
    X(Packed64, __VA_ARGS__) X(PlanarFloat, __VA_ARGS__) X(Packed96, __VA_ARGS__)                  \
    X(Packed128, __VA_ARGS__)
#define CF_LUMA_LAYOUTS(X, ...)                                                                    \
    X(Luma8, __VA_ARGS__) X(Luma16, __VA_ARGS__) X(LumaFloat, __VA_ARGS__)                         \
    X(PlanarRgb8, __VA_ARGS__) X(PlanarRgb16, __VA_ARGS__) X(PlanarRgbFloat, __VA_ARGS__)          \
    X(Rgb8, __VA_ARGS__) X(Rgba8, __VA_ARGS__) X(RgbFloat, __VA_ARGS__) X(RgbaFloat, __VA_ARGS__)
// clang-format on

} // namespace cf
