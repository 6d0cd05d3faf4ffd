// SPDX-License-Identifier: LGPL-2.1-or-later
// The frame's view, on a GPU. Every block looks for it, which costs less than another
// launch: a few cells show that most frames are not dim and have no bars.
#pragma once

#include "cuda/dehaze/banner_glance.h"

namespace cf::dehaze {

class ViewSearch {
public:
    // Starts the loads. The caller may then start any of its own that need no view.
    CF_DEVICE explicit ViewSearch(const EstimateArgs& args) : args_(args), banners_(args) {
        if (!glances())
            return;
        const Mean* const cell = BarSearch(args.shrunk.means, args.grid, side())
                                     .cell_at(0, static_cast<int>(glancer() % BarSearch::samples));
        // One wide load would have a spare register, and its next use would wait for the load.
        const auto first_two = load<Vector<float, 2>>(cell);
        outer_ = {{first_two[0], first_two[1], load<float>(cell->colour.value + 2)}};
        peak_ = load<float>(args.shrunk.peaks +
                            middle_of(static_cast<int>(glancer()), glancers, args.grid.cells()));
        load_here(outer_);
        load_here(peak_);
    }

    // For the whole block.
    CF_DEVICE View finish() const {
        CF_SHARED OfSides spreads;
        CF_SHARED OfSides peaks;
        if (glances()) {
            const auto greater = [](float a, float b) { return max(a, b); };
            const Rgb middle =
                shuffle(outer_, lane() - lane() % BarSearch::samples + BarSearch::middle);
            const float spread =
                reduce_warp<BarSearch::samples>(BarSearch::distance(outer_, middle), greater);
            const float peak = reduce_warp<BarSearch::samples>(peak_, greater);
            if (glancer() % BarSearch::samples == 0) {
                spreads.of[side()] = spread;
                peaks.of[side()] = peak;
            }
        }
        banners_.share();
        sync_block();
        const OfSides spread = read_whole(&spreads);
        const OfSides peak = read_whole(&peaks);
        View view{0, 0, args_.grid.width, args_.grid.height, 1, {}};
        if (greatest_of_four(peak.of[0], peak.of[1], peak.of[2], peak.of[3]) < least_lit_peak &&
            args_.colour.transfer == Transfer::sdr)
            view.white = find_white();
        const float least = min(min(spread.of[0], spread.of[1]), min(spread.of[2], spread.of[3]));
        if (BarSearch::is_alike(least, view.white))
            view = inside_bars(spreads, view.white);
        view.banners = banners_.finish(view);
        return view;
    }

private:
    struct alignas(16) OfSides {
        float of[BarSearch::sides];
    };

    // The threads that take the outermost lines. In most blocks they have nothing else to do.
    static constexpr int glancers = BarSearch::sides * BarSearch::samples;
    static CF_DEVICE unsigned glancer() { return thread_x() - (measure_threads - 2 * glancers); }
    static CF_DEVICE bool glances() { return glancer() < glancers; }
    static CF_DEVICE int side() { return static_cast<int>(glancer() / BarSearch::samples); }

    CF_DEVICE float find_white() const {
        float peak = 0;
        CF_UNROLL_OPEN(8)
        for (int i = thread_x(); i < args_.grid.cells(); i += measure_threads)
            peak = args_.shrunk.peaks[i] > peak ? args_.shrunk.peaks[i] : peak;
        return white_for(reduce_block(peak, [](float a, float b) { return max(a, b); }),
                         Transfer::sdr);
    }

    // Two lanes take one line of one side.
    CF_DEVICE View inside_bars(const OfSides& spreads, float white) const {
        constexpr int half = BarSearch::samples / 2;
        constexpr int side_threads = 2 * BarSearch::most_lines;
        constexpr int side_warps = side_threads / warp_size;
        static_assert(BarSearch::sides * side_threads <= measure_threads);
        CF_SHARED int depths[BarSearch::sides][side_warps];
        if (const int side = thread_x() / side_threads; side < BarSearch::sides) {
            const int line = thread_x() % side_threads / 2;
            BarSearch::Counts counts{};
            if (BarSearch::is_alike(spreads.of[side], white))
                counts = BarSearch(args_.shrunk.means, args_.grid, side)
                             .counts_at(line, white, lane() % 2 * half, half);
            counts = counts + shuffle(counts, lane() ^ 1);
            const int depth = reduce_warp(BarSearch::depth_of(line, counts),
                                          [](int a, int b) { return max(a, b); });
            if (lane() == 0)
                depths[side][2 * line / warp_size] = depth;
        }
        sync_block();
        int bars[BarSearch::sides] = {};
        CF_UNROLL
        for (int i = 0; i < BarSearch::sides * side_warps; i++)
            bars[i / side_warps] =
                max(bars[i / side_warps], depths[i / side_warps][i % side_warps]);
        return view_inside(args_.grid, bars, white);
    }

    const EstimateArgs& args_;
    const BannerGlance banners_;
    Rgb outer_{};
    float peak_ = 0;
};

} // namespace cf::dehaze
