// SPDX-License-Identifier: LGPL-2.1-or-later
// Transmission and Channel::solve for 4:2:0 in less than half the operations. Each component is
// taken from 0 to 1 over its nominal range, since a GPU saturates a result at no cost.
#pragma once

#include "cuda/common/pixel_run.h"
#include "filters/dehaze/math/transmission.h"

namespace cf::dehaze {

// A sample in the mantissa of a float, where adding to it also rounds.
template <class Sample>
class Planted {
public:
    // Bytes lie eight bits up and have a half added, so one product can scale them.
    static constexpr bool is_byte = sizeof(Sample) == 1;
    static constexpr float soil = is_byte ? 0x1p15f + 0.5f : 0x1p23f;

    // `ground` is `soil`. A permute takes one constant, which is best spent on the selector.
    CF_DEVICE Planted(uint32_t word, int index, float ground)
        : value_(bit_cast<float>(
              permute_bytes(word, bit_cast<uint32_t>(ground),
                            is_byte ? 0x7604 + 0x10 * index : 0x7610 + 0x22 * index))) {}

    // Its distance from `origin`, times `scale`.
    CF_DEVICE float from(float origin, float scale) const {
        return is_byte ? value_ * scale - (soil * scale + origin * scale)
                       : (value_ - soil) * scale - origin * scale;
    }
    CF_DEVICE uint32_t plus(float change) const { return bit_cast<uint32_t>(value_ + change); }

    // The word of as many results of plus().
    static CF_DEVICE uint32_t gathered(const uint32_t* each) {
        if constexpr (is_byte)
            return permute_bytes(permute_bytes(each[0], each[1], 0x51),
                                 permute_bytes(each[2], each[3], 0x51), 0x5410);
        else
            return permute_bytes(each[0], each[1], 0x5410);
    }

private:
    float value_;
};

// What a pixel's distance from the airlight and the airlight's from black are multiplied by.
using Gains = Vector<float, 2>;

// A code outside the nominal range would be moved further out, so it stays: each result is the
// code plus the change of its saturated value.
class alignas(16) Clearing {
public:
    Clearing() = default;
    CF_DEVICE Clearing(const Job& job, const Verdict& verdict)
        : scales_{Scale(channel_of(job, verdict, 0)), Scale(channel_of(job, verdict, 1)),
                  Scale(channel_of(job, verdict, 2))},
          floor_(job.plan.floor), amount_(verdict.finish.amount), lift_(verdict.finish.lift),
          least_(from_airlight({verdict.shadow_slope, 1})) {}

    // From what BlockCoeffs gives to the `own` below.
    CF_DEVICE GuidedCoeffs line_of(const GuidedCoeffs& change) const {
        return from_airlight(scaled_coeffs(change, amount_));
    }

    template <class Code>
    CF_DEVICE uint32_t luma(Code code, const GuidedCoeffs& own, Gains& gains) const {
        const Scale& in = scales_[0];
        const float distance = code.from(in.airlight_code, in.unit);
        const auto at = [&](const GuidedCoeffs& line) {
            return saturate(line.slope * distance + line.offset);
        };
        const float stretch = fast_reciprocal(max(max(at(own), at(least_)), floor_));
        const float solved = saturate(distance * stretch + in.airlight);
        const float gain = (1 + lift_) - lift_ * solved;
        gains = {{stretch * gain, gain}};
        return code.plus((solved * gain - saturate(distance + in.airlight)) * in.range);
    }

    // `sums` are over the four pixels that the sample covers.
    template <class Code>
    CF_DEVICE uint32_t chroma(int c, Code code, const Gains& sums) const {
        const Scale& in = scales_[c];
        const float quarter = code.from(in.airlight_code, 0.25f * in.unit);
        const float solved =
            saturate(quarter * sums[0] + (0.25f * (in.airlight - in.black) * sums[1] + in.black));
        return code.plus((solved - saturate(4 * quarter + in.airlight)) * in.range);
    }

private:
    // From a line in luma to one in its distance from the airlight's.
    CF_DEVICE GuidedCoeffs from_airlight(const GuidedCoeffs& line) const {
        return {line.slope, line.offset + line.slope * scales_[0].airlight};
    }

    struct Scale {
        Scale() = default;
        CF_DEVICE explicit Scale(const Channel& channel)
            : range(channel.highest - channel.lowest), unit(fast_reciprocal(range)),
              airlight_code(channel.airlight), airlight((airlight_code - channel.lowest) * unit),
              black((channel.black - channel.lowest) * unit) {}

        float range;
        float unit;
        float airlight_code;
        float airlight;
        float black;
    };

    Scale scales_[3];
    float floor_;
    float amount_;
    float lift_;
    GuidedCoeffs least_;
};

} // namespace cf::dehaze
