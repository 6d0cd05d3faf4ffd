// SPDX-License-Identifier: LGPL-2.1-or-later
// A frame as plain planes, for kernels and CPU loops alike.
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

    bool operator==(const Format&) const = default;

    CF_INLINE bool is_float() const { return sample_bytes == 4; }
    // Such as RGB48, which only dehaze takes.
    CF_INLINE bool is_packed_deep() const { return pixel_samples > 1 && sample_bytes == 2; }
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

constexpr Format float_gray{.sample_bytes = 4, .depth = 32, .pixel_samples = 1};

// Keeps every grid within a launch's limits, and every sum within its type.
constexpr int longest_side = 32768;

struct Size {
    int width;
    int height;

    bool operator==(const Size&) const = default;
};

CF_INLINE size_t area(int width, int height) {
    return static_cast<size_t>(width) * height;
}

// Rows of T that an algorithm owns; `stride` counts elements.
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

    CF_INLINE Size size() const { return {width, height}; }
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

CF_INLINE Image crop(Image image, int x, int y, int width, int height) {
    const Format& format = image.format;
    for (int c = 0; c < 4; c++) {
        const ptrdiff_t column = x >> format.log2_w(c);
        if (image.data[c])
            image.data[c] = image.row<uint8_t>(c, y >> format.log2_h(c)) +
                            column * format.step(c) * format.sample_bytes;
    }
    image.width = width;
    image.height = height;
    return image;
}

// The bytes of a row of the plane that holds component `c`.
CF_INLINE int row_bytes(const Image& image, int c) {
    return image.component_width(c) * image.format.step(c) * image.format.sample_bytes;
}

// A gray image as planar RGB whose three planes are one.
CF_INLINE Image gray_as_rgb(Image image) {
    image.format.model = Model::rgb;
    image.data[1] = image.data[2] = image.data[0];
    image.pitch[1] = image.pitch[2] = image.pitch[0];
    return image;
}

// A planar component as a gray image.
CF_INLINE Image component_image(const Image& image, int c) {
    Image gray{};
    gray.data[0] = image.data[c];
    gray.pitch[0] = image.pitch[c];
    gray.width = image.component_width(c);
    gray.height = image.component_height(c);
    gray.format.sample_bytes = image.format.sample_bytes;
    gray.format.depth = image.format.depth;
    gray.format.shift = image.format.shift;
    gray.format.pixel_samples = 1;
    return gray;
}

} // namespace cf
