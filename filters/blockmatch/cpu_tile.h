// SPDX-License-Identifier: LGPL-2.1-or-later
// What the CPU's searches share: a tile's pixels, its part of each image, and a thread's memory.
#pragma once

#include <algorithm>

#include "filters/blockmatch/math/search.h"

namespace cf::blockmatch {

constexpr int least_tile_side = 128;

inline int tile_side(int block) {
    return max(cell_side(block), least_tile_side);
}

// The part of an image that a tile reads, in the image's coordinates.
struct Region {
    uint32_t* samples;
    Moments* table;
    Rect rect;

    const uint32_t* row(int x, int y) const {
        return samples + (y - rect.top) * rect.width() + (x - rect.left);
    }
    Integral integral() const {
        return {{table, rect.width() + 1}, rect.top * (rect.width() + 1) + rect.left};
    }

    Spread spread_at(int x, int y, int block) const {
        return spread_of(integral().over(block_at(x, y, block)), block * block);
    }

    void copy(const LumaPlane& image, uint32_t outside) const {
        std::fill_n(samples, rect.width() * rect.height(), outside);
        const Rect inside = rect.within(image.frame());
        for (int y = inside.top; y < inside.bottom && !inside.is_empty(); y++)
            std::copy_n(&image.at(inside.left, y), inside.width(),
                        samples + (row(inside.left, y) - samples));
    }

    void integrate() const {
        const Plane<Moments> plane = integral().table;
        std::fill_n(table, plane.stride, Moments{});
        for (int y = 0; y < rect.height(); y++) {
            const uint32_t* source = row(rect.left, rect.top + y);
            Moments sum{};
            plane.row(y + 1)[0] = sum;
            for (int x = 1; x < plane.stride; x++) {
                sum = sum + Moments::of(source[x - 1]);
                plane.row(y + 1)[x] = plane.row(y)[x] + sum;
            }
        }
    }
};

// Hands out one thread's memory, or with none, only counts it.
class Arena {
public:
    explicit Arena(uint8_t* memory) : memory_(memory) {}

    template <class T>
    T* take(size_t count) {
        T* start = memory_ ? reinterpret_cast<T*>(memory_ + bytes_) : nullptr;
        bytes_ += (count * sizeof(T) + 63) / 64 * 64;
        return start;
    }
    Region region(int side) {
        return {take<uint32_t>(area(side, side)), take<Moments>(area(side, side))};
    }
    size_t bytes() const { return bytes_; }

private:
    uint8_t* memory_;
    size_t bytes_ = 0;
};

// The least rectangle around the pixels of a tile that need a vector.
inline Rect wanted_pixels(const Field& field, const Rect& tile) {
    const Rect entries = field.entries_in(tile);
    Rect pixels{tile.right, tile.bottom, 0, 0};
    for (int y = entries.top; y < entries.bottom; y++)
        for (int x = entries.left; x < entries.right; x++)
            if (field.tag.row(y)[x].is_wanted)
                pixels = {min(pixels.left, x * field.step), min(pixels.top, y * field.step),
                          max(pixels.right, x * field.step + 1), y * field.step + 1};
    return pixels;
}

} // namespace cf::blockmatch
