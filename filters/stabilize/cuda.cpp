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

int preload(tracker::Tracker<Gpu>& tracker, const Format& format, Mode mode) {
    using namespace kernel;
    const KernelName smooth[] = {stabilize_take_matches, stabilize_fit, render_kernel(format),
                                 stabilize_smooth};
    const KernelName lock[] = {stabilize_take_matches, stabilize_fit, render_kernel(format),
                               stabilize_lock, stabilize_renew_key};
    return mode == Mode::lock ? tracker.preload(lock) : tracker.preload(smooth);
}

int render(Gpu& gpu, const Render& job) {
    return gpu.launch(render_kernel(job.format),
                      {ceil_div(job.width, render_columns),
                       ceil_div(job.height, render_thread_rows * rows_per_thread)},
                      {render_columns, render_thread_rows}, job);
}

} // namespace cf::stabilize
