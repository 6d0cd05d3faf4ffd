// SPDX-License-Identifier: LGPL-2.1-or-later
// One frame's conversion to gray, and its arithmetic, for grayscale and grayscale_cuda.
#pragma once

#include "filters/core/gray.h"

namespace cf::grayscale {

// A level that is this little below a tie rounds up. It is more than the error of doubles, and less
// than any level of integer input lies below one.
constexpr double tie_slack = 1e-10;

// From the input's values to the output's samples: black + (value - zero) scale.
struct Levels {
    double zero;  // the input that gives black
    double scale; // output codes for each step of the input
    double black;
    double lowest; // integer output is clamped to these
    double highest;
    bool keeps_codes; // the rounded input is the output's code
    bool to_float;
    int shift;

    CF_INLINE uint32_t kept(int code) const { return code << shift; }
    static CF_INLINE uint32_t kept(float value) { return bit_cast<uint32_t>(value); }
};

struct Job {
    Image input;
    Image output;
    LumaWeights weights;
    Levels gray; // of a Luma's sum
    Levels alpha;
    bool keeps_alpha;
    // YUV under other weights than its own: its luma gains this much for each code of U and of V.
    bool reweighs;
    double by_chroma[2];
    int neutral_chroma;

    // Whether all is 8 bits, and the gray is the input's rounded luma.
    CF_INLINE bool is_plain() const { return input.format.sample_bytes == 1 && gray.keeps_codes; }
};

} // namespace cf::grayscale
