// SPDX-License-Identifier: LGPL-2.1-or-later
// fit_line of guided_fit.h for 8-bit codes, in a third of the instructions: up to max_radius all of
// a window's moments fit in 32 bits.
#pragma once

#include "filters/core/guided_fit.h"

namespace cf::guided {

class ByteFit {
public:
    // `eps` is for a guide whose code 256 is 1.
    CF_INLINE ByteFit(int count, float eps)
        : count_(count), share_(fast_reciprocal(static_cast<float>(count))),
          floor_(max(eps * 0x1p16f * static_cast<float>(count), 1e-20f)) {}

    // From the sums of I and I I. The slope and the offset come back as whole numbers under 2^16,
    // in the low bits of floats.
    CF_INLINE Vector<uint32_t, 2> self_line(const Vector<uint32_t, 2>& sums) const {
        const Mean mean = mean_of(sums[0]);
        const float variance = scatter(sums[1], mean, mean);
        const float slope = variance * fast_reciprocal(variance + floor_);
        const float offset = mean.value * (256 - slope * (input_one / 256));
        return {{bit_cast<uint32_t>(slope * input_one + integers_only),
                 bit_cast<uint32_t>(offset + integers_only)}};
    }

    // From the sums of I, I I, p and I p.
    CF_INLINE Line line(const Vector<uint32_t, 4>& sums) const {
        const Mean guide = mean_of(sums[0]), input = mean_of(sums[2]);
        const auto slope =
            static_cast<int32_t>(scatter(sums[3], guide, input) * 0x1p16f *
                                 fast_reciprocal(scatter(sums[1], guide, guide) + floor_));
        // The offset follows from the slope as rounded, so a steep line still meets the means.
        const float offset = 256 * input.value - static_cast<float>(slope) * (guide.value / 256);
        return {slope, static_cast<int32_t>(offset)};
    }

private:
    struct Mean {
        uint32_t sum;
        uint32_t whole; // the nearest code
        uint32_t rest;  // of the sum, which may wrap
        float signed_rest;
        float value;
    };

    CF_INLINE Mean mean_of(uint32_t sum) const {
        const auto total = static_cast<float>(sum);
        const uint32_t whole = round_small(total * share_);
        const auto near = static_cast<float>(whole);
        const float rest = total - near * static_cast<float>(count_);
        return {sum, whole, sum - whole * count_, rest, near + rest * share_};
    }

    // The count times the covariance. About whole numbers near the means it is exact.
    CF_INLINE float scatter(uint32_t products, const Mean& a, const Mean& b) const {
        const auto about = static_cast<int32_t>(products - a.whole * b.sum - b.whole * a.rest);
        return static_cast<float>(about) - a.signed_rest * share_ * b.signed_rest;
    }

    uint32_t count_;
    float share_;
    float floor_; // the count times eps, in codes
};

} // namespace cf::guided
