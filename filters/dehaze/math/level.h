// SPDX-License-Identifier: LGPL-2.1-or-later
// The haze level: the net's, raised where that is known to read low.
#pragma once

#include "filters/dehaze/math/brightness.h"

namespace cf::dehaze {

// The deepest shadow is a soft minimum of the trusted cells' dark channel, and the contrast their
// deviation in luma. These are the sums of the terms of each, and of their weights.
using LevelSums = Vector<float, 4>;
constexpr float shadow_sharpness = 96;

// Of sample i of a run of the lattice. Only the view's middle counts for the shadow: a caption of
// two lines reaches a fifth of the way in.
CF_INLINE LevelSums level_terms(const Patch& patch, float luma, const Lighting& lighting, int run,
                                int i) {
    const auto inside = [](int line) {
        return linearstep(0.55f, 0.45f,
                          abs(static_cast<float>(2 * line + 1) * (1.0f / lattice_side) - 1));
    };
    const float weight =
        patch.trust * inside(SampleRun::column_of(run, i)) * inside(SampleRun::row_of(run));
    const float dark = saturate(least(patch.darkest));
    // Bounded, or some black print would pass a blank picture off as a scene.
    const float apart = min(abs(luma - lighting.luma.mean), 0.15f);
    return {{weight * power_of_two(-shadow_sharpness * dark), weight, patch.trust * apart * apart,
             patch.trust}};
}

// Below 0.3, so that a picture which the net is sure of stays clear, however pale.
CF_INLINE float deepest_shadow(const LevelSums& sums) {
    constexpr float least_sum = 1e-6f;
    return fast_log2((sums[1] + least_sum) * fast_reciprocal(sums[0] + least_sum)) *
           (1 / shadow_sharpness);
}

CF_INLINE float contrast_of(const LevelSums& sums) {
    return fast_sqrt(sums[2] * fast_reciprocal(sums[3] + 1e-3f) + 1e-4f);
}

CF_INLINE Steering with_raised_level(Steering steering, const Lighting& lighting,
                                     const LevelSums& sums) {
    const float level = steering.level;
    const Spread dark = lighting.dark;
    const Spread luma = lighting.luma;
    const float has_detail = linearstep(0.03f, 0.06f, contrast_of(sums));
    // Fog leaves a picture gray and flat, with hardly a shadow. A dashboard may still pass it off
    // as clear.
    const float foggy = linearstep(0.77f, 0.84f, dark.mean * fast_reciprocal(luma.mean + 0.001f)) *
                        linearstep(0.25f, 0.35f, dark.mean) *
                        linearstep(0.29f, 0.24f, luma.deviation) * has_detail;
    const float hinted = level + foggy * (0.15f + 0.1f * lighting.unlit);
    // The net has met so many pale, clear pictures that it doubts a light, even veil.
    const float veiled = (0.5f * level + 1.4f * deepest_shadow(sums) - 0.13f) * has_detail;
    // A picture whose every patch stops at the same raised black lies under a veil, whatever it
    // shows.
    const float plain = saturate(1.5f * (dark.mean - 3 * dark.deviation - 0.18f)) * has_detail;
    steering.level = saturate(max(max(level, min(max(hinted, veiled), 0.33f)), plain));
    return steering;
}

} // namespace cf::dehaze
