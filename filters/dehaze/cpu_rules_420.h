// SPDX-License-Identifier: LGPL-2.1-or-later
// What the CPU does to a sample where clears_420 holds: Transmission and Channel::solve in the
// fewest operations, once in floats and once in 16 bits, of which a vector holds twice as many.
//
// Both give luma within the nominal range. The gain keeps black and white, so one clamp serves.
#pragma once

#include "filters/dehaze/math/transmission.h"

namespace cf::dehaze {

// The transmission, from a code's distance from the airlight.
template <class Number>
struct CodeLine {
    Number slope;
    Number offset;
};

// What a pixel's distance from the airlight and the airlight's from black are multiplied by.
template <class Number>
struct PixelGains {
    Number scene;
    Number airlight;
};

class FloatRule {
public:
    using Number = float;
    using Line = CodeLine<float>;
    using Gains = PixelGains<float>;

    FloatRule(const Job& job, const Verdict& verdict)
        : channels_{channel_of(job, verdict, 0), channel_of(job, verdict, 1),
                    channel_of(job, verdict, 2)},
          step_(job.colour.to_rgb[0][0] / verdict.white), floor_(job.plan.floor),
          lift_(verdict.finish.lift), least_(line_of({verdict.shadow_slope, 1})) {}

    Line line_of(const GuidedCoeffs& in_luma) const {
        const float slope = in_luma.slope * step_;
        return {slope, in_luma.offset + slope * airlight_over_black(0)};
    }
    static float share_of(float share) { return share; }
    static float moved(float from, float change, float share) { return from + change * share; }
    static float joined(float first, float second) { return first + second; }

    float distance(int code) const { return static_cast<float>(code) - channels_[0].airlight; }
    float transmission(float distance, const Line& own) const {
        const auto at = [&](const Line& line) { return line.slope * distance + line.offset; };
        return max(min(max(at(own), at(least_)), one_), floor_);
    }
    static float reciprocal(float transmission) { return 1 / transmission; }

    // These two leave the code in the low 16 bits.
    uint32_t luma(float distance, float stretch, Gains& gains) const {
        const Channel& to = channels_[0];
        const float solved = clamp(distance * stretch + airlight_over_black(0),
                                   to.lowest - to.black, to.highest - to.black);
        const float gain = (1 + lift_) - solved * (lift_ * step_);
        gains = {stretch * gain, gain};
        return bit_cast<uint32_t>(solved * gain + (to.black + integers_only));
    }

    // `gains` are joined over the four pixels that the sample covers.
    uint32_t chroma(int c, int code, const Gains& gains) const {
        const Channel& to = channels_[c];
        const auto own = static_cast<float>(code);
        const float sum =
            (own - to.airlight) * gains.scene + airlight_over_black(c) * gains.airlight;
        return bit_cast<uint32_t>(to.limit(0.25f * sum + to.black, own) + integers_only);
    }

private:
    friend class FixedRule;

    float airlight_over_black(int c) const { return channels_[c].airlight - channels_[c].black; }

    Channel channels_[3];
    float step_; // of luma, for a code
    float floor_;
    float lift_;
    Line least_;
    float one_ = 1; // GCC would turn a bound that it knows into compares and blends
};

// For 8 bits, within a third of a code of the floats. Qn is a number with n bits behind its point.
class FixedRule {
public:
    using Number = int16_t;
    using Line = CodeLine<int16_t>;     // Q21 and Q13
    using Gains = PixelGains<uint16_t>; // Q12, and Q15 of what is above 1

    // Whether a frame's numbers fit. Those of all but dim scenes do, at the default options.
    static bool holds(const FloatRule& rule) {
        return rule.floor_ >= least_floor && rule.lift_ < 0.79f &&
               rule.lift_ * rule.step_ < 0.99f / 256 && abs(rule.least_.slope) < 0.99f / 64;
    }
    // The same of a cell's line. Then so do its value at any code, and its change to any other.
    static bool holds(const FloatRule& rule, const FloatRule::Line& line) {
        const float at_peak = line.offset + line.slope * (255 - rule.channels_[0].airlight);
        return max(max(abs(line.slope * 64 - 0.3f) * (1 / 0.49f),
                       abs(line.offset - 0.6f) * (1 / 1.3f)),
                   at_peak * (1 / 3.9f)) < 1;
    }

    explicit FixedRule(const FloatRule& rule)
        : exact_(rule), least_(fixed_line(rule.least_)), floor_(fixed<13>(rule.floor_)),
          airlight_(fixed<4>(rule.airlight_over_black(0))),
          white_(fixed<4>(rule.channels_[0].highest - rule.channels_[0].black)),
          black_(narrow(fixed<7>(rule.channels_[0].airlight + 0.5f) - 8 * airlight_)),
          fade_(fixed<23>(rule.lift_ * rule.step_)), lift_(product(narrow(white_ * 8), fade_)) {
        for (int c = 0; c < 3; c++) {
            const Channel& channel = rule.channels_[c];
            components_[c] = {fixed<7>(channel.airlight), fixed<7>(rule.airlight_over_black(c)),
                              fixed<0>(channel.lowest), fixed<0>(channel.highest)};
        }
    }

    Line line_of(const GuidedCoeffs& in_luma) const { return fixed_line(exact_.line_of(in_luma)); }
    static int16_t share_of(float share) { return fixed<15>(share); }
    static int16_t moved(int16_t from, int16_t change, int16_t share) {
        return narrow(from + product(change, share));
    }
    static uint16_t joined(uint16_t first, uint16_t second) { return (first + second + 1) >> 1; }

    // Q7.
    int16_t distance(int code) const { return narrow((code << 7) - components_[0].airlight); }
    // Q15.
    int16_t transmission(int16_t distance, const Line& own) const {
        const auto at = [&](const Line& line) { return moved(line.offset, line.slope, distance); };
        return narrow(4 * min(max(at(own), max(at(least_), floor_)), almost_one));
    }
    // To Q12. The best parabola from least_floor to 1 is off by a ninth at most, and each factor of
    // (1 + e) (1 + e e) squares that.
    static int16_t reciprocal(int16_t transmission) {
        const int16_t from_vertex = narrow(transmission - fixed<15>(0.9f));
        const int16_t rough =
            moved(fixed<12>(25.0f / 24), fixed<12>(125.0f / 18), product(from_vertex, from_vertex));
        const int16_t error = narrow((q12_one - product(transmission, rough)) * 8);
        const int16_t better = moved(rough, rough, error);
        return moved(better, better, product(error, error));
    }

    uint16_t luma(int16_t distance, int16_t stretch, Gains& gains) const {
        const int16_t solved = moved(airlight_, distance, stretch);
        const int16_t over_black = narrow(clamp<int16_t>(solved, 0, white_) * 8);
        const int16_t lift = narrow(lift_ - product(over_black, fade_));
        gains = {static_cast<uint16_t>(stretch + product(stretch, lift)),
                 static_cast<uint16_t>(lift)};
        return static_cast<uint16_t>(moved(over_black, over_black, lift) + black_) >> 7;
    }

    uint16_t chroma(int c, int code, const Gains& gains) const {
        const Component& to = components_[c];
        const int16_t distance = narrow((code << 7) - to.airlight);
        // Q4 and rounded down, so that the result is rounded only once where there is no lift.
        const int16_t stretched =
            product_down(distance, max<int16_t>(narrow(gains.scene - q12_one), 0));
        const int16_t lifted = product(to.over_black, narrow(gains.airlight)); // Q7
        // With half a code, and half a step of Q4.
        const int16_t change = narrow(narrow(stretched + (narrow(lifted + 64 + 4) >> 3)) >> 4);
        const int16_t own = narrow(code);
        return clamp(narrow(own + change), min(own, to.lowest), max(own, to.highest));
    }

private:
    static constexpr float least_floor = 0.2f;
    static constexpr int16_t almost_one = (1 << 13) - 1;
    static constexpr int16_t q12_one = 1 << 12;

    struct Component {
        int16_t airlight; // Q7, like the next
        int16_t over_black;
        int16_t lowest;
        int16_t highest;
    };

    static int16_t narrow(int value) { return static_cast<int16_t>(value); }
    template <int Bits>
    static int16_t fixed(float value) {
        return narrow(round_small(value * (1 << Bits)));
    }
    static Line fixed_line(const FloatRule::Line& line) {
        return {fixed<21>(line.slope), fixed<13>(line.offset)};
    }
    // Less 15 bits. In this form it is one instruction.
    static int16_t product(int16_t a, int16_t b) { return narrow(((a * b >> 14) + 1) >> 1); }
    // The same rounded down, by way of an unsigned product. `b` is not negative.
    static int16_t product_down(int16_t a, int16_t b) {
        const uint32_t raised = static_cast<uint16_t>(a + 0x8000);
        return narrow(static_cast<uint16_t>(raised * static_cast<uint16_t>(2 * b) >> 16) - b);
    }

    FloatRule exact_;
    Component components_[3];
    Line least_;
    int16_t floor_;    // Q13
    int16_t airlight_; // Q4 and over black, like the next
    int16_t white_;
    int16_t black_; // Q7, with half a code, and what rounding took from the airlight
    int16_t fade_;  // Q23: how much the lift falls for a code
    int16_t lift_;  // Q15, at black
};

} // namespace cf::dehaze
