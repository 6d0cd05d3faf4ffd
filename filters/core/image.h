// A frame as plain planes, with no FFmpeg types, for kernels and CPU loops alike.
#pragma once

#include "filters/core/intrinsics.h"

namespace cf {

enum class Model : int { gray, yuv, rgb };
enum class Packing : int { planar, semiplanar, packed };

// Components are in the order Y, U, V or R, G, B. Alpha is always component 3.
constexpr int alpha_component = 3;

struct Format {
    Model model;
    Packing packing;
    int sample_bytes;  // 1 or 2 for integers, 4 for float
    int depth;         // significant bits of a sample
    int shift;         // unused low bits, as in P010
    int log2_chroma_w; // 0 or 1
    int log2_chroma_h; // 0 or 1
    int pixel_samples; // 3 or 4 when packed, padding included; otherwise 1
    int position[4];   // of each component among the samples that are interleaved with it
    bool has_alpha;

    CF_INLINE bool is_float() const { return sample_bytes == 4; }
    CF_INLINE int colour_components() const { return model == Model::gray ? 1 : 3; }
    CF_INLINE bool is_chroma(int c) const { return model == Model::yuv && (c == 1 || c == 2); }
    CF_INLINE int log2_w(int c) const { return is_chroma(c) ? log2_chroma_w : 0; }
    CF_INLINE int log2_h(int c) const { return is_chroma(c) ? log2_chroma_h : 0; }
    // Samples from one pixel of a component to its next.
    CF_INLINE int step(int c) const {
        return packing == Packing::semiplanar && is_chroma(c) ? 2 : pixel_samples;
    }
    // Whether the component is the first that its plane holds, so that each plane is seen once.
    CF_INLINE bool owns_plane(int c) const {
        if (c >= colour_components() && !(c == alpha_component && has_alpha))
            return false;
        return packing == Packing::packed ? c == 0 : packing == Packing::planar || c != 2;
    }
    // For integer formats.
    CF_INLINE int max_code() const { return (1 << depth) - 1; }
    // The top of the full range.
    CF_INLINE float peak() const { return is_float() ? 1.0f : static_cast<float>(max_code()); }
};

enum class Transfer : int { sdr, pq, hlg };

struct Rgb {
    float value[3];
};

// What a frame's codes mean. A code is a sample at the format's own depth: 0 to 1023 for P010.
struct Colour {
    float zero[3];        // the codes of black
    float lowest[3];      // the least nominal code of each component
    float highest[3];     // the greatest
    float weight[3];      // of R, G and B in luma
    float to_rgb[3][3];   // from codes less `zero`, to RGB from 0 to 1
    float from_rgb[3][3]; // the inverse
    Transfer transfer;
    bool wide_gamut; // BT.2020 primaries

    // Clamped to 0..1.
    CF_INLINE Rgb rgb(float code0, float code1, float code2) const {
        Rgb result;
        CF_UNROLL
        for (int c = 0; c < 3; c++)
            result.value[c] =
                saturate(to_rgb[c][0] * (code0 - zero[0]) + to_rgb[c][1] * (code1 - zero[1]) +
                         to_rgb[c][2] * (code2 - zero[2]));
        return result;
    }
    // How far a component's code moves when this colour is added.
    CF_INLINE float codes_in(int c, const Rgb& colour) const {
        return from_rgb[c][0] * colour.value[0] + from_rgb[c][1] * colour.value[1] +
               from_rgb[c][2] * colour.value[2];
    }
    CF_INLINE float code(int c, const Rgb& colour) const { return zero[c] + codes_in(c, colour); }
    CF_INLINE float luma(const Rgb& colour) const {
        return weight[0] * colour.value[0] + weight[1] * colour.value[1] +
               weight[2] * colour.value[2];
    }
};

CF_INLINE size_t area(int width, int height) {
    return static_cast<size_t>(width) * height;
}

// Rows of T that the filter owns; `stride` counts elements.
template <class T>
struct Plane {
    T* data;
    int stride;

    CF_INLINE T* row(int y) const { return data + static_cast<ptrdiff_t>(y) * stride; }
};

// On a GPU every row starts on a 16-byte boundary and runs on to a multiple of this many pixels, so
// kernels need no scalar tail. What lies past `width` is garbage. On the CPU nothing lies there.
constexpr int gpu_row_pixels = 16;
// The neighbouring pixels that a thread moves at once.
constexpr int run_pixels = 8;

struct Image {
    uint8_t* data[4]; // the plane that holds each component; interleaved ones share it
    int pitch[4];     // in bytes
    int width;
    int height;
    Format format;

    CF_INLINE int component_width(int c) const { return -(-width >> format.log2_w(c)); }
    CF_INLINE int component_height(int c) const { return -(-height >> format.log2_h(c)); }

    template <class Sample>
    CF_INLINE Sample* row(int c, int component_y) const {
        return reinterpret_cast<Sample*>(data[c] + static_cast<ptrdiff_t>(component_y) * pitch[c]);
    }

    // One code of any format, at the pixel (x, y). Too slow for inner loops.
    CF_INLINE float code(int c, int x, int y) const {
        const int index = (x >> format.log2_w(c)) * format.step(c) + format.position[c];
        y >>= format.log2_h(c);
        if (format.is_float())
            return row<float>(c, y)[index];
        const int raw =
            format.sample_bytes == 1 ? row<uint8_t>(c, y)[index] : row<uint16_t>(c, y)[index];
        return static_cast<float>(raw >> format.shift & format.max_code());
    }
};

// The part of a format that inner loops are compiled for.
template <class SampleType, Packing packing_kind, int log2_w, int samples_per_pixel = 1>
struct Layout {
    using Sample = SampleType;
    static constexpr Packing packing = packing_kind;
    static constexpr int log2_chroma_w = log2_w;
    static constexpr int pixel_samples = samples_per_pixel;
    static constexpr bool may_be_rgb = log2_w == 0;
    // Samples from one pixel of components 1 and 2 to their next.
    static constexpr int chroma_step = packing == Packing::semiplanar ? 2 : pixel_samples;
};

// Calls visit(Layout<...>{}) for a YUV or RGB format with integer samples. Inside a kernel the
// branch is uniform, so one entry point serves every format.
template <class Visit>
CF_INLINE void with_colour_layout(const Format& format, const Visit& visit) {
    const auto for_sample = [&](auto sample) {
        using Sample = decltype(sample);
        if (format.packing == Packing::semiplanar)
            visit(Layout<Sample, Packing::semiplanar, 1>{});
        else if (format.log2_chroma_w == 1)
            visit(Layout<Sample, Packing::planar, 1>{});
        else
            visit(Layout<Sample, Packing::planar, 0>{});
    };
    if (format.pixel_samples == 4)
        visit(Layout<uint8_t, Packing::packed, 0, 4>{});
    else if (format.pixel_samples == 3)
        visit(Layout<uint8_t, Packing::packed, 0, 3>{});
    else if (format.sample_bytes == 1)
        for_sample(uint8_t{});
    else
        for_sample(uint16_t{});
}

} // namespace cf
