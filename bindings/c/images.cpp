// SPDX-License-Identifier: LGPL-2.1-or-later
#include "bindings/c/images.h"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>

namespace cf::api {
namespace {

bool is_within(int value, int low, int high) {
    return value >= low && value <= high;
}

uintptr_t address_of(const clearframe_channel& channel) {
    return reinterpret_cast<uintptr_t>(channel.data);
}

// Places channels that are interleaved in one plane. Each must take a place of its own.
bool interleave(const clearframe_image& given, int first, int count, Image& image) {
    const clearframe_channel* const channels = given.channel + first;
    const uintptr_t bytes = image.format.sample_bytes;
    uintptr_t start = UINTPTR_MAX;
    for (int i = 0; i < count; i++)
        start = min(start, address_of(channels[i]));
    unsigned taken = 0;
    for (int i = 0; i < count; i++) {
        const uintptr_t position = (address_of(channels[i]) - start) / bytes;
        if (position >= static_cast<uintptr_t>(count) || (taken >> position & 1) != 0 ||
            channels[i].pixel_stride != static_cast<ptrdiff_t>(count * bytes) ||
            channels[i].row_stride != channels[0].row_stride ||
            std::abs(channels[i].row_stride) > INT_MAX)
            return false;
        taken |= 1U << position;
        image.data[first + i] = reinterpret_cast<uint8_t*>(start);
        image.pitch[first + i] = static_cast<int>(channels[i].row_stride);
        image.format.position[first + i] = static_cast<int>(position);
    }
    return true;
}

// RGB or BGR. Alpha comes last, or at 8 bits first.
bool is_known_order(const Format& format) {
    const bool alpha_first = format.has_alpha && format.position[alpha_component] == 0;
    return (!format.has_alpha || format.position[alpha_component] == 3 ||
            (alpha_first && format.sample_bytes == 1)) &&
           format.position[1] == (alpha_first ? 2 : 1);
}

struct Span {
    uintptr_t low = UINTPTR_MAX;
    uintptr_t high = 0;
};

Span span_of(const clearframe_image& image) {
    const Image shape{.width = image.width, .height = image.height, .format = planar_format(image)};
    Span span;
    for (int c = 0; c < image.channels; c++) {
        const clearframe_channel& channel = image.channel[c];
        const ptrdiff_t right = (shape.component_width(c) - 1) * channel.pixel_stride;
        const ptrdiff_t down = (shape.component_height(c) - 1) * channel.row_stride;
        for (const ptrdiff_t corner : {ptrdiff_t{0}, right, down, right + down}) {
            span.low = min(span.low, address_of(channel) + corner);
            span.high = max(span.high, address_of(channel) + corner);
        }
    }
    return span;
}

} // namespace

ShapeText::ShapeText(const clearframe_image& image) {
    constexpr const char* types[] = {"uint8", "uint16", "float32"};
    constexpr const char* models[] = {"", ", YUV 4:4:4", ", YUV 4:2:2", ", YUV 4:2:0"};
    std::snprintf(text, sizeof text, "%dx%d with %d channel%s of %s (%d bits)%s", image.width,
                  image.height, image.channels, image.channels == 1 ? "" : "s", types[image.type],
                  planar_format(image).depth, models[image.model]);
}

int check_image(const clearframe_image& image, const char* role, const Log& log) {
    if (!is_within(image.width, 1, longest_side) || !is_within(image.height, 1, longest_side))
        return log.refuse("The %s is %dx%d. Give sides from 1 to %d pixels.\n", role, image.width,
                          image.height, longest_side);
    if (image.channels != 1 && image.channels != 3 && image.channels != 4)
        return log.refuse("The %s has %d channels. Give 1, 3 or 4.\n", role, image.channels);
    const struct {
        const char* name;
        int value;
        int last;
    } members[] = {{"type", image.type, CLEARFRAME_FLOAT32},
                   {"model", image.model, CLEARFRAME_YUV420},
                   {"matrix", image.matrix, CLEARFRAME_BT2020},
                   {"range", image.range, CLEARFRAME_FULL_RANGE},
                   {"transfer", image.transfer, CLEARFRAME_HLG}};
    for (const auto& [name, value, last] : members)
        if (!is_within(value, 0, last))
            return log.refuse("The %s's %s is %d. Give one that clearframe.h names.\n", role, name,
                              value);
    if (image.model != CLEARFRAME_RGB && (image.channels == 1 || image.type == CLEARFRAME_FLOAT32))
        return log.refuse("The %s is YUV, which needs three channels of integers.\n", role);

    const Format format = planar_format(image);
    const int room = 8 * format.sample_bytes;
    if (!is_within(format.depth, room == 16 ? 9 : room, room) ||
        !is_within(image.shift, 0, room - format.depth))
        return log.refuse("The %s has bits=%d and shift=%d. Only uint16 takes these, with 9 to 16 "
                          "bits that fit in it.\n",
                          role, image.bits, image.shift);
    for (int c = 0; c < image.channels; c++) {
        const clearframe_channel& channel = image.channel[c];
        if (!channel.data)
            return log.refuse("Channel %d of the %s has no data.\n", c, role);
        if ((address_of(channel) | channel.pixel_stride | channel.row_stride) % format.sample_bytes)
            return log.refuse("The %s's samples are not aligned to their size. Copy it first.\n",
                              role);
    }
    return 0;
}

Format planar_format(const clearframe_image& image) {
    const int bytes = 1 << image.type;
    return {.model = image.channels == 1             ? Model::gray
                     : image.model == CLEARFRAME_RGB ? Model::rgb
                                                     : Model::yuv,
            .sample_bytes = bytes,
            .depth = image.bits != 0 ? image.bits : 8 * bytes,
            .shift = image.shift,
            .log2_chroma_w = image.model >= CLEARFRAME_YUV422 ? 1 : 0,
            .log2_chroma_h = image.model == CLEARFRAME_YUV420 ? 1 : 0,
            .pixel_samples = 1,
            .has_alpha = image.channels == 4};
}

Colour colour_of(const clearframe_image& image) {
    constexpr Rgb weights[] = {
        bt601_weights, {{0.2126f, 0.7152f, 0.0722f}}, {{0.2627f, 0.678f, 0.0593f}}};
    const Format format = planar_format(image);
    const bool is_yuv = format.model == Model::yuv;
    const bool limited = is_yuv ? image.range != CLEARFRAME_FULL_RANGE
                                : format.model == Model::gray && !format.is_float() &&
                                      image.range == CLEARFRAME_LIMITED_RANGE;
    Colour colour = cf::colour_of(format, weights[is_yuv ? image.matrix : 0], limited);
    colour.transfer = static_cast<Transfer>(image.transfer);
    colour.wide_gamut = image.transfer != CLEARFRAME_SDR;
    return colour;
}

Strided strided(const clearframe_image& image) {
    Strided result{};
    for (int c = 0; c < image.channels; c++) {
        result.first[c] = static_cast<uint8_t*>(image.channel[c].data);
        result.across[c] = image.channel[c].pixel_stride;
        result.down[c] = image.channel[c].row_stride;
    }
    return result;
}

std::optional<Image> as_image(const clearframe_image& given) {
    Image image{.width = given.width, .height = given.height, .format = planar_format(given)};
    Format& format = image.format;
    if (format.model == Model::rgb && given.channel[0].pixel_stride != format.sample_bytes) {
        format.packing = Packing::packed;
        format.pixel_samples = given.channels;
        const bool fits = interleave(given, 0, given.channels, image) && is_known_order(format) &&
                          !(format.is_float() && format.position[0] != 0);
        return fits ? std::optional(image) : std::nullopt;
    }
    if (format.log2_chroma_w == 1 && given.channel[1].pixel_stride != format.sample_bytes)
        format.packing = Packing::semiplanar;
    for (int c = 0; c < given.channels; c++)
        if (format.owns_plane(c) && !interleave(given, c, format.step(c), image))
            return std::nullopt;
    // Planes that are one, as in a broadcast array, would be taken for gray.
    const bool fits = format.position[1] == 0 && image.data[0] != image.data[1];
    return fits ? std::optional(image) : std::nullopt;
}

bool may_overlap(const clearframe_image& first, const clearframe_image& second) {
    const Span one = span_of(first);
    const Span other = span_of(second);
    return one.low <= other.high && other.low <= one.high;
}

} // namespace cf::api
