// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/stabilize/stabilize.h"

namespace cf::stabilize {
namespace {

const Kernel<Render>& render_kernel(const Format& format) {
    return format.sample_bytes == 1   ? kernel::stabilize_render_8
           : format.sample_bytes == 2 ? kernel::stabilize_render_16
                                      : kernel::stabilize_render_float;
}

} // namespace

int preload(tracker::Tracker<Gpu>& tracker, const Format& format) {
    const KernelName names[] = {kernel::stabilize_fit, kernel::stabilize_steer,
                                kernel::stabilize_renew_key, render_kernel(format)};
    return tracker.preload(names);
}

int render(Gpu& gpu, const Render& job) {
    return gpu.launch(render_kernel(job.format),
                      {ceil_div(job.width, render_columns),
                       ceil_div(job.height, render_thread_rows * rows_per_thread)},
                      {render_columns, render_thread_rows}, job);
}

} // namespace cf::stabilize
