// SPDX-License-Identifier: LGPL-2.1-or-later
// Smooths a picture but keeps its edges: each pixel becomes the mean of its window, weighted by
// distance and by difference in colour. It runs on a GPU only.
#pragma once

#include "filters/bilateral/math/kernels.h"
#include "filters/core/options.h"
#include "filters/gpu/gpu.h"

namespace cf::bilateral {

constexpr double least_sigma = 0.1;
constexpr int max_window = 255;

struct Params {
    double sigma_space = least_sigma; // in luma pixels
    double sigma_range = least_sigma; // in 8-bit codes
    int window = 1;                   // its side, in luma pixels
};

inline constexpr Option options[] = {
    number_option<&Params::sigma_space>("sigmaS", "set the spatial sigma, in luma pixels",
                                        least_sigma, 512),
    number_option<&Params::sigma_range>("sigmaR", "set the range sigma, in 8-bit code values",
                                        least_sigma, 512),
    number_option<&Params::window>(
        "window_size", "set the side of the window; an even value grows by one", 1, max_window),
};

int check(const Params& params, const Log& log);

inline bool takes(const Format& format) {
    return !format.is_float() && !format.is_packed_deep();
}

template <class On>
class Bilateral;

template <>
class Bilateral<Gpu> {
public:
    explicit Bilateral(Gpu& gpu) : gpu_(gpu) {}

    int prepare(Size size, const Format& format, const Params& params);
    bool changes_nothing() const { return args_.window.radius == 0; }
    int process(const Image& input, const Image& output);

private:
    Gpu& gpu_;
    Args args_{};
};

} // namespace cf::bilateral
