// SPDX-License-Identifier: LGPL-2.1-or-later
// The frame's banners, on a GPU. Each thread of a block takes one sample of one line.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

class BannerGlance {
public:
    // Starts the load.
    CF_DEVICE explicit BannerGlance(const EstimateArgs& args)
        : search_(args.grid, is_lower()),
          own_(load<Mean>(args.findings->samples.banners.of_row[search_.row_of(line())] +
                          sample())) {
        load_here(own_);
    }

    // For the whole block, which then waits at sync_block.
    CF_DEVICE void share() const { write_whole(samples() + thread_x(), own_); }

    // For the whole block.
    CF_DEVICE Banners finish(const View& view) const {
        const auto colour_at = [&](int thread) {
            return read_whole(samples() + clamp(thread, 0, measure_threads - 1)).colour;
        };
        const int centre = thread_x() - sample() + BannerSearch::middle;
        constexpr int step = BannerSearch::reach * BannerSearch::samples;
        const uint32_t marks = reduce_warp<BannerSearch::samples>(
            BannerSearch::marks_of(colour_at(centre), colour_at(thread_x()),
                                   colour_at(thread_x() - step), colour_at(thread_x() + step),
                                   view.white),
            [](uint32_t a, uint32_t b) { return a + b; });
        if (!sync_block_any(BannerSearch::may_be_edge(marks)))
            return {};

        const Banner edges = search_.edges_at(line(), marks, view);
        const Banners all = outermost_in_block<0>(edges);
        const int outer = search_.outer_line(is_lower() ? all.in_half[1] : all.in_half[0]);
        const float apart = BarSearch::distance(
            colour_at(centre), colour_at(centre + (outer - line()) * BannerSearch::samples));
        Banners own = outermost_in_block<1>(
            search_.goes_with(outer, line(), apart, view.white) ? edges : BannerSearch::no_edges());
        CF_UNROLL
        for (Banner& banner : own.in_half)
            banner = search_.may_be_banner(banner) ? banner : Banner{};
        return own;
    }

private:
    static constexpr int half_threads = BannerSearch::most_lines * BannerSearch::samples;
    static constexpr int half_warps = half_threads / warp_size;
    static_assert(Banners::halves * half_threads == measure_threads);
    static_assert(measure_threads * sizeof(Mean) <= measure_shared_bytes);

    // Over the lanes that lie a multiple of `Apart` from each other.
    template <int Apart>
    static CF_DEVICE Banner outermost_from(Banner edges) {
        CF_UNROLL
        for (int distance = Apart; distance < warp_size; distance *= 2)
            edges = BannerSearch::outermost(edges, shuffle(edges, lane() ^ distance));
        return edges;
    }

    // For the whole block. Each use has its own shared memory.
    template <int Use>
    static CF_DEVICE Banners outermost_in_block(Banner edges) {
        CF_SHARED Banner of_warp[half_warps][Banners::halves];
        edges = outermost_from<BannerSearch::samples>(edges);
        if (lane() == 0)
            of_warp[in_half() / warp_size][is_lower()] = edges;
        sync_block();
        // Even lanes take the upper half.
        edges = outermost_from<Banners::halves>(
            read_whole(of_warp[min(lane() >> 1, half_warps - 1)] + (lane() & 1)));
        return {{shuffle(edges, 0), shuffle(edges, 1)}};
    }

    static CF_DEVICE bool is_lower() { return thread_x() >= half_threads; }
    static CF_DEVICE int in_half() { return is_lower() ? thread_x() - half_threads : thread_x(); }
    static CF_DEVICE int line() {
        return static_cast<int>(static_cast<unsigned>(in_half()) / BannerSearch::samples);
    }
    static CF_DEVICE int sample() { return thread_x() & (BannerSearch::samples - 1); }
    static CF_DEVICE Mean* samples() { return static_cast<Mean*>(dynamic_shared()); }

    const BannerSearch search_;
    const Mean own_;
};

} // namespace cf::dehaze
