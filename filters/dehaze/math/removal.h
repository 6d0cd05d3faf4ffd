// SPDX-License-Identifier: LGPL-2.1-or-later
// How much haze mode=auto takes out of each cell. docs/dehaze-method.md has the steps.
#pragma once

#include "filters/dehaze/math/measures.h"

namespace cf::dehaze {

// How much contrast to give back to what stays veiled. A bright, even veil is undone by the removal
// alone. Dim air is not, and nor is that for which the net asks for light: smog, smoke and mist.
CF_INLINE float clarity_for(const Steering& steering, float airlight) {
    return lerp(
        0.25f, 1.8f,
        max(linearstep(0.84f, 0.72f, airlight), linearstep(0.03f, 0.25f, steering.brightness)));
}

// The transmission gains `slope` for each unit that a luma lies above `pivot`.
struct Tilt {
    float slope;
    float pivot;
};

// At strength 1. Colours have the view's white at 1.
class alignas(16) Removal {
public:
    Removal() = default;
    CF_INLINE Removal(const Steering& steering, const Rgb& found, float white, const Colour& colour,
                      const Plan& plan)
        : airlight_(plan.has_airlight ? scaled(plan.airlight, fast_reciprocal(white)) : found),
          luma_scale_(fast_reciprocal(max(colour.luma(airlight_), 1e-6f))), adapt_(plan.adapt),
          sure_veil_(steering.sure_veil), own_veil_(steering.own_veil * adapt_),
          share_(lerp(plain_share, steering.share, adapt_)),
          most_haze_(lerp(plain_most_haze, steering.most_haze, adapt_)),
          clarity_(clarity_for(steering, colour.luma(airlight_)) * adapt_ *
                   min(luma_scale_, 10.0f)) {
        CF_UNROLL
        for (int c = 0; c < 3; c++)
            scale_.value[c] = fast_reciprocal(max(airlight_.value[c], 1e-6f));
        if (plan.has_airlight)
            return;
        const float gray = (found.value[0] + found.value[1] + found.value[2]) * (1.0f / 3);
        CF_UNROLL
        for (float& value : airlight_.value) {
            const float steered =
                lerp(gray, value, steering.airlight_tint) * steering.airlight_gain;
            const float highest = colour.transfer == Transfer::sdr ? 1 : max(value, 1.0f);
            value = clamp(lerp(value, steered, adapt_), 0.0f, highest);
        }
    }

    CF_INLINE const Rgb& airlight() const { return airlight_; }
    // From a luma to its share of the airlight that was found.
    CF_INLINE float luma_scale() const { return luma_scale_; }
    // The transmission is at least 1 + this times luma. Only so much of a pixel's light is haze, so
    // black stays black and untinted, and shadows keep their detail.
    CF_INLINE float shadow_slope(const Colour& colour) const {
        return -most_haze_ * fast_reciprocal(max(colour.luma(airlight_), 1e-6f));
    }

    CF_INLINE float operator()(const Colour& colour, const Mean& mean, const Patch& patch) const {
        const float veil = lerp(veil_of(patch.darkest, scale_),
                                saturate(colour.luma(patch.darkest) * luma_scale_), luma_share);
        // A thicker veil than the sure one is believed where faded detail shows through it, and not
        // in sky or on walls. That clears the distance, and leaves no halo and no bands.
        const float blueness =
            mean.colour.value[2] * scale_.value[2] - mean.colour.value[0] * scale_.value[0];
        const float detail = linearstep(0.08f, 0, blueness) * mean.edge * luma_scale_ *
                             fast_reciprocal(1.15f - veil);
        const float doubt = adapt_ * half_belief * fast_reciprocal(detail + half_belief);
        const float believed = lerp(veil, min(veil, sure_veil_), doubt);
        return saturate(share_ * (believed - own_veil_));
    }

    // Of a window's luma and removal. That brings out a veiled distance, whose light a thinner
    // transmission would take. A flat sky has only noise to bring out, a strong edge would get a
    // halo, and a great removal needs no help.
    CF_INLINE Tilt tilt(float mean, float variance, float removal) const {
        constexpr float strong = 0.006f;
        const float level = mean * luma_scale_;
        const float contrast = variance * luma_scale_ * luma_scale_;
        const float slope =
            clarity_ * linearstep(0.4f, 0.7f, level) * linearstep(0.0003f, 0.0012f, contrast) *
            linearstep(0.7f, 0.4f, removal) * strong * fast_reciprocal(contrast + strong);
        // The dark side falls further than the bright one rises. This keeps the window's mean.
        const float lean = luma_scale_ * fast_reciprocal(max(1 - level, 0.15f)) + 2 * slope;
        return {slope, mean - variance * lean};
    }

private:
    // With no net. Some haze is left, or the distance would look unreal and its noise would show.
    static constexpr float plain_share = 0.83f;
    static constexpr float plain_most_haze = 0.85f;
    // The dark channel alone misses haze over yellow and green, which have little blue of their
    // own.
    static constexpr float luma_share = 0.7f;
    // The detail at which a cell's own veil counts half. Less would take noise for detail.
    static constexpr float half_belief = 0.003f;

    Rgb airlight_;
    Rgb scale_;
    float luma_scale_;
    float adapt_;
    float sure_veil_;
    float own_veil_;
    float share_;
    float most_haze_;
    float clarity_;
};

} // namespace cf::dehaze
