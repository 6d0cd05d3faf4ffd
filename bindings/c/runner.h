// SPDX-License-Identifier: LGPL-2.1-or-later
// One algorithm, behind the interface that all have in the library.
#pragma once

#include <span>
#include <vector>

#include "bindings/c/images.h"
#include "filters/core/mask.h"
#include "filters/core/options.h"

namespace cf::api {

struct Picture {
    Image image;
    Colour colour;

    Mask as_mask() const { return {image, colour.lowest[0]}; }
};

struct Statistic {
    const char* name;
    double value;
};

// What an algorithm demands of the images of a run.
struct Demands {
    const char* inputs[3] = {"image"}; // their roles; a "mask" may have any format
    enum class Output { like_input, planar, any } output = Output::like_input;
    bool takes_float = true;
    bool takes_packed_deep = false;
    bool works_in_place = false; // on the CPU
};

class Runner {
public:
    virtual ~Runner() = default;

    virtual void* params() = 0;
    virtual int check() const = 0;
    virtual Demands demands() const { return {}; }
    // Turns the input's description into the output's.
    virtual void describe_output(clearframe_image& /*image*/) const {}

    virtual int prepare(const Image& input) = 0;
    virtual int run(std::span<const Picture> inputs, const Picture& output) = 0;
    virtual int drain(const Picture& /*output*/) { return CLEARFRAME_NO_OUTPUT; }
    virtual void reset() {}

    std::vector<Statistic> statistics;
};

// Outside any class, so that the Params' own namespace is searched.
template <class Params>
int checked(const Params& params, const Log& log) {
    return check(params, log);
}

// For an algorithm whose Params have a check() beside them.
template <class Params>
class RunnerWith : public Runner {
public:
    explicit RunnerWith(const Processor& on) : log_(on.log()) {}

    void* params() final { return &params_; }
    int check() const override { return checked(params_, log_); }

protected:
    Log log_;
    Params params_;
};

inline void describe_as(clearframe_image& image, int channels, int type) {
    image = {.width = image.width, .height = image.height, .channels = channels, .type = type};
}
inline void describe_as_field(clearframe_image& image) {
    describe_as(image, 4, CLEARFRAME_FLOAT32);
}
inline void describe_as_colour(clearframe_image& image) {
    if (image.channels == 1)
        describe_as(image, 3, CLEARFRAME_UINT8);
}

} // namespace cf::api
