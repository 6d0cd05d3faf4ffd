// The full-size pass of mode=auto for PQ and HLG. It takes longer to compile than all the rest of
// the mode, so it is a module of its own, which SDR streams never load.
#include "cuda/dehaze/warp_ramps.h"

namespace cf::dehaze {
namespace {

template <class L>
CF_DEVICE void solve_hdr(const Job& job, const Scene& scene, const WarpRamps& ramps,
                         Tile<L>& tile) {
    const HdrPixel pixel(job, scene);
    Vector<float, 3> values[2][run_pixels];
    ramps.for_each([&](int row, int i, const Ramp& ramp) {
        const auto code = [&](int c) { return tile.at(job.input.format, c, row, i); };
        values[row][i] = pixel.change(job.colour, ramp, code(0), code(1), code(2));
    });
    const bool is_map = job.settings.output != Output::image;
    tile.change(
        job, scene, [&](int c, int row, int i) { return values[row][i][c]; },
        [&](const Channel& to, float code, float value) {
            return is_map ? to.paint(code, value) : to.add(code, value);
        });
    tile.write(job.output);
}

} // namespace

CF_KERNEL_MIN_BLOCKS(dehaze_apply_hdr, apply_threads, hdr_blocks_each, ApplyArgs) {
    for_each_tile(args, [&](const Scene& scene, const WarpRamps& ramps, auto& tile) {
        solve_hdr(args.job, scene, ramps, tile);
    });
}

} // namespace cf::dehaze
