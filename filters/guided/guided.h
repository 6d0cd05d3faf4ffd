// SPDX-License-Identifier: LGPL-2.1-or-later
// Smooths a picture but keeps the edges of a guide, which may be the picture itself. The options
// are those of FFmpeg's guided. It runs on a GPU only.
#pragma once

#include "filters/core/options.h"
#include "filters/gpu/gpu.h"
#include "filters/guided/math/kernels.h"

namespace cf::guided {

enum class Mode : int { basic, fast };

struct Params {
    int radius = 3;    // in samples of each component
    double eps = 0.01; // a variance, of values from 0 to 1
    Mode mode = Mode::basic;
    int sub = 4;
    bool guidance = false; // the guide is another image
    int planes = 1;        // a bit for each component
};

inline constexpr Option options[] = {
    number_option<&Params::radius>("radius", "set the radius of the window, in samples", 1,
                                   max_radius),
    number_option<&Params::eps>("eps", "set the variance below which detail is smoothed away", 0,
                                1),
    choice_option<&Params::mode>("mode", "set which samples the lines are fitted to",
                                 {{"basic", "all of them", Mode::basic},
                                  {"fast", "every sub-th, across and down", Mode::fast}}),
    number_option<&Params::sub>("sub", "set the subsampling ratio of the fast mode", 2, 64),
    choice_option<&Params::guidance>("guidance", "set whether a second input is the guide",
                                     {{"off", "the input guides itself", false},
                                      {"on", "the second input guides the first", true}})
        .fixed(),
    number_option<&Params::planes>("planes", "set the components to filter, as a bit mask", 0, 15),
};

inline int check(const Params& /*params*/, const Log& /*log*/) {
    return 0;
}

inline bool takes(const Format& format) {
    return !format.is_float() && !format.is_packed_deep();
}

template <class On>
class Guided;

template <>
class Guided<Gpu> {
public:
    explicit Guided(Gpu& gpu) : gpu_(gpu) {}

    int prepare(Size size, const Format& format, const Params& params);
    // All three have one format. Without `guidance`, the guide is the input.
    int process(const Image& input, const Image& guide, const Image& output);

private:
    int sub() const { return params_.mode == Mode::fast ? params_.sub : 1; }
    int sources() const { return params_.guidance ? 2 : 1; }
    bool is_filtered(const Format& format, int c) const;
    bool is_gathered(const Format& format, int c) const { return sub() > 1 || format.step(c) > 1; }
    bool has_self_lines(const Format& format) const;
    int reserve_for(const Image& image, int c);
    int gather(Image& samples, const Buffer<uint16_t>& buffer);
    int filter_component(const Image& input, const Image& guide, const Image& output, int c);

    Gpu& gpu_;
    Params params_;
    Buffer<uint32_t> self_lines_;
    Buffer<Line> lines_;
    Buffer<Tangent> tangents_;
    Buffer<uint16_t> gathered_[2];
};

} // namespace cf::guided
