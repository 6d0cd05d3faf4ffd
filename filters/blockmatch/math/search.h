// SPDX-License-Identifier: LGPL-2.1-or-later
// What a search is asked, and the field in which it keeps the best match of each pixel.
#pragma once

#include "filters/blockmatch/math/score.h"

namespace cf::blockmatch {

constexpr int max_block = 215;
constexpr int max_radius = 128;
constexpr int max_levels = 8;

enum class Subpixel : int { none, quadratic, gaussian };

// The state of a pixel of the field, in one word.
struct Tag {
    uint32_t is_wanted : 1; // it has data, and the mask allows it
    uint32_t is_on_rim : 1;
    uint32_t is_open : 1;    // a higher peak may lie next to it, at an offset that has no score
    uint32_t is_dropped : 1; // it has a peak, but gives no vector
    uint32_t is_filled : 1;  // its vector comes from its neighbours
    uint32_t block : 8;      // 0 while it has no match
    int32_t x : 9;           // the peak, from the centre of the search
    int32_t y : 10;
};

// In pixels; NaN for none.
struct alignas(8) Motion {
    float u, v;

    static CF_INLINE Motion none() { return {not_a_number(), not_a_number()}; }
    CF_INLINE bool exists() const { return !is_nan(u); }
    CF_INLINE Motion operator+(Motion other) const { return {u + other.u, v + other.v}; }
    CF_INLINE Motion operator-(Motion other) const { return {u - other.u, v - other.v}; }
    CF_INLINE Motion operator*(float factor) const { return {u * factor, v * factor}; }
    CF_INLINE bool is_within(float length) const { return u * u + v * v <= length * length; }
};

constexpr float below_any_score = -2;

// A field has under 2^32 entries, and a GPU finds one in half the time with an index that short.
// On the CPU, rows may run upward.
template <class T>
CF_INLINE T& entry_of(const Plane<T>& plane, int x, int y) {
    return CF_GPU ? plane.data[static_cast<uint32_t>(y) * plane.stride + x] : plane.row(y)[x];
}

// Has an entry for every step-th pixel.
struct Field {
    Plane<float> u, v, score;
    Plane<Tag> tag;
    int width;
    int height;
    int step;

    // In planes with no padding.
    CF_INLINE void place(float* u_data, float* v_data, float* score_data, float* tag_data) {
        u = {u_data, width};
        v = {v_data, width};
        score = {score_data, width};
        tag = {reinterpret_cast<Tag*>(tag_data), width};
    }
    CF_INLINE void place(float* four_planes) {
        const size_t plane = area(width, height);
        place(four_planes, four_planes + plane, four_planes + 2 * plane, four_planes + 3 * plane);
    }
    // With no match.
    CF_INLINE void start(int x, int y, bool is_wanted) const {
        entry_of(tag, x, y) = {.is_wanted = is_wanted};
        entry_of(score, x, y) = below_any_score;
        entry_of(u, x, y) = not_a_number();
    }
    CF_INLINE bool has_peak(int x, int y, bool even_if_dropped) const {
        const Tag own = entry_of(tag, x, y);
        return own.block != 0 && (even_if_dropped || !own.is_dropped);
    }
    CF_INLINE bool has_vector(int x, int y, float min_score) const {
        const bool is_strong =
            entry_of(score, x, y) >= min_score; // so as not to wait for the tag first
        return has_peak(x, y, false) & is_strong;
    }
    CF_INLINE Motion motion(int x, int y) const { return {entry_of(u, x, y), entry_of(v, x, y)}; }
    CF_INLINE Rect entries() const { return {0, 0, width, height}; }
    // The entries from a block to the next that overlaps it by half at most.
    CF_INLINE int half_block(int block) const { return ceil_div(block / 2 + 1, step); }
    // The entries of the pixels in `pixels`.
    CF_INLINE Rect entries_in(const Rect& pixels) const {
        return Rect{ceil_div(pixels.left, step), ceil_div(pixels.top, step),
                    ceil_div(pixels.right, step), ceil_div(pixels.bottom, step)}
            .within(entries());
    }
};

// The side of the squares whose pixels share the centre of their search. Smaller ones follow the
// motion more closely, and spend more of their time on the margin that the block needs.
constexpr int max_cell_side = 256;
CF_INLINE int cell_side(int block) {
    return min(align_up(2 * block, 32), max_cell_side);
}

// One block size and one window of offsets.
struct Search {
    LumaPlane first;
    LumaPlane second;
    int bits; // of a sample
    bool may_have_gaps;
    Field field;
    Plane<Shift> centres; // of each cell; null for no shift
    int cell;
    int block;
    int radius;
    Subpixel subpixel;
    // Offsets from the centre. Where an edge is not the rim of the search, it overlaps the next
    // window and serves only the sub-pixel fit.
    Rect window;
    bool is_first;    // the field holds no match yet
    bool is_reversal; // the last search had the same images, the other way round
    bool wants_all;   // so no pass has started the field, and the first window writes every entry
    bool is_masked;   // so the work may lie in a small part of the frame

    CF_INLINE Shift centre_at(int x, int y) const {
        return centres.data ? centres.row(y / cell)[x / cell] : Shift{};
    }
    // The offsets that may be a peak, counted from the window's corner.
    CF_INLINE Rect candidates() const {
        return {window.left > -radius, window.top > -radius,
                window.width() - (window.right <= radius),
                window.height() - (window.bottom <= radius)};
    }
    // The pixels of each image that the blocks of `pixels` touch.
    CF_INLINE Rect first_reach(const Rect& pixels) const { return pixels.grown(block / 2); }
    CF_INLINE Rect second_reach(const Rect& pixels, Shift centre) const {
        const Rect own = first_reach(pixels).moved(centre);
        return {own.left + window.left, own.top + window.top, own.right + window.right - 1,
                own.bottom + window.bottom - 1};
    }
    // The pixels whose blocks stay within the frame at every offset.
    CF_INLINE Rect whole_blocks(Shift centre) const {
        const Rect offsets = window.moved(centre);
        return Rect{-min(offsets.left, 0), -min(offsets.top, 0),
                    first.width - max(offsets.right - 1, 0),
                    first.height - max(offsets.bottom - 1, 0)}
            .grown(-(block / 2));
    }
};

} // namespace cf::blockmatch
