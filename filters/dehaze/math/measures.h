// SPDX-License-Identifier: LGPL-2.1-or-later
// What mode=auto measures of a whole frame. None of it depends on the airlight, so one pass over
// the grid takes it all, and frames can be averaged.
#pragma once

#include "filters/dehaze/math/grid.h"
#include "filters/dehaze/math/history.h"

namespace cf::dehaze {

// Cells along each side of a thumbnail's zone that stand for it.
constexpr int cell_samples = 5;

// A cell among its neighbours.
struct alignas(16) Patch {
    Rgb darkest;
    float trust; // the least within one cell: a bar or a letter also spoils the cell beside it
};

struct Sums {
    enum Index {
        edge_weight,
        edge_dark,
        edge_shadow,
        contrast_weight,
        contrast,
        pale_weight,
        pale_red,
        pale_blue,
        sky_weight,
        sky_blue,
        white_cells,
        lit_cells,
        count
    };

    Vector<double, 4> airlight; // weighted R, G and B, and a weight too widely spread for a float
    Vector<float, count> of;

    // All of them in a row, for threads that take one each.
    static constexpr int terms = 4 + count;
    CF_INLINE double term(int i) const { return i < 4 ? airlight[i] : of[i - 4]; }
    CF_INLINE void set_term(int i, double value) {
        if (i < 4)
            airlight[i] = value;
        else
            of[i - 4] = static_cast<float>(value);
    }

    CF_INLINE Sums operator+(const Sums& other) const {
        return {airlight + other.airlight, of + other.of};
    }
};

// `brightest` is the greatest luma in the patch.
CF_INLINE Sums sums_of(const Colour& colour, const Mean& mean, const Patch& patch,
                       float brightest) {
    const float* rgb = mean.colour.value;
    const float luma = colour.luma(mean.colour);
    const float dark = least(patch.darkest);
    const float shadow = colour.luma(patch.darkest);
    Sums sums{};

    // The airlight is the colour of the most veiled patches; a lamp is smaller than a patch.
    double veiled = dark * patch.trust + 1.0f / 255;
    CF_UNROLL
    for (int i = 0; i < 6; i++)
        veiled *= veiled;
    sums.airlight = {{veiled * rgb[0], veiled * rgb[1], veiled * rgb[2], veiled}};

    // Sharp edges have shadows nearby unless haze has filled them. Sky and walls say nothing,
    // and dim parts little: a dashboard or an archway has no haze in any weather.
    constexpr float sharpest = 0.05f; // or one sign or coloured caption would outweigh the scene
    const float edge = min(mean.edge, sharpest);
    const float lit = min(brightest, 1.0f);
    // A shadow far below the cell's own light may be a dashboard's, and not the scene's.
    const float own_shadow =
        lerp(0.1f, 1, linearstep(0.15f, 0.35f, shadow * fast_reciprocal(luma + 1e-6f)));
    const float weight = patch.trust * own_shadow * luma * lit * lit * edge * edge;
    sums.of[Sums::edge_weight] = weight;
    sums.of[Sums::edge_dark] = weight * dark;
    sums.of[Sums::edge_shadow] = weight * shadow;

    // Every patch counts here but blank sky, so haze shows even behind a sharp foreground. Haze
    // limits the contrast, so the highest ones count most.
    const float range = max(lit - shadow, 0.0f);
    const float textured = linearstep(0, 0.1f, range * fast_reciprocal(lit + 1e-6f));
    const float counted = patch.trust * textured * textured;
    sums.of[Sums::contrast_weight] = counted * (lit * lit) * (lit * lit);
    sums.of[Sums::contrast] = counted * (range * range) * (range * range);

    const float pale = patch.trust * dark * dark;
    sums.of[Sums::pale_weight] = pale;
    sums.of[Sums::pale_red] = pale * rgb[0];
    sums.of[Sums::pale_blue] = pale * rgb[2];

    // Paler still, and with detail: clouds, or things far off in haze.
    const float sky = pale * dark * dark * edge;
    sums.of[Sums::sky_weight] = sky;
    sums.of[Sums::sky_blue] = sky * (rgb[2] - rgb[0]);

    sums.of[Sums::white_cells] = colour.transfer == Transfer::sdr ? whiteness(luma) : 0;
    sums.of[Sums::lit_cells] = 1 - blackness(luma);
    return sums;
}

CF_INLINE Measures measures_from(const Sums& sums) {
    const auto& of = sums.of;
    // A frame with no edges gives no sign of haze: its shadows count as black, its contrast as
    // full.
    const float edges = fast_reciprocal(of[Sums::edge_weight] + 5e-6f);
    const auto mean = [&](Sums::Index sum, Sums::Index weight) {
        return of[sum] * fast_reciprocal(of[weight] + 1e-9f);
    };
    const float contrast = fast_sqrt(fast_sqrt(mean(Sums::contrast, Sums::contrast_weight)));
    Measures measures{{},
                      of[Sums::edge_dark] * edges,
                      of[Sums::edge_shadow] * edges,
                      lerp(1, contrast, of[Sums::edge_weight] * edges),
                      mean(Sums::pale_red, Sums::pale_weight),
                      mean(Sums::pale_blue, Sums::pale_weight),
                      mean(Sums::sky_blue, Sums::sky_weight)};

    // White that fills much of the picture is no object, but a blown sky.
    const float blown = linearstep(
        0.06f, 0.16f, of[Sums::white_cells] * fast_reciprocal(max(of[Sums::lit_cells], 1.0f)));
    const double share = 1 / sums.airlight[3];
    CF_UNROLL
    for (int c = 0; c < 3; c++)
        measures.airlight.value[c] =
            lerp(max(static_cast<float>(sums.airlight[c] * share), 1.0f / 255), 1, blown);
    return measures;
}

} // namespace cf::dehaze
