// SPDX-License-Identifier: LGPL-2.1-or-later
// The full-size pass of mode=auto: t = slope luma + offset, with the cells' coefficients
// interpolated, and J = (I - A) / t + A.
#include "cuda/common/entry.h"
#include "cuda/dehaze/warp_coeffs.h"

namespace cf::dehaze {
namespace {

template <class L>
CF_DEVICE void solve_sdr(const Job& job, const Verdict& verdict, const WarpCoeffs& coeffs,
                         RunPair<L>& runs) {
    const Format& format = job.input.format;
    const Transmission transmission(job, verdict);
    const bool is_map = job.plan.output != Output::image;
    const auto walk = [&](const auto& visit) {
        coeffs.for_each([&](int row, int i, const GuidedCoeffs& own) {
            const auto code = [&](int c) { return runs.at(format, c, row, i); };
            const float luma = L::may_be_rgb && format.model == Model::rgb
                                   ? transmission.luma(code(0), code(1), code(2))
                                   : transmission.luma(code(0));
            const float t = transmission.at(own, luma);
            visit(row, i,
                  is_map ? Change{{t, 0}} : transmission.change(t, luma, job.plan.adds_haze));
        });
    };
    runs.change_in_turn(
        job, verdict, walk, [&](const Channel& to, float code, const Change& change) {
            return is_map ? to.paint(code, change[0]) : to.solve(code, change[0], change[1]);
        });
    runs.write(job.output);
}

template <class L>
CF_DEVICE void apply_sdr(const ApplyArgs& args) {
    for_each_run_pair<L>(args, [&](const Verdict& verdict, const WarpCoeffs& coeffs, auto& runs) {
        solve_sdr(args.job, verdict, coeffs, runs);
    });
}

} // namespace

CF_COLOUR_KERNELS(dehaze_apply, apply_threads, is_wide<L> ? hdr_blocks_per_sm : sdr_blocks_per_sm) {
    apply_sdr<L>(args);
}

} // namespace cf::dehaze
