// The luma of any format, in the format's own codes, for kernels and CPU loops alike. It is the
// first component of gray and YUV. Of RGB it is the weighted sum, which for integer samples is
// exact and rounded to nearest, ties up.
#pragma once

#include "filters/core/sample.h"
#include "filters/core/vector.h"

namespace cf {

// Of R, G and B. The standards give four decimals, so these are exact.
struct LumaWeights {
    static constexpr int whole = 10000;
    int part[3] = {2990, 5870, 1140}; // BT.601
};

// The part of a format that matters to its luma.
template <class SampleType, bool rgb, int samples_per_pixel = 1>
struct LumaLayout {
    using Sample = SampleType;
    using Value = decltype(+Sample{}); // int or float
    static constexpr bool is_rgb = rgb;
    static constexpr bool is_float = sizeof(Sample) == 4;
    static constexpr int pixel_samples = samples_per_pixel;
    // A Luma's `sum` over its value.
    static constexpr int sum_scale = is_rgb && !is_float ? LumaWeights::whole : 1;
};

// Calls visit(LumaLayout<...>{}) for a format whose samples are `Sample`s.
template <class Sample, class Visit>
CF_INLINE void with_luma_layout_of(const Format& format, const Visit& visit) {
    if (format.model != Model::rgb) {
        visit(LumaLayout<Sample, false>{});
    } else if (format.pixel_samples == 1) {
        visit(LumaLayout<Sample, true>{});
    } else if constexpr (sizeof(Sample) != 2) {
        if (format.pixel_samples == 3)
            visit(LumaLayout<Sample, true, 3>{});
        else
            visit(LumaLayout<Sample, true, 4>{});
    }
}

// Calls visit(LumaLayout<...>{}) for any format. There are ten, so keep `visit` to the reading.
template <class Visit>
CF_INLINE void with_luma_layout(const Format& format, const Visit& visit) {
    with_sample_type(format,
                     [&](auto sample) { with_luma_layout_of<decltype(sample)>(format, visit); });
}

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

#if CF_HAS_THREADS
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
#endif

private:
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

#if CF_HAS_THREADS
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
#endif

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

#if CF_HAS_THREADS
// N pixels of any format as Ts, under the terms of LumaRow::run.
template <class T, int N>
CF_DEVICE Vector<T, N> luma_run(const Image& image, int x, int y) {
    Vector<T, N> result{};
    with_luma_layout(image.format, [&](auto layout) {
        const auto run = LumaRow<decltype(layout)>(image, y).template run<N>(x);
        CF_UNROLL
        for (int i = 0; i < N; i++)
            result[i] = static_cast<T>(run[i].value());
    });
    return result;
}
#endif

} // namespace cf
