// SPDX-License-Identifier: LGPL-2.1-or-later
// From a frame's measures to the transmission of mode=auto. docs/dehaze-method.md has the steps.
#pragma once

#include "filters/core/guided_fit.h"
#include "filters/dehaze/math/measures.h"

namespace cf::dehaze {

// How much haze strength 1 takes out of each cell.
class Removal {
public:
    Removal() = default;
    CF_INLINE Removal(const Measures& measures, const Colour& colour, const Plan& plan)
        : airlight_(plan.has_airlight ? plan.airlight : lifted(measures.airlight, plan.adapt)),
          scale_(reciprocal(airlight_)),
          luma_scale_(fast_reciprocal(max(colour.luma(airlight_), 1e-6f))), adapt_(plan.adapt) {
        // Around the frame's edges.
        const float usual_veil =
            saturate(lerp(measures.dark * fast_reciprocal(max(least(airlight_), 1e-6f)),
                          measures.shadow * luma_scale_, luma_share));
        // Clouds in a blue sky look veiled too, but haze is no bluer than its airlight.
        const float airlight_blue = max(airlight_.value[2] - airlight_.value[0], 0.0f);
        const float blue_sky = max(measures.sky_blue - airlight_blue, 0.0f) * luma_scale_;
        // Haze fills the shadows and lowers the contrast; a pale, clean scene keeps its contrast.
        haze_ = saturate(usual_veil + (0.44f - measures.contrast) - 2.5f * blue_sky);
        // Some haze is left, or the distance would look unreal and its noise would show.
        share_ = 0.83f * lerp(1, linearstep(0.05f, 0.2f, haze_), adapt_);
        // Thick haze hides detail and colour, so their absence proves less.
        const float thick = linearstep(0.45f, 0.6f, usual_veil);
        sure_veil_ = usual_veil + 0.15f * thick;
        // Fog is the airlight's colour. A distance that is bluer is seen through clear air.
        own_veil_ = adapt_ * 0.12f * (1 - thick) *
                    linearstep(0, 0.025f, blueness(measures.pale_red, measures.pale_blue));
    }

    CF_INLINE Scene scene() const { return {airlight_, haze_}; }

    CF_INLINE float operator()(const Colour& colour, const Mean& mean, const Patch& patch) const {
        const float veil = lerp(veil_of(patch.darkest, scale_),
                                saturate(colour.luma(patch.darkest) * luma_scale_), luma_share);
        // A thicker veil than usual is believed where faded detail shows through it, and not in
        // sky or on walls. That clears the distance, and leaves no halo and no bands.
        const float grey =
            linearstep(0.08f, 0, blueness(mean.colour.value[0], mean.colour.value[2]));
        const float detail = grey * mean.edge * luma_scale_ * fast_reciprocal(1.15f - veil);
        const float doubt = adapt_ * half_belief * fast_reciprocal(detail + half_belief);
        const float believed = lerp(veil, min(veil, sure_veil_), doubt);
        return share_ * max(believed - own_veil_, 0.0f) * fast_reciprocal(1 - own_veil_);
    }

private:
    // The dark channel alone misses haze over yellow and green, which have little blue of their
    // own.
    static constexpr float luma_share = 0.35f;
    // The detail at which a cell's own veil counts half. Less would take noise for detail.
    static constexpr float half_belief = 0.003f;

    // Even the most veiled patch shows a trace of the darker scene behind it.
    CF_INLINE static Rgb lifted(Rgb airlight, float adapt) {
        CF_UNROLL
        for (float& value : airlight.value)
            value = min(value * (1 + 0.01f * adapt), max(value, 1.0f));
        return airlight;
    }

    CF_INLINE float blueness(float red, float blue) const {
        return blue * scale_.value[2] - red * scale_.value[0];
    }

    Rgb airlight_;
    Rgb scale_;
    float luma_scale_;
    float adapt_;
    float sure_veil_; // believed with no detail to show for it
    float haze_;
    float share_;
    float own_veil_; // what the scene would have with no haze
};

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

CF_INLINE Line fitted_line(const FitSums& sums, float eps) {
    return fit_line(JointMoments{{sums[0], sums[1], sums[2], sums[3]}}, static_cast<int>(sums[4]),
                    eps);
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
CF_INLINE float coeff_scale(uint64_t weight, const Plan& plan) {
    return -plan.strength * fast_reciprocal(signed_float(weight) * input_one);
}
CF_INLINE GuidedCoeffs scaled_coeffs(const GuidedCoeffs& sum, float scale) {
    return {sum.slope * scale, 1 + sum.offset * scale};
}

CF_INLINE GuidedCoeffs unrefined_coeffs(float removal, const Patch& patch, const Plan& plan) {
    return {0, plan.output == Output::dark ? least(patch.darkest) : 1 - plan.strength * removal};
}

// From a full-size pixel to its transmission.
class Transmission {
public:
    CF_INLINE Transmission(const Job& job, const Scene& scene) {
        const Colour& colour = job.colour;
        const float step = colour.to_rgb[0][0];
        weight_[0] = job.input.format.model == Model::rgb ? colour.weight[0] * step : step;
        weight_[1] = colour.weight[1] * step;
        weight_[2] = colour.weight[2] * step;
        black_ = colour.zero[0] * step;
        if (!job.plan.is_refined())
            return;
        floor_ = job.plan.floor;
        // At most this share of a pixel's light is haze, so black stays black and untinted, and
        // shadows keep their detail.
        constexpr float most_haze = 0.85f;
        least_ = {-most_haze * fast_reciprocal(max(colour.luma(scene.airlight), 1e-6f)), 1};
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

private:
    float weight_[3]; // of each code in luma
    float black_;
    float floor_ = 0;
    GuidedCoeffs least_{};
};

// The same for PQ and HLG, where each pixel is solved as the SDR one of the same scene.
class HdrPixel {
public:
    CF_INLINE HdrPixel(const Job& job, const Scene& scene)
        : solver_(job.colour, scene.airlight), transmission_(job, scene),
          is_map_(job.plan.output != Output::image), adds_haze_(job.plan.adds_haze) {}

    // What to add to each code; for a map, its value three times.
    CF_INLINE Vector<float, 3> change(const Colour& colour, const GuidedCoeffs& own, float code0,
                                      float code1, float code2) const {
        const Rgb signal = colour.rgb(code0, code1, code2);
        const Rgb sdr = solver_.to_sdr(signal);
        const float t = transmission_.at(own, colour.luma(sdr));
        const Rgb change = solver_.change(signal, sdr, stretch_of(t, adds_haze_));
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
