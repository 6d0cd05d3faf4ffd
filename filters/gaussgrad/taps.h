// SPDX-License-Identifier: LGPL-2.1-or-later
// The taps of the discrete Gaussian, g[k] = exp(-t) I_k(t), and of its derivative.
#pragma once

#include "filters/gaussgrad/math/job.h"

namespace cf::gaussgrad {

enum class KernelKind : int { separable, ibis };

struct Axes {
    Axis x, y, z; // in 2D, `z` has a radius of 0

    bool is_volume() const { return z.radius > 0; }
};

// sigma / spacing is above 0, and at most max_sigma.
Axis make_axis(KernelKind kind, double sigma, double spacing);

} // namespace cf::gaussgrad
