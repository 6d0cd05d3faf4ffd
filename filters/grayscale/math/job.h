// SPDX-License-Identifier: LGPL-2.1-or-later
// One frame's conversion to gray, and its arithmetic, for grayscale and grayscale_cuda.
#pragma once

#include "filters/core/gray.h"

namespace cf::grayscale {

// From the input's values to the output's samples. Doubles keep every tie of integer input exact.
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

    CF_INLINE double level(double value) const { return (value - zero) * scale + black; }
    CF_INLINE uint32_t as_float(double value) const {
        return kept(static_cast<float>(level(value)));
    }
    CF_INLINE uint32_t as_code(double value) const {
        // More than the error of the doubles, and less than any exact value lies below a tie.
        constexpr double half = 0.5 + 1e-10;
        const double known = value == value ? value : zero; // NOLINT(misc-redundant-expression)
        return kept(static_cast<int>(clamp(level(known), lowest, highest) + half));
    }
    CF_INLINE uint32_t stored(double value) const {
        return to_float ? as_float(value) : as_code(value);
    }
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
    double neutral_chroma;

    CF_INLINE uint32_t reweighed(int x, int y) const {
        return gray.stored(input.code(0, x, y) +
                           by_chroma[0] * (input.code(1, x, y) - neutral_chroma) +
                           by_chroma[1] * (input.code(2, x, y) - neutral_chroma));
    }

    // Whether all is 8 bits, and the gray is the input's rounded luma.
    CF_INLINE bool is_plain() const { return input.format.sample_bytes == 1 && gray.keeps_codes; }
};

} // namespace cf::grayscale
