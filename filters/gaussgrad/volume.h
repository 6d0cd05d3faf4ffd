// SPDX-License-Identifier: LGPL-2.1-or-later
// The slices that a gradient still needs. Their luma lies in a ring of float planes.
#pragma once

#include "filters/gaussgrad/taps.h"

namespace cf::gaussgrad {

// The rows of float planes are padded to a multiple of this.
constexpr int plane_alignment = 32;

// The planes are, in order: the ring of luma, the ring of masks, and those for work.
class Volume {
public:
    Volume() = default;
    Volume(Size size, int radius, bool has_mask)
        : width_(size.width), height_(size.height), radius_(radius),
          mask_slots_(has_mask ? radius + 1 : 0) {}

    int radius() const { return radius_; }
    bool fits(Size size) const { return size.width == width_ && size.height == height_; }
    int stride() const { return align_up(width_, plane_alignment); }
    size_t floats(int work_planes) const { return offset(slots() + mask_slots_ + work_planes); }
    void place(float* memory) { memory_ = memory; }

    // Slices are counted from the volume's first.
    int64_t received = 0;
    int64_t sent = 0;
    int held() const { return static_cast<int>(received - sent); }

    Plane<float> newest() const { return plane((received - 1) % slots()); }
    Plane<float> mask(int64_t slice) const { return plane(slots() + slice % mask_slots_); }
    Plane<float> work(int index) const { return plane(slots() + mask_slots_ + index); }

    // Around the next slice to go out.
    SliceRing ring() const {
        return {.memory = memory_,
                .stride = stride(),
                .height = height_,
                .slots = slots(),
                .centre = static_cast<int>(sent % slots()),
                .before = static_cast<int>(min<int64_t>(sent, radius_)),
                .after = held() - 1};
    }

    Image as_image(const Plane<float>& plane) const {
        return {.data = {reinterpret_cast<uint8_t*>(plane.data)},
                .pitch = {plane.stride * static_cast<int>(sizeof(float))},
                .width = width_,
                .height = height_,
                .format = float_gray};
    }

private:
    int slots() const { return 2 * radius_ + 1; }
    size_t offset(int64_t planes) const { return static_cast<size_t>(planes * height_ * stride()); }
    Plane<float> plane(int64_t index) const { return {memory_ + offset(index), stride()}; }

    int width_ = 0;
    int height_ = 0;
    int radius_ = 0;
    int mask_slots_ = 0;
    float* memory_ = nullptr;
};

} // namespace cf::gaussgrad
