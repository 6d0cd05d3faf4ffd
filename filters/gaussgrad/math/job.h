// SPDX-License-Identifier: LGPL-2.1-or-later
// One slice's gradient, and the arithmetic of its outputs, for gaussgrad and gaussgrad_cuda.
#pragma once

#include "filters/core/gray.h"
#include "filters/core/mask.h"
#include "filters/core/paint.h"

namespace cf::gaussgrad {

enum class Output : int { magnitude, direction, field };

// In samples. The radius grows to 3.3 sigma, and an Axis travels with each launch.
constexpr int max_sigma = 64;
constexpr int max_radius = 212;

// The taps at the distances from 0 to `radius`. Smoothing is even and the derivative is odd.
template <int most>
struct Taps {
    int radius;
    int smooth_radius; // `radius`, or 0 where nothing is smoothed
    float smooth[most + 1];
    float derivative[most + 1];
};
using Axis = Taps<max_radius>;

// Where the slices around the current one lie, in a ring of float planes.
struct SliceRing {
    float* memory;
    int stride;
    int height;
    int slots;
    int centre; // the current slice's slot
    int before; // how many slices there are on each side of it; the last ones repeat
    int after;

    CF_INLINE Plane<float> slice(int offset) const {
        int slot = centre + clamp(offset, -before, after);
        slot += slot < 0 ? slots : slot >= slots ? -slots : 0;
        return {memory + static_cast<ptrdiff_t>(slot) * height * stride, stride};
    }
};

struct Gradient {
    float x, y, z;

    CF_INLINE float length() const { return fast_sqrt(x * x + y * y + z * z); }
};

// The way from gradients to the output.
struct Target {
    Output kind;
    Image image;
    Colour colour; // of the output
    float gain;
    float brightness_gain; // the gain over the input's span from black to white
    bool has_threshold;
    float threshold;
    Mask mask;

    // As a stored sample.
    template <bool to_float>
    CF_INLINE uint32_t magnitude(const Gradient& gradient) const {
        const float code = colour.lowest[0] + gain * gradient.length();
        if constexpr (to_float)
            return bit_cast<uint32_t>(code);
        return round_small(clamp(code, colour.lowest[0], colour.highest[0])) << image.format.shift;
    }
    CF_INLINE Rgb direction(const Gradient& gradient) const {
        return direction_colour(gradient.x, gradient.y, brightness_gain * gradient.length());
    }
};

// The field's fourth plane.
constexpr float masked_out = -1;
constexpr float unreliable = 0;
constexpr float reliable = 1;

} // namespace cf::gaussgrad
