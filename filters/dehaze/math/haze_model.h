// SPDX-License-Identifier: LGPL-2.1-or-later
// What both modes share, on the CPU and the GPU: their plan, and the haze model
// I = J t + A (1 - t) solved for the scene J.
#pragma once

#include "filters/core/colour.h"

namespace cf::dehaze {

enum class Output : int { image, transmission, coarse, dark };

// Params, with every default filled in. Colours and transmissions run from 0 to 1.
struct Plan {
    Output output;
    float strength;    // how much of the haze is taken out or put in; never negative
    bool adds_haze;    // the option was negative
    float adapt;       // how far the haze level holds the filter back
    int patch_radius;  // of the dark channel's window, in pixels (classic) or cells (auto)
    int guided_radius; // likewise
    float eps;         // the guided filter's regulariser
    float floor;       // the least transmission
    int temporal;      // earlier frames that steady the estimates
    bool stats;        // the host will read the Scene
    bool has_airlight; // the user gave it
    Rgb airlight;
    bool has_brightness; // likewise
    float brightness;    // the share of the lost mean luma that is given back

    CF_INLINE bool changes_nothing() const { return strength == 0 && output == Output::image; }
    CF_INLINE bool is_refined() const {
        return output == Output::image || output == Output::transmission;
    }
};

// What is estimated once for a whole frame.
struct alignas(16) Scene {
    Rgb airlight;
    float haze;
};

constexpr int history_slots = 256;

// A frame's place in the ring of records that steadies the estimates.
struct HistoryCursor {
    int slot;
    int earlier; // how many frames before it count
};

struct Job {
    Image input;
    Image output;
    Colour colour;
    Plan plan;
    HistoryCursor cursor;

    CF_INLINE bool is_hdr() const { return colour.transfer != Transfer::sdr; }
};

CF_INLINE float least(const Rgb& colour) {
    return min(min(colour.value[0], colour.value[1]), colour.value[2]);
}

CF_INLINE float greatest(const Rgb& colour) {
    return max(max(colour.value[0], colour.value[1]), colour.value[2]);
}

CF_INLINE Rgb scaled(const Rgb& colour, float factor) {
    return {{colour.value[0] * factor, colour.value[1] * factor, colour.value[2] * factor}};
}

CF_INLINE Rgb reciprocal(const Rgb& airlight) {
    Rgb result;
    CF_UNROLL
    for (int c = 0; c < 3; c++)
        result.value[c] = 1 / max(airlight.value[c], 1e-6f);
    return result;
}

// The share of a colour that the airlight can explain.
CF_INLINE float veil_of(const Rgb& colour, const Rgb& airlight_reciprocal) {
    float veil = 1;
    CF_UNROLL
    for (int c = 0; c < 3; c++)
        veil = min(veil, colour.value[c] * airlight_reciprocal.value[c]);
    return veil;
}

// How much the distance from the airlight grows, less one.
CF_INLINE float stretch_of(float transmission, bool adds_haze) {
    return (adds_haze ? transmission : fast_reciprocal(transmission)) - 1;
}

// One component of the output, in codes. The default leaves its samples as they are.
struct Channel {
    float airlight = 0;
    float black = 0;
    float white = 0;
    float lowest = 1e9f;
    float highest = -1e9f;

    CF_INLINE float solve(float code, float stretch) const {
        return limit(code + (code - airlight) * stretch, code);
    }
    // The same, and the distance from black grows by `lift`.
    CF_INLINE float solve(float code, float stretch, float lift) const {
        return limit(code + (code - airlight) * stretch + (code - black) * lift, code);
    }
    CF_INLINE float add(float code, float change) const { return limit(code + change, code); }
    // A map's value as gray.
    CF_INLINE float paint(float code, float value) const {
        return limit(lerp(black, white, saturate(value)), code);
    }
    // A sample outside the nominal range may stay there, so that t = 1 changes nothing.
    CF_INLINE float limit(float result, float code) const {
        return clamp(result, min(code, lowest), max(code, highest));
    }
};

CF_INLINE Channel channel_of(const Job& job, const Scene& scene, int c) {
    const Colour& colour = job.colour;
    return {colour.code(c, scene.airlight), colour.zero[c],
            job.input.format.is_chroma(c) ? colour.zero[c] : colour.highest[c], colour.lowest[c],
            colour.highest[c]};
}

} // namespace cf::dehaze
