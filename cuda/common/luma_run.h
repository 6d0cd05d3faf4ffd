// SPDX-License-Identifier: LGPL-2.1-or-later
// The luma of neighbouring pixels, in wide loads.
#pragma once

#include "cuda/common/dot_products.h"
#include "filters/core/luma.h"

namespace cf {

template <class L>
class WideLumaRow : LumaRow<L> {
    using Row = LumaRow<L>;
    using Sample = typename L::Sample;
    using Row::packed, Row::planes, Row::terms, Row::plane_, Row::weight_, Row::weigh;

public:
    CF_DEVICE WideLumaRow(const Image& image, int y, const LumaWeights& weights = {})
        : Row(image, y, weights) {}

    // N pixels in wide loads. N is 4, 8 or 16, and divides `x`.
    template <int N>
    CF_DEVICE Vector<Luma<L>, N> run(int x) const {
        using Raw = Words<N * L::pixel_samples * sizeof(Sample) / sizeof(uint32_t)>;
        Raw raw[planes];
        CF_UNROLL
        for (int p = 0; p < planes; p++)
            raw[p] = load<Raw>(plane_[p] + x * L::pixel_samples);
        Vector<Luma<L>, N> result;
        CF_UNROLL
        for (int i = 0; i < N; i++) {
            if constexpr (packed && !L::is_float)
                result[i] = weigh_bytes(raw[0].word, i * L::pixel_samples);
            else
                result[i] = weigh([&](int term) {
                    return packed ? sample_in(raw[0].word, i * L::pixel_samples + term)
                                  : sample_in(raw[term % planes].word, i);
                });
        }
        return result;
    }

private:
    static CF_DEVICE Sample sample_in(const uint32_t* words, int i) {
        if constexpr (L::is_float)
            return bit_cast<float>(words[i]);
        else
            return static_cast<Sample>(words[i * sizeof(Sample) / 4] >> i * sizeof(Sample) % 4 * 8);
    }

    CF_DEVICE Luma<L> weigh_bytes(const uint32_t* words, int first_byte) const {
        const uint32_t pixel = permute_bytes(words[first_byte / 4], words[(first_byte + 2) / 4],
                                             0x3210 + 0x1111 * (first_byte % 4));
        const int last = terms == 4 ? weight_[terms - 1] : 0;
        return {static_cast<int>(
            dot_bytes_by_halves(pixel, weight_[0] | weight_[1] << 16, weight_[2] | last << 16))};
    }
};

// N pixels of any format as Ts, under the terms of WideLumaRow::run.
template <class T, int N>
CF_DEVICE Vector<T, N> luma_run(const Image& image, int x, int y) {
    Vector<T, N> result{};
    with_luma_layout(image.format, [&](auto layout) {
        const auto run = WideLumaRow<decltype(layout)>(image, y).template run<N>(x);
        CF_UNROLL
        for (int i = 0; i < N; i++)
            result[i] = static_cast<T>(run[i].value());
    });
    return result;
}

} // namespace cf
