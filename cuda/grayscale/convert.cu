// gray = black + (luma - in_min) (white - black) / (in_max - in_min)
//
// A thread reads a run of pixels in wide loads, and writes it in wide stores with its share of
// the chroma and the alpha. The plain kernel is for 8 bits with no scaling: it has few registers
// and no floating point, and so can take longer runs.
#include "filters/grayscale/math/job.h"

namespace cf::grayscale {
namespace {

template <bool plain, class Visit>
CF_DEVICE void with_layout(const Format& format, const Visit& visit) {
    if constexpr (plain)
        with_luma_layout_of<uint8_t>(format, visit);
    else
        with_luma_layout(format, visit);
}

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

template <bool plain, int N>
CF_DEVICE StoredRun<N> read_gray(const Job& job, int x, int y) {
    if (!plain && job.reweighs)
        return run_of<N>([&](int i) { return job.reweighed(x + i, y); });
    StoredRun<N> gray{};
    with_layout<plain>(job.input.format, [&](auto layout) {
        const LumaRow<decltype(layout)> row(job.input, y, job.weights);
        gray = convert<plain>(job.gray, row.template run<N>(x));
    });
    return gray;
}

template <bool plain, int N, class Sample>
CF_DEVICE StoredRun<N> read_alpha_of(const Job& job, int x, int y) {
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
        alpha = LumaRow<LumaLayout<Sample, false>>(plane, y).template run<N>(x);
    }
    return convert<plain>(job.alpha, alpha);
}

template <bool plain, int N>
CF_DEVICE StoredRun<N> read_alpha(const Job& job, int x, int y) {
    StoredRun<N> alpha = opaque_run<N>(job.output.format);
    if (!job.keeps_alpha)
        return alpha;
    if constexpr (plain)
        alpha = read_alpha_of<plain, N, uint8_t>(job, x, y);
    else
        with_sample_type(job.input.format, [&](auto sample) {
            alpha = read_alpha_of<plain, N, decltype(sample)>(job, x, y);
        });
    return alpha;
}

template <bool plain, int N>
CF_DEVICE void convert_run(const Job& job) {
    const int x = (block_x() * block_columns + thread_x()) * N;
    const int y = block_y() * block_rows + thread_y();
    if (x >= job.input.width || y >= job.input.height)
        return;
    const StoredRun<N> gray = read_gray<plain, N>(job, x, y);
    const StoredRun<N> alpha = read_alpha<plain, N>(job, x, y);
    with_layout<plain>(job.output.format, [&](auto layout) {
        write_gray_run<decltype(layout)>(job.output, x, y, gray, alpha);
    });
}

} // namespace

CF_KERNEL(grayscale_plain, block_threads, Job) {
    convert_run<true, plain_pixels>(args);
}

CF_KERNEL(grayscale_any, block_threads, Job) {
    convert_run<false, any_pixels>(args);
}

} // namespace cf::grayscale
