// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/gaussgrad/taps.h"

#include <array>

namespace cf::gaussgrad {
namespace {

// At ten sigmas, what is left of the Gaussian is below a double's precision.
using HalfGaussian = std::array<double, size_t{10} * max_sigma>;

double sum_within(const HalfGaussian& g, int radius) {
    double sum = g[0];
    for (int k = 1; k <= radius; k++)
        sum += 2 * g[k];
    return sum;
}

// The ratios I_k / I_(k-1) follow from the next one's, and g sums to 1, so nothing can overflow.
HalfGaussian discrete_gaussian(double t) {
    HalfGaussian g{};
    const int last = static_cast<int>(g.size()) - 1;
    for (int k = last - 1; k > 0; k--)
        g[k] = t / (2 * k + t * g[k + 1]);
    g[0] = 1;
    for (int k = 1; k <= last; k++)
        g[k] *= g[k - 1];
    const double sum = sum_within(g, last);
    for (double& value : g)
        value /= sum;
    return g;
}

int radius_holding(const HalfGaussian& g, double share, int most) {
    int radius = 1;
    while (radius < most && sum_within(g, radius) < share)
        radius++;
    return radius;
}

Axis separable_axis(const HalfGaussian& g, double spacing) {
    Axis axis{};
    axis.radius = axis.smooth_radius = radius_holding(g, 0.999, max_radius);
    const double sum = sum_within(g, axis.radius);
    double ramp_response = 0;
    for (int k = 1; k <= axis.radius; k++)
        ramp_response += 2 * k * k * g[k];
    for (int k = 0; k <= axis.radius; k++) {
        axis.smooth[k] = static_cast<float>(g[k] / sum);
        axis.derivative[k] = static_cast<float>(k * g[k] / ramp_response / spacing);
    }
    return axis;
}

Axis ibis_axis(const HalfGaussian& g, double sigma_in_samples, double spacing) {
    Axis axis{.radius = radius_holding(g, 0.995, 30), .smooth_radius = 0, .smooth = {1}};
    const double scale = sigma_in_samples / 2 / sum_within(g, axis.radius) / spacing;
    for (int k = 1; k <= axis.radius; k++)
        axis.derivative[k] = static_cast<float>(scale * (g[min(k + 1, axis.radius)] - g[k - 1]));
    return axis;
}

} // namespace

Axis make_axis(KernelKind kind, double sigma, double spacing) {
    const double in_samples = sigma / spacing;
    const HalfGaussian g = discrete_gaussian(in_samples * in_samples);
    return kind == KernelKind::ibis ? ibis_axis(g, in_samples, spacing)
                                    : separable_axis(g, spacing);
}

} // namespace cf::gaussgrad
