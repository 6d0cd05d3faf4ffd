// SPDX-License-Identifier: LGPL-2.1-or-later
// From each cell's removal to the change of each pixel, in mode=auto.
#pragma once

#include "filters/core/guided_fit.h"
#include "filters/dehaze/math/brightness.h"

namespace cf::dehaze {

// What the guided filter reads of a cell. Its weight ends the windows at bars and captions.
struct alignas(8) FitCell {
    uint32_t guide;
    uint16_t removal;
    uint16_t weight;
};

CF_INLINE int weight_of(float trust) {
    return round_small(trust * 256) + 1;
}

CF_INLINE FitCell fit_cell_of(float luma, float removal, float trust) {
    constexpr float brightest = 3.9f; // HDR highlights must stay within round_small's range
    return {static_cast<uint32_t>(round_small(min(luma, brightest) * guide_one)),
            static_cast<uint16_t>(round_small(removal * input_one)),
            static_cast<uint16_t>(weight_of(trust))};
}

// Sums with the total weight behind them.
using FitSums = Vector<uint64_t, 5>;

CF_INLINE FitSums fit_terms(const FitCell& cell) {
    const uint32_t guide = cell.guide * cell.weight;
    return {{guide, uint32_t{cell.removal} * uint32_t{cell.weight}, uint64_t{guide} * cell.removal,
             uint64_t{guide} * cell.guide, cell.weight}};
}

CF_INLINE Line fitted_line(const FitSums& sums, float eps, const Removal& removal) {
    const auto weight = static_cast<int>(sums[4]);
    const Fit fit = fit_of(JointMoments{{sums[0], sums[1], sums[2], sums[3]}}, weight, eps);
    const Tilt tilt = removal.tilt(fit.guide_mean, fit.guide_variance, fit.input_mean);
    const float slope = tilt.slope * input_one;
    return {fit.line.slope - round_small(slope), fit.line.offset + round_small(slope * tilt.pivot)};
}

// The transmission, or the chosen map, as a line in a pixel's luma.
struct alignas(8) GuidedCoeffs {
    float slope;
    float offset;

    CF_INLINE GuidedCoeffs operator+(const GuidedCoeffs& other) const {
        return {slope + other.slope, offset + other.offset};
    }
};

// From a window's weighted sum of fitted lines, and their total weight, to its coefficients.
CF_INLINE float coeff_scale(uint64_t weight, const Verdict& verdict) {
    return -verdict.finish.amount * fast_reciprocal(signed_float(weight) * input_one);
}
CF_INLINE GuidedCoeffs scaled_coeffs(const GuidedCoeffs& sum, float scale) {
    return {sum.slope * scale, 1 + sum.offset * scale};
}

CF_INLINE GuidedCoeffs unrefined_coeffs(float removal, const Patch& patch, const Verdict& verdict,
                                        const Plan& plan) {
    return {0, plan.output == Output::dark ? least(patch.darkest) * verdict.white
                                           : 1 - verdict.finish.amount * removal};
}

// Whether the job clears an SDR picture in which each chroma sample covers two by two pixels.
CF_INLINE bool clears_420(const Job& job) {
    const Image& input = job.input;
    return job.plan.output == Output::image && !job.plan.adds_haze && !job.is_hdr() &&
           input.format.log2_chroma_w == 1 && input.format.log2_chroma_h == 1 &&
           input.width % 2 == 0 && input.height % 2 == 0;
}

// The picture is clipped at the view's white.
CF_INLINE Channel channel_of(const Job& job, const Verdict& verdict, int c) {
    Channel channel = channel_of(job, verdict.scene, c);
    if (job.plan.output == Output::image && !job.plan.adds_haze && !job.input.format.is_chroma(c))
        channel.highest = lerp(channel.black, channel.highest, verdict.white);
    return channel;
}

// The last two arguments of Channel::solve. A chroma sample takes the mean over its pixels.
using Change = Vector<float, 2>;

// From a full-size pixel to its transmission and its change. Luma has the view's white at 1.
class Transmission {
public:
    CF_INLINE Transmission(const Job& job, const Verdict& verdict)
        : airlight_(job.colour.luma(verdict.scene.airlight) / verdict.white),
          lift_(verdict.finish.lift) {
        const Colour& colour = job.colour;
        const float step = colour.to_rgb[0][0] / verdict.white;
        weight_[0] = job.input.format.model == Model::rgb ? colour.weight[0] * step : step;
        weight_[1] = colour.weight[1] * step;
        weight_[2] = colour.weight[2] * step;
        black_ = colour.zero[0] * step;
        if (!job.plan.is_refined())
            return;
        floor_ = job.plan.floor;
        least_ = {verdict.shadow_slope, 1};
    }

    CF_INLINE float luma(float code) const { return code * weight_[0] - black_; }
    CF_INLINE float luma(float red, float green, float blue) const {
        return red * weight_[0] + green * weight_[1] + blue * weight_[2] - black_;
    }
    CF_INLINE float at(const GuidedCoeffs& own, float luma) const {
        return max(
            min(max(own.slope * luma + own.offset, least_.slope * luma + least_.offset), 1.0f),
            floor_);
    }

    CF_INLINE Change change(float transmission, float luma, bool adds_haze) const {
        const float stretch = stretch_of(transmission, adds_haze);
        const float lift = lift_ * saturate(1 - luma - (luma - airlight_) * stretch);
        return {{stretch + stretch * lift, lift}};
    }

private:
    float airlight_;
    float lift_;
    float weight_[3]; // of each code in luma
    float black_;
    float floor_ = 0;
    GuidedCoeffs least_{};
};

// The same for PQ and HLG, where each pixel is solved as the SDR one of the same scene.
class HdrPixel {
public:
    CF_INLINE HdrPixel(const Job& job, const Verdict& verdict)
        : solver_(job.colour, verdict.scene.airlight), transmission_(job, verdict),
          is_map_(job.plan.output != Output::image), adds_haze_(job.plan.adds_haze) {}

    // What to add to each code; for a map, its value three times.
    CF_INLINE Vector<float, 3> change(const Colour& colour, const GuidedCoeffs& own, float code0,
                                      float code1, float code2) const {
        const Rgb signal = colour.rgb(code0, code1, code2);
        const Rgb sdr = solver_.to_sdr(signal);
        const float luma = colour.luma(sdr);
        const float t = transmission_.at(own, luma);
        const Change both = transmission_.change(t, luma, adds_haze_);
        const Rgb change = solver_.change(signal, sdr, both[0], both[1]);
        Vector<float, 3> values;
        CF_UNROLL
        for (int c = 0; c < 3; c++)
            values[c] = is_map_ ? t : colour.codes_in(c, change);
        return values;
    }

private:
    HdrSolver solver_;
    Transmission transmission_;
    bool is_map_;
    bool adds_haze_;
};

} // namespace cf::dehaze
