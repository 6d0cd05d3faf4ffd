#include "filters/dehaze/options.h"

#include "filters/dehaze/math/classic.h"
#include "filters/dehaze/math/grid.h"

namespace cf::dehaze {
namespace {

constexpr int flags = runtime_option;

constexpr AVOption automatic(const char* help, const char* unit) {
    return named_value("auto", help, by_mode, flags, unit);
}

int read_airlight(const Filter& filter, const char* text, Plan& plan) {
    plan.has_airlight = av_strcasecmp(text, "auto") != 0;
    if (!plan.has_airlight)
        return 0;
    uint8_t rgba[4];
    // A random colour would differ between runs, and between the chunks of one clip.
    if (av_strncasecmp(text, "random", 6) == 0 ||
        av_parse_color(rgba, text, -1, filter.context()) < 0)
        return filter.refuse("airlight '%s' is not a fixed colour. Give auto, a name such as "
                             "white, or a value such as 0xE3E4E9.\n",
                             text);
    for (int c = 0; c < 3; c++)
        plan.airlight.value[c] = static_cast<float>(rgba[c]) / 255;
    return 0;
}

int check_ranges(const Filter& filter, const Options& options) {
    if (options.patch == 0)
        return filter.refuse("patch is 0. Give a side of 1 or more, or auto.\n");
    if (options.eps < 0 && options.eps != by_mode)
        return filter.refuse("eps is negative. Give a value from 0 to 1, or auto.\n");
    constexpr double least_floor = 0.001;
    if (options.floor < least_floor && options.floor != by_mode)
        return filter.refuse("floor is too small to divide by. Give a value from %g to 1, or "
                             "auto.\n",
                             least_floor);
    if (options.mode == Mode::classic &&
        max(options.patch / 2, options.radius) > classic::max_radius)
        return filter.refuse("mode=classic takes a patch up to %d and a radius up to %d. Give "
                             "smaller ones, or use mode=auto.\n",
                             2 * classic::max_radius + 1, classic::max_radius);
    return 0;
}

template <class T>
T chosen(T option, T fallback) {
    return option == by_mode ? fallback : option;
}

// To nearest, and at least 1.
int share_of(int length, int divisor) {
    return max(1, (2 * length + divisor) / (2 * divisor));
}

} // namespace

#define OFFSET(name) offsetof(Options, name)

constinit const AVOption option_table[] = {
    int_option("mode", "set how the haze is estimated", OFFSET(mode), 0, 0, 1, flags, "mode"),
    named_value("auto", "adapt to the footage", Mode::automatic, flags, "mode"),
    named_value("classic", "the textbook dark channel method", Mode::classic, flags, "mode"),
    double_option("strength", "set how much haze is removed; below 0, haze is added",
                  OFFSET(strength), 1, -1, 2, flags),
    double_option("adapt", "set how far the measured haze level holds the filter back",
                  OFFSET(adapt), 1, 0, 1, flags),
    int_option("patch", "set the side of the dark channel's window, in pixels", OFFSET(patch),
               by_mode, by_mode, 4096, flags, "patch"),
    automatic("by frame size; 15 in classic mode", "patch"),
    int_option("radius", "set the radius of the guided filter, in pixels", OFFSET(radius), by_mode,
               by_mode, 4096, flags, "radius"),
    automatic("by frame size; 15 in classic mode", "radius"),
    double_option("eps", "set the regulariser of the guided filter", OFFSET(eps), by_mode, by_mode,
                  1, flags, "eps"),
    automatic("0.1; 1.5e-11 in classic mode", "eps"),
    double_option("floor", "set the least transmission", OFFSET(floor), by_mode, by_mode, 1, flags,
                  "floor"),
    automatic("0.2; 0.1 in classic mode", "floor"),
    string_option("airlight", "set the colour of the haze, or auto", OFFSET(airlight), "auto",
                  flags),
    int_option("temporal", "set how many earlier frames steady the estimates", OFFSET(temporal),
               by_mode, by_mode, max_temporal, flags, "temporal"),
    automatic("31; 0 in classic mode", "temporal"),
    int_option("output", "set what comes out", OFFSET(output), 0, 0, 3, flags, "output"),
    named_value("image", "the dehazed picture", Output::image, flags, "output"),
    named_value("transmission", "the transmission, as gray", Output::transmission, flags, "output"),
    named_value("coarse", "the transmission before the guided filter", Output::coarse, flags,
                "output"),
    named_value("dark", "the dark channel", Output::dark, flags, "output"),
    bool_option("stats", "export the haze level and the airlight as frame metadata", OFFSET(stats),
                false, flags),
    {},
};

int read_settings(const Filter& filter, const Options& options, Plan& plan) {
    CF_TRY(check_ranges(filter, options));
    const bool classic = options.mode == Mode::classic;
    plan.output = options.output;
    plan.strength = static_cast<float>(std::abs(options.strength));
    plan.adds_haze = options.strength < 0;
    plan.adapt = plan.adds_haze ? 0 : static_cast<float>(options.adapt);
    plan.eps = static_cast<float>(chosen(options.eps, classic ? 1e-6 / (255 * 255) : 0.1));
    plan.floor = static_cast<float>(chosen(options.floor, classic ? 0.1 : 0.2));
    plan.temporal = chosen(options.temporal, classic ? 0 : 31);
    plan.stats = options.stats != 0;
    return read_airlight(filter, options.airlight ? options.airlight : "", plan);
}

void size_windows(const Options& options, const Geometry& picture, Plan& plan) {
    if (options.mode == Mode::classic) {
        plan.patch_radius = chosen(options.patch, 15) / 2;
        plan.guided_radius = chosen(options.radius, 15);
        return;
    }
    const Grid grid = grid_for(picture.width, picture.height);
    const int side = max(grid.width, grid.height);
    const auto in_cells = [&](int pixels) { return min(share_of(pixels, grid.scale()), side); };
    plan.patch_radius = options.patch == by_mode ? share_of(side, 32) : in_cells(options.patch / 2);
    plan.guided_radius = options.radius == by_mode ? share_of(side, 14) : in_cells(options.radius);
}

} // namespace cf::dehaze
