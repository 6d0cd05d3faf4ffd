// SPDX-License-Identifier: LGPL-2.1-or-later
// Writes neighbouring pixels of any format as neutral gray, in wide stores.
#pragma once

#include "cuda/common/thread_intrinsics.h"
#include "filters/core/gray.h"

namespace cf {

// Samples as they lie in memory: a code with its shift, or the bits of a float.
template <int N>
using StoredRun = Vector<uint32_t, N>;

// Writes sample_at(0) to sample_at(N - 1).
template <int N, class Sample, class SampleAt>
CF_DEVICE void store_samples(Sample* global, const SampleAt& sample_at) {
    constexpr int bytes = sizeof(Sample);
    constexpr int per_word = sizeof(uint32_t) / bytes;
    Words<(N + per_word - 1) / per_word> words{};
    CF_UNROLL
    for (int i = 0; i < N; i++)
        words.word[i / per_word] += sample_at(i) << i % per_word * bytes * 8;
    if constexpr (N < per_word)
        *reinterpret_cast<uint16_t*>(global) = static_cast<uint16_t>(words.word[0]);
    else
        store(global, words);
}

template <int N, class Sample>
CF_DEVICE void write_neutral_chroma(const Image& image, int x, int y) {
    const Format& format = image.format;
    if (format.model != Model::yuv || (y & format.log2_chroma_h) != 0)
        return;
    y >>= format.log2_chroma_h;
    const auto neutral = [&](int /*i*/) { return stored_neutral_chroma(format); };
    if (format.packing == Packing::semiplanar) {
        store_samples<N>(image.row<Sample>(1, y) + x, neutral);
        return;
    }
    CF_UNROLL
    for (int c = 1; c < 3; c++) {
        if (format.log2_chroma_w == 0)
            store_samples<N>(image.row<Sample>(c, y) + x, neutral);
        else
            store_samples<N / 2>(image.row<Sample>(c, y) + x / 2, neutral);
    }
}

// N is 4, 8 or 16, and divides `x`. `alpha` fills padding too.
template <class L, int N>
CF_DEVICE void write_gray_run(const Image& image, int x, int y, const StoredRun<N>& gray,
                              const StoredRun<N>& alpha) {
    using Sample = typename L::Sample;
    constexpr int samples = L::pixel_samples;
    if constexpr (samples == 4) {
        Sample* pixels = image.row<Sample>(0, y) + 4 * x;
        if constexpr (L::is_float)
            store_samples<4 * N>(pixels,
                                 [&](int i) { return i % 4 == 3 ? alpha[i / 4] : gray[i / 4]; });
        else
            store_samples<N>(reinterpret_cast<uint32_t*>(pixels), [&](int i) {
                return packed_gray(image.format.position[alpha_component], gray[i], alpha[i]);
            });
    } else {
        CF_UNROLL
        for (int c = 0; c < (L::is_rgb && samples == 1 ? 3 : 1); c++)
            store_samples<samples * N>(image.row<Sample>(c, y) + samples * x,
                                       [&](int i) { return gray[i / samples]; });
        if constexpr (!L::is_rgb && !L::is_float)
            write_neutral_chroma<N, Sample>(image, x, y);
        if (samples == 1 && image.format.has_alpha)
            store_samples<N>(image.row<Sample>(alpha_component, y) + x,
                             [&](int i) { return alpha[i]; });
    }
}

template <int N>
CF_DEVICE StoredRun<N> opaque_run(const Format& format) {
    StoredRun<N> run;
    CF_UNROLL
    for (uint32_t& sample : run.value)
        sample = stored_opaque(format);
    return run;
}

} // namespace cf
