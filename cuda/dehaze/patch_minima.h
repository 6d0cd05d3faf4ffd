// SPDX-License-Identifier: LGPL-2.1-or-later
// mode=classic's minimum over the patch: a pass along the rows, and one down the columns.
#pragma once

#include "cuda/common/pixel_run.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze::classic {

CF_DEVICE float lesser(float first, float second) {
    return min(first, second);
}
template <class T>
CF_DEVICE Vector<T, quad> lesser(Vector<T, quad> first, Vector<T, quad> second) {
    CF_UNROLL
    for (int i = 0; i < quad; i++)
        first[i] = min(first[i], second[i]);
    return first;
}

// minima[i] is the least of at(i - radius) to at(i + radius). Neighbouring windows share all but
// their ends, so each value is read once.
template <int KnownRadius, class T, int N, class At>
CF_DEVICE void minima_within(int any_radius, const At& at, T (&minima)[N]) {
    const int radius = KnownRadius > 0 ? KnownRadius : any_radius;
    if (2 * radius + 1 < N) {
        CF_UNROLL
        for (int i = 0; i < N; i++) {
            minima[i] = at(i - radius);
            CF_NO_UNROLL
            for (int offset = 1 - radius; offset <= radius; offset++)
                minima[i] = lesser(minima[i], at(i + offset));
        }
        return;
    }
    minima[N - 1] = at(radius);
    for (int offset = N - 1 - radius; offset < radius; offset++)
        minima[N - 1] = lesser(minima[N - 1], at(offset));
    CF_UNROLL
    for (int i = N - 2; i >= 0; i--)
        minima[i] = lesser(minima[i + 1], at(i - radius));
    T after = at(radius + 1);
    CF_UNROLL
    for (int i = 1; i < N; i++) {
        if (i > 1)
            after = lesser(after, at(radius + i));
        minima[i] = lesser(minima[i], after);
    }
}

// With the radius known, the loads go out together and their places need no arithmetic. Were it
// an argument, clang would merge the two calls.
template <class T, int N, class At>
CF_DEVICE void window_minima(int radius, const At& at, T (&minima)[N]) {
    if (radius == usual_patch_radius)
        minima_within<usual_patch_radius>(radius, at, minima);
    else
        minima_within<0>(radius, at, minima);
}

// A block takes a strip of one row, and each thread a run. value_of(colour) is what the minimum is
// taken of, and write(x, y, minima, guide) takes the run's results.
template <class L, class Value, class Write>
CF_DEVICE void row_minima(const Args& args, const Value& value_of, const Write& write) {
    // Runs of padding on each side spare every read a test.
    constexpr int margin = max_radius / run_pixels + 2;
    constexpr float outside = 2; // above every value
    CF_SHARED float values[run_pixels][row_threads + 2 * margin];
    const Image& input = args.job.input;
    const BoxShape& shape = args.rows;
    const int begin = block_x() * shape.strip_columns;
    const int x = max(begin - shape.halo, 0) + thread_x() * run_pixels;
    const int y = block_y();

    Vector<float, run_pixels> own;
    Vector<uint32_t, run_pixels> guide;
    PixelRun<L> run;
    if (x < shape.width)
        run.read(input, x, y);
    CF_UNROLL
    for (int i = 0; i < run_pixels; i++) {
        const auto code = [&](int c) { return run.at(input.format, c, i); };
        const Rgb colour = args.job.colour.rgb(code(0), code(1), code(2));
        own[i] = value_of(colour);
        guide[i] = guide_of(colour);
    }
    CF_UNROLL
    for (int i = 0; i < run_pixels; i++)
        values[i][margin + thread_x()] = x + i < shape.width ? own[i] : outside;
    if (thread_x() < margin)
        for (auto& column : values)
            column[thread_x()] = column[margin + row_threads + thread_x()] = outside;
    sync_block();
    if (x < begin || x >= min(begin + shape.strip_columns, shape.width))
        return;

    window_minima(
        shape.radius,
        [&](int offset) {
            const auto index = static_cast<unsigned>(margin * run_pixels + offset);
            return values[index % run_pixels][index / run_pixels + thread_x()];
        },
        own.value);
    write(x, y, own, guide);
}

// A thread takes a quad of columns down column_rows rows, and calls take(x, y, minima) for each.
template <class T, class Take>
CF_DEVICE void column_minima(const BoxShape& shape, Plane<T> rows, const Take& take) {
    const int x = (block_x() * column_threads + thread_x()) * quad;
    // The last rows were written last, and are still in the cache.
    const int top = align_up(shape.height, column_rows) - (block_y() + 1) * column_rows;
    if (x >= shape.width)
        return;
    Vector<T, quad> minima[column_rows];
    window_minima(
        shape.radius,
        [&](int offset) {
            return load<Vector<T, quad>>(rows.row(clamp(top + offset, 0, shape.height - 1)) + x);
        },
        minima);
    CF_UNROLL
    for (int i = 0; i < column_rows; i++)
        if (top + i < shape.height)
            take(x, top + i, minima[i]);
}

} // namespace cf::dehaze::classic
