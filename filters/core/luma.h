// SPDX-License-Identifier: LGPL-2.1-or-later
// The luma of any format, in the format's own codes, for kernels and CPU loops alike. It is the
// first component of gray and YUV. Of RGB it is the weighted sum, which for integer samples is
// exact and rounded to nearest, ties up.
#pragma once

#include "filters/core/sample.h"
#include "filters/core/vector.h"

namespace cf {

template <class L>
struct Luma {
    typename L::Value sum; // not rounded, and L::sum_scale times the value

    CF_INLINE typename L::Value value() const {
        if constexpr (L::sum_scale == 1)
            return sum;
        else
            return static_cast<int>(static_cast<unsigned>(sum + L::sum_scale / 2) / L::sum_scale);
    }
};

template <class L>
class LumaRow {
public:
    using Sample = typename L::Sample;
    using Value = typename L::Value;

    CF_INLINE LumaRow(const Image& image, int y, const LumaWeights& weights = {})
        : shift_(image.format.shift), mask_(L::is_float ? 0 : image.format.max_code()) {
        CF_UNROLL
        for (int p = 0; p < planes; p++)
            plane_[p] = image.row<Sample>(p, y);
        // Weights follow the order in memory, so that one loop serves RGB, BGR and ARGB.
        CF_UNROLL
        for (int term = 0; term < terms; term++) {
            int part = 0;
            CF_UNROLL
            for (int c = 0; c < 3; c++)
                if ((packed ? image.format.position[c] : c) == term)
                    part = weights.part[c];
            weight_[term] = static_cast<Value>(part);
            if constexpr (L::is_float)
                weight_[term] *= 1.0f / LumaWeights::whole;
        }
    }

    CF_INLINE Luma<L> operator[](ptrdiff_t x) const {
        return weigh([&](int term) { return sample(x, term); });
    }

    // The same as (*this)[x].value(). With the weights split in hundreds and ones, 8-bit RGB needs
    // only 16-bit sums, of which a CPU's vectors hold twice as many.
    CF_INLINE Value value(ptrdiff_t x) const {
        if constexpr (L::is_rgb && sizeof(Sample) == 1) {
            uint16_t hundreds = 0;
            uint16_t ones = LumaWeights::whole / 2;
            CF_UNROLL
            for (int term = 0; term < terms; term++) {
                hundreds += static_cast<uint16_t>(weight_[term] / 100) * sample(x, term);
                ones += static_cast<uint16_t>(weight_[term] % 100) * sample(x, term);
            }
            return static_cast<uint16_t>(hundreds + ones / 100) / 100;
        } else {
            return (*this)[x].value();
        }
    }

protected:
    static constexpr bool packed = L::pixel_samples > 1;
    static constexpr int planes = L::is_rgb && !packed ? 3 : 1;
    // Packed float has its alpha last, and a NaN there must not reach the sum.
    static constexpr int terms = !L::is_rgb ? 1 : packed && !L::is_float ? L::pixel_samples : 3;

    CF_INLINE Sample sample(ptrdiff_t x, int term) const {
        return packed ? plane_[0][x * L::pixel_samples + term] : plane_[term % planes][x];
    }

    CF_INLINE Value code(Sample sample) const {
        if constexpr (sizeof(Sample) == 2)
            return sample >> shift_ & mask_;
        else
            return sample;
    }

    template <class SampleAt>
    CF_INLINE Luma<L> weigh(const SampleAt& sample_at) const {
        const Value first = code(sample_at(0));
        if constexpr (!L::is_rgb)
            return {first};
        Value sum = weight_[0] * first;
        CF_UNROLL
        for (int term = 1; term < terms; term++)
            sum += weight_[term] * code(sample_at(term));
        // The rounding of floats would move a neutral gray.
        if constexpr (L::is_float && L::is_rgb) {
            const float second = sample_at(1);
            const float third = sample_at(2);
            sum = first == second && first == third ? first : sum;
        }
        return {sum};
    }

    const Sample* plane_[planes];
    Value weight_[terms];
    int shift_;
    int mask_;
};

// One pixel of any format. Too slow for inner loops.
CF_INLINE float luma_at(const Image& image, int x, int y) {
    float result = 0;
    with_luma_layout(image.format, [&](auto layout) {
        result = static_cast<float>(LumaRow<decltype(layout)>(image, y)[x].value());
    });
    return result;
}

} // namespace cf
