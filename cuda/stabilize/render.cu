// SPDX-License-Identifier: LGPL-2.1-or-later
// A thread makes a few pixels of one column, so a warp reads along rows.
#include "cuda/common/entry.h"
#include "filters/stabilize/math/kernels.h"

namespace cf::stabilize {
namespace {

// With the count of channels known, a row's samples lie at constant offsets.
template <class Sample, int known_channels>
CF_DEVICE void render_column(const Render& job, const Matrix& mapping, int x, int top, int end) {
    const int channels = known_channels ? known_channels : job.channels;
    CF_NO_UNROLL
    for (int y = top; y < end; y++) {
        const Source source = job.source_of(mapping, x, y);
        Sample* const pixel = job.to_row<Sample>(y) + x * channels;
        if (!job.is_inside(source)) {
            CF_NO_UNROLL
            for (int c = 0; c < channels; c++)
                pixel[c] = job.blend<Sample>(source.fraction, [&](int i, int j) {
                    return job.nearest<Sample>(c, source.x + i, source.y + j);
                });
            continue;
        }
        Sample results[4];
        CF_UNROLL
        for (int c = 0; c < 4; c++)
            if (c < channels)
                results[c] = job.blend<Sample>(source.fraction, [&](int i, int j) {
                    return (job.from_row<Sample>(source.y + j) +
                            source.x * channels)[i * channels + c];
                });
        CF_UNROLL
        for (int c = 0; c < 4; c++)
            if (c < channels)
                pixel[c] = results[c];
    }
}

template <class Sample>
CF_DEVICE void render(const Render& job) {
    const int x = block_x() * render_columns + thread_x();
    const int top = (block_y() * render_thread_rows + thread_y()) * rows_per_thread;
    const int end = min(top + rows_per_thread, job.height);
    if (x >= job.width)
        return;
    const View view = *job.view;
    if (view.crop == 0) {
        for (int y = top; y < end; y++) {
            CF_NO_UNROLL
            for (int i = x * job.channels; i < (x + 1) * job.channels; i++)
                job.to_row<Sample>(y)[i] = job.from_row<Sample>(y)[i];
        }
    } else if (job.channels == 1) {
        render_column<Sample, 1>(job, view.mapping, x, top, end);
    } else if (job.channels == 2) {
        render_column<Sample, 2>(job, view.mapping, x, top, end);
    } else {
        render_column<Sample, 0>(job, view.mapping, x, top, end);
    }
}

constexpr int render_threads = render_columns * render_thread_rows;

} // namespace

CF_KERNEL(stabilize_render_8, render_threads, 4) {
    render<uint8_t>(args);
}
CF_KERNEL(stabilize_render_16, render_threads, 4) {
    render<uint16_t>(args);
}
CF_KERNEL(stabilize_render_float, render_threads, 4) {
    render<float>(args);
}

} // namespace cf::stabilize
