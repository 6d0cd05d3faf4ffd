// SPDX-License-Identifier: LGPL-2.1-or-later
// From a fragment of gradients to any of the outputs.
#pragma once

#include "cuda/common/gray_run.h"
#include "cuda/common/luma_run.h"
#include "cuda/gaussgrad/fragment.h"

namespace cf::gaussgrad {

struct Gradients {
    Fragment x{}, y{}, z{};
    Fragment least{};    // of the samples on the axes, where there is a threshold
    unsigned masked = 0; // a bit for each pixel

    CF_DEVICE Gradient at(int i) const { return {x[i], y[i], z[i]}; }
    CF_DEVICE void leave_out(unsigned pixels) {
        masked = pixels;
        if (pixels == 0)
            return;
        CF_UNROLL
        for (int i = 0; i < fragment_pixels; i++)
            if (pixels >> i & 1)
                x[i] = y[i] = z[i] = 0;
    }
};

// Calls visit(row, y) for the rows of the fragment at `top` that are inside the picture.
template <class Visit>
CF_DEVICE void for_each_row(int top, int height, const Visit& visit) {
    visit(0, top);
    if (top + 1 < height)
        visit(1, top + 1);
}

// A bit for each pixel that the mask leaves out, of `count` fragments that lie `spacing` rows
// apart. A mask that a volume has kept is a plane of floats.
template <int count, bool is_kept>
CF_DEVICE unsigned masked_pixels(const Target& target, int x, int top, int spacing) {
    unsigned bits = 0;
    if (!target.mask.is_given())
        return bits;
    // A mask may have any layout, so a copy of this loop for each row would be long to compile.
    CF_NO_UNROLL
    for (int row = 0; row < count * fragment_rows; row++) {
        const int y = top + row / fragment_rows * spacing + row % fragment_rows;
        const Image& image = target.mask.image;
        const int inside_y = min(y, target.image.height - 1);
        const FragmentRow mask = is_kept ? load<FragmentRow>(image.row<float>(0, inside_y) + x)
                                         : luma_run<float, fragment_columns>(image, x, inside_y);
        CF_UNROLL
        for (int column = 0; column < fragment_columns; column++)
            if (!target.mask.allows(mask[column]))
                bits |= 1U << (row * fragment_columns + column);
    }
    return bits;
}

CF_DEVICE void write_field(const Target& target, int x, int top, const Gradients& gradients) {
    const Image& image = target.image;
    Fragment state = fragment_of([](int /*i*/) { return reliable; });
    if (target.has_threshold || gradients.masked != 0)
        state = fragment_of([&](int i) {
            if (gradients.masked >> i & 1)
                return masked_out;
            return target.has_threshold && gradients.least[i] < target.threshold ? unreliable
                                                                                 : reliable;
        });
    for_each_row(top, image.height, [&](int row, int y) {
        store(image.row<float>(0, y) + x, row_of(gradients.x, row));
        store(image.row<float>(1, y) + x, row_of(gradients.y, row));
        store(image.row<float>(2, y) + x, row_of(gradients.z, row));
        store(image.row<float>(3, y) + x, row_of(state, row));
    });
}

// In place of a LumaLayout, where the kernel has no variant for each.
struct AnyLayout {};

template <class L>
CF_DEVICE void write_grays(L /*layout*/, const Image& image, int x, int y,
                           const StoredRun<fragment_columns>& gray) {
    write_gray_run<L>(image, x, y, gray, opaque_run<fragment_columns>(image.format));
}
CF_DEVICE void write_grays(AnyLayout /*layout*/, const Image& image, int x, int y,
                           const StoredRun<fragment_columns>& gray) {
    with_luma_layout(image.format, [&](auto layout) { write_grays(layout, image, x, y, gray); });
}

template <class L>
CF_DEVICE bool is_float(L /*layout*/, const Format& /*format*/) {
    return L::is_float;
}
CF_DEVICE bool is_float(AnyLayout /*layout*/, const Format& format) {
    return format.is_float();
}

template <class L>
CF_DEVICE void write_magnitude(const Target& target, int x, int top, const Gradients& gradients) {
    const Image& image = target.image;
    for_each_row(top, image.height, [&](int row, int y) {
        StoredRun<fragment_columns> gray;
        CF_UNROLL
        for (int i = 0; i < fragment_columns; i++) {
            const Gradient gradient = gradients.at(row * fragment_columns + i);
            gray[i] = is_float(L{}, image.format) ? target.magnitude<true>(gradient)
                                                  : target.magnitude<false>(gradient);
        }
        write_grays(L{}, image, x, y, gray);
    });
}

// An index that is not known when compiling would move the fragment out of registers.
CF_DEVICE float pick(const Fragment& fragment, int index) {
    float value = fragment[0];
    CF_UNROLL
    for (int i = 1; i < fragment_pixels; i++)
        value = i == index ? fragment[i] : value;
    return value;
}

CF_DEVICE void write_direction(const Target& target, int left, int top,
                               const Gradients& gradients) {
    const Image& image = target.image;
    const int log2_w = image.format.log2_chroma_w;
    const int log2_h = image.format.log2_chroma_h;
    const auto colour_at = [&](int x, int y) {
        const int i = (y - top) * fragment_columns + x - left;
        return target.direction({pick(gradients.x, i), pick(gradients.y, i), pick(gradients.z, i)});
    };
    for (int y = top; y < min(top + fragment_rows, image.height); y += 1 << log2_h)
        for (int x = left; x < min(left + fragment_columns, image.width); x += 1 << log2_w)
            paint(image, target.colour, x >> log2_w, y >> log2_h, colour_at);
}

// In place of a LumaLayout, for output=direction. Painting takes any format, and so much code that
// the other outputs are better off without it.
struct Painted {};
// For kernels that take any layout, and would be long to compile with both outputs.
struct FieldOnly {};
struct MagnitudeOnly {};

template <class Writer>
constexpr bool may_write_field = true;
template <>
inline constexpr bool may_write_field<Painted> = false;
template <>
inline constexpr bool may_write_field<MagnitudeOnly> = false;

// For the fragment whose first pixel, (x, y), is inside the picture.
template <class L>
CF_DEVICE void finish(L /*layout*/, const Target& target, int x, int y,
                      const Gradients& gradients) {
    if (target.kind == Output::field)
        write_field(target, x, y, gradients);
    else
        write_magnitude<L>(target, x, y, gradients);
}
CF_DEVICE void finish(FieldOnly /*layout*/, const Target& target, int x, int y,
                      const Gradients& gradients) {
    write_field(target, x, y, gradients);
}
CF_DEVICE void finish(MagnitudeOnly /*layout*/, const Target& target, int x, int y,
                      const Gradients& gradients) {
    write_magnitude<AnyLayout>(target, x, y, gradients);
}
CF_DEVICE void finish(Painted /*layout*/, const Target& target, int x, int y,
                      const Gradients& gradients) {
    write_direction(target, x, y, gradients);
}

} // namespace cf::gaussgrad
