// SPDX-License-Identifier: LGPL-2.1-or-later
// The full-size pass of mode=auto for what decoders give most. It is Transmission and
// Channel::solve, rearranged to take half the operations.
#pragma once

#include "filters/dehaze/math/transmission.h"

namespace cf::dehaze {

// Whether the job clears an SDR picture in which each chroma sample covers two by two pixels.
CF_INLINE bool clears_420(const Job& job) {
    const Image& input = job.input;
    return job.plan.output == Output::image && !job.plan.adds_haze && !job.is_hdr() &&
           input.format.log2_chroma_w == 1 && input.format.log2_chroma_h == 1 &&
           input.width % 2 == 0 && input.height % 2 == 0;
}

// What a pixel's distance from the airlight and the airlight's from black are multiplied by.
struct Gains {
    float scene;
    float airlight;

    CF_INLINE Gains operator+(const Gains& other) const {
        return {scene + other.scene, airlight + other.airlight};
    }
};

struct ClearedLuma {
    float code;
    Gains gains;
};

// A GPU saturates a result at no cost, and takes twice as long for a minimum as for a product.
template <bool saturates>
class Clearing {
public:
    CF_INLINE Clearing(const Job& job, const Verdict& verdict)
        : channels_{channel_of(job, verdict, 0), channel_of(job, verdict, 1),
                    channel_of(job, verdict, 2)},
          step_(job.colour.to_rgb[0][0] / verdict.white), floor_(job.plan.floor),
          lift_(verdict.finish.lift), least_(in_codes({verdict.shadow_slope, 1})) {}

    // From a line in luma to one in a code's distance from the airlight.
    CF_INLINE GuidedCoeffs in_codes(const GuidedCoeffs& line) const {
        const float slope = line.slope * step_;
        return {slope, line.offset + slope * airlight_over_black(0)};
    }

    CF_INLINE ClearedLuma luma(float code, const GuidedCoeffs& own_in_codes) const {
        const Channel& to = channels_[0];
        const float distance = code - to.airlight;
        const auto at = [&](const GuidedCoeffs& line) {
            return line.slope * distance + line.offset;
        };
        const float transmission = saturates ? max(saturate(at(own_in_codes)), saturate(at(least_)))
                                             : min(max(at(own_in_codes), at(least_)), one_);
        const float stretch = fast_reciprocal(max(transmission, floor_));
        const float solved = distance * stretch + airlight_over_black(0);
        const float gain = saturates
                               ? 1 + lift_ * saturate(1 - solved * step_)
                               : clamp((1 + lift_) - solved * (lift_ * step_), one_, 1 + lift_);
        return {limited(0, solved * gain, 1, code), {stretch * gain, gain}};
    }

    // `sums` are over the four pixels that the sample covers.
    CF_INLINE float chroma(int c, float code, const Gains& sums) const {
        const Channel& to = channels_[c];
        const float sum =
            (code - to.airlight) * sums.scene + airlight_over_black(c) * sums.airlight;
        return limited(c, sum, 0.25f, code);
    }

private:
    // Channel::limit of black + scale x over_black.
    CF_INLINE float limited(int c, float over_black, float scale, float code) const {
        const Channel& to = channels_[c];
        if (!saturates)
            return to.limit(over_black * scale + to.black, code);
        // Clearing moves a code that is outside the range further out, so it stays.
        const float range = to.highest - to.lowest;
        const float unit = fast_reciprocal(range);
        const float before = saturate(code * unit - to.lowest * unit);
        const float after = saturate(over_black * (scale * unit) + (to.black - to.lowest) * unit);
        return code + (after - before) * range;
    }
    CF_INLINE float airlight_over_black(int c) const {
        return channels_[c].airlight - channels_[c].black;
    }

    Channel channels_[3];
    float step_; // of luma, for a code
    float floor_;
    float lift_;
    GuidedCoeffs least_;
    float one_ = 1; // GCC would turn a bound that it knows into compares and blends
};

} // namespace cf::dehaze
