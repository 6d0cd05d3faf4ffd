// SPDX-License-Identifier: LGPL-2.1-or-later
// From Params to a Plan.
#include <cmath>
#include <cstdlib>
#include <cstring>

#include <strings.h>

#include "filters/dehaze/dehaze.h"

namespace cf::dehaze {
namespace {

template <class T>
T chosen(const Params& params, T given, const ModeDefault& fallback) {
    if (given != by_mode)
        return given;
    return static_cast<T>(params.mode == Mode::classic ? fallback.classic : fallback.automatic);
}

// To nearest, and at least 1.
int share_of(int length, int divisor) {
    return max(1, (2 * length + divisor) / (2 * divisor));
}

void size_windows(const Params& params, Size size, Plan& plan) {
    const int patch = chosen(params, params.patch, default_patch);
    const int radius = chosen(params, params.radius, default_radius);
    if (params.mode == Mode::classic) {
        plan.patch_radius = patch / 2;
        plan.guided_radius = radius;
        return;
    }
    const Grid grid = grid_for(size.width, size.height);
    const int side = max(grid.width, grid.height);
    const auto in_cells = [&](int pixels) { return min(share_of(pixels, grid.scale()), side); };
    plan.patch_radius = patch == by_mode ? share_of(side, 32) : in_cells(patch / 2);
    plan.guided_radius = radius == by_mode ? share_of(side, 14) : in_cells(radius);
}

} // namespace

int Params::earlier_frames() const {
    return chosen(*this, temporal, default_temporal);
}

int parse_airlight(Params& params, const char* text, const Log& log) {
    params.has_airlight = strcasecmp(text, "auto") != 0;
    if (!params.has_airlight)
        return 0;
    const char* digits = text + (text[0] == '#' ? 1 : strncasecmp(text, "0x", 2) == 0 ? 2 : 0);
    if (std::strspn(digits, "0123456789abcdefABCDEF") != 6 || digits[6] != '\0')
        return log.refuse("airlight '%s' is not a fixed colour. Give auto, a name such as white, "
                          "or a value such as 0xE3E4E9.\n",
                          text);
    const unsigned long rgb = std::strtoul(digits, nullptr, 16);
    for (int c = 0; c < 3; c++)
        params.airlight.value[c] = static_cast<float>(rgb >> (16 - 8 * c) & 0xFF) / 255;
    return 0;
}

int check(const Params& params, const Log& log) {
    if (params.patch == 0)
        return log.refuse("patch is 0. Give a side of 1 or more, or auto.\n");
    if (params.eps < 0 && params.eps != by_mode)
        return log.refuse("eps is negative. Give a value from 0 to 1, or auto.\n");
    if (params.brightness < 0 && params.brightness != by_mode)
        return log.refuse("brightness is negative. Give a value from 0 to 1, or auto.\n");
    constexpr double least_floor = 0.001;
    if (params.floor < least_floor && params.floor != by_mode)
        return log.refuse("floor is too small to divide by. Give a value from %g to 1, or auto.\n",
                          least_floor);
    if (params.mode == Mode::classic && max(params.patch / 2, params.radius) > classic::max_radius)
        return log.refuse("mode=classic takes a patch up to %d and a radius up to %d. Give smaller "
                          "ones, or use mode=auto.\n",
                          2 * classic::max_radius + 1, classic::max_radius);
    return 0;
}

Plan plan_for(const Params& params, Size size) {
    Plan plan{.output = params.output,
              .strength = static_cast<float>(std::abs(params.strength)),
              .adds_haze = params.strength < 0,
              .adapt = params.strength < 0 ? 0 : static_cast<float>(params.adapt),
              .eps = static_cast<float>(chosen(params, params.eps, default_eps)),
              .floor = static_cast<float>(chosen(params, params.floor, default_floor)),
              .temporal = params.earlier_frames(),
              .stats = params.stats,
              .has_airlight = params.has_airlight,
              .airlight = params.airlight,
              .has_brightness = params.brightness != by_mode || params.strength < 0,
              .brightness = params.strength < 0 ? 0 : static_cast<float>(params.brightness)};
    size_windows(params, size, plan);
    return plan;
}

Job with_gray_as_rgb(Job job) {
    if (job.input.format.model != Model::gray)
        return job;
    job.input = gray_as_rgb(job.input);
    job.output = gray_as_rgb(job.output);
    const Transfer transfer = job.colour.transfer;
    job.colour = colour_of(job.input.format, bt601_weights, job.colour.lowest[0] > 0);
    job.colour.transfer = transfer;
    const float airlight = job.colour.luma(job.plan.airlight);
    job.plan.airlight = {{airlight, airlight, airlight}};
    return job;
}

} // namespace cf::dehaze
