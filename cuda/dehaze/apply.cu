// SPDX-License-Identifier: LGPL-2.1-or-later
// The full-size pass of mode=auto: t = slope luma + offset, with the cells' coefficients
// interpolated, and J = (I - A) / t + A.
#include "cuda/common/entry.h"
#include "cuda/dehaze/warp_coeffs.h"

namespace cf::dehaze {
namespace {

template <class L>
CF_DEVICE void solve_sdr(const Job& job, const Scene& scene, const WarpCoeffs& coeffs,
                         RunPair<L>& runs) {
    const Format& format = job.input.format;
    const Transmission transmission(job, scene);
    float map[2][run_pixels];
    coeffs.for_each([&](int row, int i, const GuidedCoeffs& own) {
        const auto code = [&](int c) { return runs.at(format, c, row, i); };
        map[row][i] = transmission.at(own, L::may_be_rgb && format.model == Model::rgb
                                               ? transmission.luma(code(0), code(1), code(2))
                                               : transmission.luma(code(0)));
    });
    runs.finish(job, scene, map);
}

template <class L>
CF_DEVICE void apply_sdr(const ApplyArgs& args) {
    for_each_run_pair<L>(args, [&](const Scene& scene, const WarpCoeffs& coeffs, auto& runs) {
        solve_sdr(args.job, scene, coeffs, runs);
    });
}

} // namespace

CF_COLOUR_KERNELS(dehaze_apply, apply_threads, is_wide<L> ? hdr_blocks_per_sm : sdr_blocks_per_sm) {
    apply_sdr<L>(args);
}

// For removing haze from the picture itself.
CF_KERNEL(dehaze_apply_nv12, apply_threads, sdr_blocks_per_sm) {
    ApplyArgs known = args;
    Job& job = known.job;
    assume_sdr_nv12(job.input.format, job.colour);
    job.output.format = job.input.format;
    job.plan.output = Output::image;
    job.plan.adds_haze = false;
    apply_sdr<layout::Semiplanar8>(known);
}

} // namespace cf::dehaze
