// The options of blockmatch and blockmatch_cuda, and the way from them to Settings.
#pragma once

#include "filters/avfilter/filter.h"
#include "filters/avfilter/options.h"
#include "filters/blockmatch/math/search.h"

namespace cf::blockmatch {

enum class Output : int { color, field, input };

struct Options {
    const AVClass* av_class;
    int inputs;
    int block;
    int min_block; // 0 for `block`
    int radius;
    int step;
    Subpixel subpixel;
    int levels;
    char* nodata;
    int mask;
    double min_score;
    int clean;
    Output output;
    int stats;
};

struct Settings {
    int block; // odd, like min_block
    int min_block;
    int radius;
    int step;
    Subpixel subpixel;
    int levels;
    float nodata; // NaN for none
    float min_score;
    bool clean;

    // The longest that a component of a whole-pixel vector can be.
    int reach() const { return radius * ((1 << levels) - 1); }
};

extern const AVOption option_table[];

int read_settings(const Filter& filter, const Options& options, Settings& settings);
// Refuses a value that no pixel of the format can have.
int check_nodata(const Filter& filter, const Settings& settings, const Geometry& input);
// Shrinks `output` from the input's size to the field's, if a frame can hold that.
int size_field(const Filter& filter, int step, Geometry& output);

} // namespace cf::blockmatch
