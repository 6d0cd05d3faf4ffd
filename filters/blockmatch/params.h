// SPDX-License-Identifier: LGPL-2.1-or-later
// What block matching can be asked for.
#pragma once

#include "filters/blockmatch/math/search.h"
#include "filters/core/options.h"

namespace cf::blockmatch {

enum class Output : int { color, field, input };

constexpr int min_side = 3;

struct Params {
    int inputs = 1;    // for the caller: 1 matches from each frame to the next
    int block = 15;    // its side, in pixels; an even one grows by one
    int min_block = 0; // likewise, or 0 for `block`
    int radius = 8;    // in pixels of each level
    int step = 1;      // pixels from one vector to the next
    Subpixel subpixel = Subpixel::quadratic;
    int levels = 1;
    float nodata = __builtin_nanf(""); // in the input's codes; NaN for none
    bool mask = false;                 // for the caller
    double min_score = -1;
    bool clean = false;
    Output output = Output::color;
    bool stats = false; // Totals will be read
    bool verify = true;
    int passes = 0;      // on a deformed image, after the search
    double outliers = 0; // the threshold of the normalised median test, or 0 for no test

    int side() const { return block | 1; }
    int least_side() const { return min_block == 0 ? side() : min_block | 1; }
    float least_score() const { return static_cast<float>(min_score); }
    // The longest that a component of a whole-pixel vector can be.
    int reach() const { return radius * ((1 << levels) - 1); }
};

int parse_nodata(Params& params, const char* text, const Log& log);

inline constexpr Option options[] = {
    number_option<&Params::inputs>(
        "inputs", "match from the previous frame (1), or from one input to another (2)", 1, 2)
        .fixed(),
    number_option<&Params::block>("block", "set the side of the block; an even value grows by one",
                                  min_side, max_block)
        .fixed(),
    number_option<&Params::min_block>("min_block", "try every odd side from block down to this one",
                                      0, max_block)
        .naming({{"block", "only the one side", 0}})
        .fixed(),
    number_option<&Params::radius>("radius", "set how far to search on each axis, in pixels", 1,
                                   max_radius),
    number_option<&Params::step>("step", "set the pixels from one vector to the next", 1, 4096)
        .fixed(),
    choice_option<&Params::subpixel>(
        "subpixel", "set how a peak is placed between pixels",
        {{"none", "whole pixels", Subpixel::none},
         {"quadratic", "fit a quadratic surface to the 3x3 scores", Subpixel::quadratic},
         {"gaussian", "fit a Gaussian to the 3x3 scores", Subpixel::gaussian}}),
    number_option<&Params::levels>(
        "levels", "set the levels of the pyramid, for motion beyond the radius", 1, max_levels)
        .fixed(),
    text_option<Params, parse_nodata>("nodata", "set the pixel value that means no data, or none",
                                      "none")
        .fixed(),
    flag_option<&Params::mask>("mask", "take one more input, and match only where it is not zero")
        .fixed(),
    number_option<&Params::min_score>("min_score", "set the least score of a valid vector", -1, 1),
    flag_option<&Params::clean>(
        "clean", "replace vectors that fail a forward-backward check, and take a median"),
    choice_option<&Params::output>(
        "output", "set what comes out",
        {{"color", "a picture of the field", Output::color},
         {"field", "u, v, score and block size as gbrapf32", Output::field},
         {"input", "the first input, with motion vectors as side data", Output::input}})
        .fixed(),
    flag_option<&Params::stats>(
        "stats", "export the mean vector and the valid and rim shares as frame metadata"),
    flag_option<&Params::verify>("verify", "drop the peaks that the blocks around do not confirm"),
    number_option<&Params::passes>(
        "passes", "set how often to deform the second image by the field and measure again", 0, 8),
    number_option<&Params::outliers>(
        "outliers", "set the threshold of the normalized median test, or 0 for none", 0, 100),
};

int check(const Params& params, const Log& log);

// Whether there is no `nodata`, or a pixel of the format can have that value.
bool can_have_nodata(const Params& params, const Format& format);

inline Size field_size(Size size, int step) {
    return {ceil_div(size.width, step), ceil_div(size.height, step)};
}

} // namespace cf::blockmatch
