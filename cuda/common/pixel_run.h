// SPDX-License-Identifier: LGPL-2.1-or-later
// Eight neighbouring pixels of any colour format, moved in wide accesses and held as codes.
#pragma once

#include "cuda/common/thread_intrinsics.h"
#include "filters/core/layout.h"

namespace cf {

// N samples as they lie in memory.
template <class Sample, int N>
struct PackedSamples {
    static constexpr int per_word = sizeof(uint32_t) / sizeof(Sample);
    uint32_t word[N / per_word];

    static CF_DEVICE PackedSamples read(const Sample* global, const Format& format) {
        auto samples = load<PackedSamples>(global);
        samples.keep_codes(format);
        return samples;
    }

    // Drops the unused bits of samples as they were loaded.
    CF_DEVICE void keep_codes(const Format& format) {
        if constexpr (per_word == 2) {
            CF_UNROLL
            for (uint32_t& pair : word)
                pair = pair >> format.shift & format.max_code() * 0x10001U;
        }
    }

    CF_DEVICE void write(Sample* global, const Format& format) {
        if constexpr (per_word == 2) {
            CF_UNROLL
            for (uint32_t& pair : word)
                pair <<= format.shift;
        }
        store(global, *this);
    }

    // Planting the sample in the mantissa of 2^23 is far cheaper than a conversion.
    static CF_DEVICE float code_in(uint32_t bits, int index) {
        const uint32_t selector = per_word == 4 ? 0x7440 + index : 0x7410 + 0x22 * index;
        return bit_cast<float>(permute_bytes(bits, 0x4B000000, selector)) - 0x1p23f;
    }
    static CF_DEVICE uint32_t with_code(uint32_t bits, int index, float code) {
        const uint32_t selector =
            per_word == 4 ? 0x3210 + ((4 - index) << 4 * index) : (index == 0 ? 0x3254 : 0x5410);
        return permute_bytes(bits, bit_cast<uint32_t>(code + 0x1p23f), selector);
    }

    CF_DEVICE float get(int i) const { return code_in(word[i / per_word], i % per_word); }
    // Rounds a code that is already in range.
    CF_DEVICE void set(int i, float code) {
        word[i / per_word] = with_code(word[i / per_word], i % per_word, code);
    }
};

template <int N>
struct PackedSamples<float, N> {
    float value[N];

    static CF_DEVICE PackedSamples read(const float* global, const Format& /*format*/) {
        return load<PackedSamples>(global);
    }
    CF_DEVICE void write(float* global, const Format& /*format*/) { store(global, *this); }

    CF_DEVICE float get(int i) const { return value[i]; }
    // NaN and infinity stay.
    CF_DEVICE void set(int i, float code) { value[i] = is_finite(value[i]) ? code : value[i]; }
};

template <class L>
class PixelRun {
public:
    static constexpr int chroma_samples = run_pixels >> L::log2_chroma_w;

    // `x` is a multiple of run_pixels. Both rows of a 4:2:0 pair have the same chroma, so one of
    // them may leave it out.
    CF_DEVICE void read(const Image& image, int x, int y, bool with_chroma = true) {
        const Format& format = image.format;
        first_ = First::read(image.row<Sample>(0, y) + x * L::pixel_samples, format);
        if constexpr (L::packing != Packing::packed) {
            if (!with_chroma)
                return;
            CF_UNROLL
            for (int p = 0; p < chroma_planes; p++)
                chroma_[p] = Chroma::read(chroma_address(image, p, x, y), format);
        }
    }

    CF_DEVICE void write(const Image& image, int x, int y, bool with_chroma = true) {
        first_.write(image.row<Sample>(0, y) + x * L::pixel_samples, image.format);
        if constexpr (L::packing != Packing::packed) {
            if (!with_chroma)
                return;
            CF_UNROLL
            for (int p = 0; p < chroma_planes; p++)
                chroma_[p].write(chroma_address(image, p, x, y), image.format);
        }
    }

    // Sample i of component c: for subsampled chroma, i runs to chroma_samples.
    CF_DEVICE float get(const Format& format, int c, int i) const {
        if constexpr (is_word_a_pixel)
            return First::code_in(first_.word[i], format.position[c]);
        else if constexpr (L::packing == Packing::packed)
            return is_rgb_order(format) ? first_.get(L::pixel_samples * i + c)
                                        : first_.get(L::pixel_samples * i + 2 - c);
        else if (c == 0)
            return first_.get(i);
        else
            return semiplanar ? chroma_[0].get(2 * i + c - 1) : chroma_[c - 1].get(i);
    }

    // Leaves a packed pixel's alpha or padding as it was read.
    CF_DEVICE void set(const Format& format, int c, int i, float code) {
        if constexpr (is_word_a_pixel) {
            first_.word[i] = First::with_code(first_.word[i], format.position[c], code);
        } else if constexpr (L::packing == Packing::packed) {
            if (is_rgb_order(format))
                first_.set(L::pixel_samples * i + c, code);
            else
                first_.set(L::pixel_samples * i + 2 - c, code);
        } else if (c == 0) {
            first_.set(i, code);
        } else if constexpr (semiplanar) {
            chroma_[0].set(2 * i + c - 1, code);
        } else {
            chroma_[c - 1].set(i, code);
        }
    }

    // The same as get, with floats held to 0..1.
    CF_DEVICE float bounded(const Format& format, int c, int i) const {
        return L::is_float ? saturate(get(format, c, i)) : get(format, c, i);
    }
    // That at pixel i, with subsampled chroma repeated.
    CF_DEVICE float at(const Format& format, int c, int i) const {
        return bounded(format, c, c == 0 ? i : i >> L::log2_chroma_w);
    }

private:
    using Sample = typename L::Sample;
    static constexpr bool semiplanar = L::packing == Packing::semiplanar;
    // Only then may alpha come first. Wider pixels are RGB or BGR, with any alpha last.
    static constexpr bool is_word_a_pixel = L::pixel_samples == 4 && sizeof(Sample) == 1;
    static constexpr int chroma_planes = semiplanar ? 1 : 2;
    using First = PackedSamples<Sample, run_pixels * L::pixel_samples>;
    using Chroma = PackedSamples<Sample, chroma_samples * 2 / chroma_planes>;

    // There is no BGR of floats.
    static CF_DEVICE bool is_rgb_order(const Format& format) {
        return L::is_float || format.position[0] == 0;
    }

    static CF_DEVICE Sample* chroma_address(const Image& image, int plane, int x, int y) {
        return image.row<Sample>(1 + plane, y >> image.format.log2_chroma_h) +
               (semiplanar ? x : x >> L::log2_chroma_w);
    }

    First first_{};
    Chroma chroma_[chroma_planes]{};
};

} // namespace cf
