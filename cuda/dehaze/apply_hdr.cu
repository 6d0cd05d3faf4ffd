// SPDX-License-Identifier: LGPL-2.1-or-later
// The full-size pass of mode=auto for PQ and HLG.
#include "cuda/common/entry.h"
#include "cuda/dehaze/warp_coeffs.h"

namespace cf::dehaze {
namespace {

template <class L>
CF_DEVICE void solve_hdr(const Job& job, const Verdict& verdict, const WarpCoeffs& coeffs,
                         RunPair<L>& runs) {
    const HdrPixel pixel(job, verdict);
    Vector<float, 3> values[2][run_pixels];
    coeffs.for_each([&](int row, int i, const GuidedCoeffs& own) {
        const auto code = [&](int c) { return runs.at(job.input.format, c, row, i); };
        values[row][i] = pixel.change(job.colour, own, code(0), code(1), code(2));
    });
    const bool is_map = job.plan.output != Output::image;
    runs.change(
        job, verdict, [&](int c, int row, int i) { return values[row][i][c]; },
        [&](const Channel& to, float code, float value) {
            return is_map ? to.paint(code, value) : to.add(code, value);
        });
    runs.write(job.output);
}

} // namespace

CF_COLOUR_KERNELS(dehaze_apply_hdr, apply_threads, hdr_blocks_per_sm) {
    for_each_run_pair<L>(args, [&](const Verdict& verdict, const WarpCoeffs& coeffs, auto& runs) {
        solve_hdr(args.job, verdict, coeffs, runs);
    });
}

} // namespace cf::dehaze
