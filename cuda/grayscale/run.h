// SPDX-License-Identifier: LGPL-2.1-or-later
// gray = black + (luma - in_min) (white - black) / (in_max - in_min)
//
// A thread reads a run of pixels in wide loads, and writes it in wide stores with its share of
// the chroma and the alpha. The plain kernel is for 8 bits with no scaling: it has few registers
// and no floating point, and so can take longer runs.
#pragma once

#include "cuda/common/gray_run.h"
#include "cuda/common/luma_run.h"
#include "cuda/grayscale/levels.h"

namespace cf::grayscale {

template <int N, class StoredAt>
CF_DEVICE StoredRun<N> run_of(const StoredAt& stored_at) {
    StoredRun<N> run;
    CF_UNROLL
    for (int i = 0; i < N; i++)
        run[i] = stored_at(i);
    return run;
}

template <class L, int N>
CF_DEVICE StoredRun<N> codes_of(const Vector<Luma<L>, N>& run) {
    return run_of<N>([&](int i) { return run[i].value(); });
}

// value_at(i) gives a float or a FloatPair, as above_black takes them.
template <bool from_float, class ValueAt>
CF_DEVICE StoredRun<any_pixels> rescaled(const Levels& levels, const FloatLevels& in_floats,
                                         const ValueAt& value_at) {
    const auto above = [&](int i) { return above_black(in_floats, value_at(i)); };
    if (levels.to_float)
        return run_of<any_pixels>(
            [&](int i) { return Levels::kept(level_of<from_float>(in_floats, above(i))); });
    return run_of<any_pixels>(
        [&](int i) { return levels.kept(nearest_code<from_float>(in_floats, above(i))); });
}

// The zero of alpha is always 0.
template <bool is_alpha, class L>
CF_DEVICE StoredRun<any_pixels> converted(const Levels& levels, const FloatLevels& in_floats,
                                          const Vector<Luma<L>, any_pixels>& run) {
    if (levels.keeps_codes)
        return run_of<any_pixels>([&](int i) { return levels.kept(run[i].value()); });
    if (sums_to_one_float<L> && (is_alpha || in_floats.has_whole_zero))
        return rescaled<L::is_float>(levels, in_floats,
                                     [&](int i) { return pair_of(run[i]).high; });
    return rescaled<L::is_float>(levels, in_floats, [&](int i) { return pair_of(run[i]); });
}

template <class L>
CF_DEVICE StoredRun<any_pixels> read_gray(const FloatJob& job, int x, int y) {
    const auto run = WideLumaRow<L>(job.input, y, job.weights).template run<any_pixels>(x);
    if (L::is_rgb || L::is_float || !job.reweighs)
        return converted<false>(job.gray, job.float_gray, run);
    const Format& format = job.input.format;
    Vector<FloatPair, any_pixels> lumas;
    CF_UNROLL
    for (int i = 0; i < any_pixels; i++) {
        lumas[i] = {static_cast<float>(run[i].sum), 0};
        CF_UNROLL
        for (int c = 1; c < 3; c++) {
            const auto sample = sample_at<typename L::Sample>(
                job.input, c, (x + i) >> format.log2_chroma_w, y >> format.log2_chroma_h);
            if constexpr (!L::is_float)
                lumas[i] =
                    plus_product(lumas[i], job.float_by_chroma[c - 1],
                                 static_cast<float>(code_of(sample, format) - job.neutral_chroma));
        }
    }
    return rescaled<false>(job.gray, job.float_gray, [&](int i) { return lumas[i]; });
}

template <int N, class Sample>
CF_DEVICE auto read_alpha(const Job& job, int x, int y) {
    const Format& format = job.input.format;
    const Sample* row = job.input.row<Sample>(alpha_component, y);
    Vector<Luma<LumaLayout<Sample, false>>, N> alpha;
    if (sizeof(Sample) == 1 && format.pixel_samples == 4) {
        const auto pixels = load<Words<N>>(row + 4 * x);
        CF_UNROLL
        for (int i = 0; i < N; i++)
            alpha[i].sum = pixels.word[i] >> 8 * format.position[alpha_component] & 0xFF;
    } else if (sizeof(Sample) == 4 && format.pixel_samples == 4) {
        CF_UNROLL
        for (int i = 0; i < N; i++)
            alpha[i].sum = row[4 * (x + i) + alpha_component];
    } else {
        Image plane = job.input;
        plane.data[0] = plane.data[alpha_component];
        plane.pitch[0] = plane.pitch[alpha_component];
        alpha = WideLumaRow<LumaLayout<Sample, false>>(plane, y).template run<N>(x);
    }
    return alpha;
}

// Calls visit(x, y) if the thread's N pixels start inside the picture.
template <int N, class Visit>
CF_DEVICE void at_own_run(const Job& job, const Visit& visit) {
    const int x = (block_x() * block_columns + thread_x()) * N;
    const int y = block_y() * block_rows + thread_y();
    if (x < job.input.width && y < job.input.height)
        visit(x, y);
}

template <class L>
CF_DEVICE void convert_any(const FloatJob& job) {
    at_own_run<any_pixels>(job, [&](int x, int y) {
        const auto gray = read_gray<L>(job, x, y);
        const auto alpha =
            job.keeps_alpha ? converted<true>(job.alpha, job.float_alpha,
                                              read_alpha<any_pixels, typename L::Sample>(job, x, y))
                            : opaque_run<any_pixels>(job.output.format);
        with_luma_layout(job.output.format, [&](auto layout) {
            write_gray_run<decltype(layout)>(job.output, x, y, gray, alpha);
        });
    });
}

CF_DEVICE void convert_plain(const Job& job) {
    at_own_run<plain_pixels>(job, [&](int x, int y) {
        StoredRun<plain_pixels> gray{};
        with_luma_layout_of<uint8_t>(job.input.format, [&](auto layout) {
            gray = codes_of(WideLumaRow<decltype(layout)>(job.input, y, job.weights)
                                .template run<plain_pixels>(x));
        });
        const auto alpha = job.keeps_alpha ? codes_of(read_alpha<plain_pixels, uint8_t>(job, x, y))
                                           : opaque_run<plain_pixels>(job.output.format);
        with_luma_layout_of<uint8_t>(job.output.format, [&](auto layout) {
            write_gray_run<decltype(layout)>(job.output, x, y, gray, alpha);
        });
    });
}

} // namespace cf::grayscale
