// SPDX-License-Identifier: LGPL-2.1-or-later
// gray = black + (luma - in_min) (white - black) / (in_max - in_min)
//
// A thread reads a run of pixels in wide loads, and writes it in wide stores with its share of
// the chroma and the alpha. The plain kernel is for 8 bits with no scaling: it has few registers
// and no floating point, and so can take longer runs.
#pragma once

#include "cuda/common/gray_run.h"
#include "cuda/common/luma_run.h"
#include "filters/grayscale/math/kernels.h"

namespace cf::grayscale {

template <int N, class StoredAt>
CF_DEVICE StoredRun<N> run_of(const StoredAt& stored_at) {
    StoredRun<N> run;
    CF_UNROLL
    for (int i = 0; i < N; i++)
        run[i] = stored_at(i);
    return run;
}

template <bool plain, class L, int N>
CF_DEVICE StoredRun<N> convert(const Levels& levels, const Vector<Luma<L>, N>& run) {
    if constexpr (plain)
        return run_of<N>([&](int i) { return run[i].value(); });
    if (levels.keeps_codes)
        return run_of<N>([&](int i) { return levels.kept(run[i].value()); });
    if (levels.to_float)
        return run_of<N>([&](int i) { return levels.as_float(run[i].sum); });
    return run_of<N>([&](int i) { return levels.as_code(run[i].sum); });
}

template <bool plain, int N, class L>
CF_DEVICE StoredRun<N> read_gray(const Job& job, int x, int y) {
    if (!plain && !L::is_rgb && !L::is_float && job.reweighs)
        return run_of<N>([&](int i) { return job.reweighed(x + i, y); });
    return convert<plain>(job.gray, WideLumaRow<L>(job.input, y, job.weights).template run<N>(x));
}

template <bool plain, int N, class Sample>
CF_DEVICE StoredRun<N> read_alpha(const Job& job, int x, int y) {
    if (!job.keeps_alpha)
        return opaque_run<N>(job.output.format);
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
    return convert<plain>(job.alpha, alpha);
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
CF_DEVICE void convert_any(const Job& job) {
    at_own_run<any_pixels>(job, [&](int x, int y) {
        const auto gray = read_gray<false, any_pixels, L>(job, x, y);
        const auto alpha = read_alpha<false, any_pixels, typename L::Sample>(job, x, y);
        with_luma_layout(job.output.format, [&](auto layout) {
            write_gray_run<decltype(layout)>(job.output, x, y, gray, alpha);
        });
    });
}

CF_DEVICE void convert_plain(const Job& job) {
    at_own_run<plain_pixels>(job, [&](int x, int y) {
        StoredRun<plain_pixels> gray{};
        with_luma_layout_of<uint8_t>(job.input.format, [&](auto layout) {
            gray = read_gray<true, plain_pixels, decltype(layout)>(job, x, y);
        });
        const auto alpha = read_alpha<true, plain_pixels, uint8_t>(job, x, y);
        with_luma_layout_of<uint8_t>(job.output.format, [&](auto layout) {
            write_gray_run<decltype(layout)>(job.output, x, y, gray, alpha);
        });
    });
}

} // namespace cf::grayscale
