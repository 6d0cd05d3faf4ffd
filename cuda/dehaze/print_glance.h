// SPDX-License-Identifier: LGPL-2.1-or-later
// The frame's print, on a GPU. A warp sums one stretch of a half's lines, and a lane takes a line.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

class PrintGlance {
public:
    // Starts the loads.
    CF_DEVICE void start(const EstimateArgs& args) {
        const PrintSearch search(args.grid, half());
        const int stretch = warp() - half() * row_stretches;
        if (search.has_line(lane()) && stretch * stretch_cells < args.grid.width)
            pairs_ =
                load<Pairs>(args.findings->samples.print.details[stretch][search.row_of(lane())]);
        load_here(pairs_);
    }

    // For the whole block.
    CF_DEVICE Prints finish(const Grid& grid, const View& view) const {
        // The banner search has done with this memory.
        auto* const stretches = static_cast<uint32_t*>(dynamic_shared());
        CF_SHARED Print found[Prints::halves];
        uint32_t own = 0;
        CF_UNROLL
        for (const uint32_t pair : pairs_.word)
            own += (pair & 0xFFFF) + (pair >> 16);
        stretches[thread_x()] = own;
        if (!sync_block_any<PrintGlance>(PrintSearch::is_sharp(own, view.white)))
            return {};
        if (warp() < Prints::halves) {
            const Print print = search_half(PrintSearch(grid, warp()),
                                            stretches + (warp() * half_threads + lane()), view);
            if (lane() == 0)
                write_whole(found + warp(), print);
        }
        sync_block();
        return {{read_whole(found), read_whole(found + 1)}};
    }

private:
    using Pairs = Words<stretch_cells / 2>;
    static constexpr int half_threads = row_stretches * warp_size;
    static_assert(PrintSearch::most_lines == warp_size);
    static_assert(Prints::halves * half_threads == measure_threads);

    static CF_DEVICE int warp() { return thread_x() / warp_size; }
    static CF_DEVICE int half() { return thread_x() >= half_threads; }

    // For a whole warp. `first` is the first stretch of the lane's line.
    static CF_DEVICE Print search_half(const PrintSearch& search, const uint32_t* first,
                                       const View& view) {
        uint32_t stretches[row_stretches];
        uint32_t detail = 0;
        uint32_t greatest = 0;
        CF_UNROLL
        for (ptrdiff_t i = 0; i < row_stretches; i++) {
            stretches[i] = first[i * warp_size];
            detail += stretches[i];
            greatest = max(greatest, stretches[i]);
        }
        const auto all =
            reduce_warp(search.survey_of(lane(), detail), [](auto a, auto b) { return a.with(b); });
        const uint32_t sharpest = shuffle(greatest, all.peak());
        if (!PrintSearch::is_sharp(sharpest, view.white))
            return {};

        const auto run =
            PrintSearch::run_around(all.peak(), lanes_where(search.is_busy(detail, all)));
        uint32_t lettered = 0;
        CF_UNROLL
        for (int i = 0; i < row_stretches; i++)
            lettered |= PrintSearch::has_letters(stretches[i], sharpest) ? 1U << i : 0;
        lettered = reduce_warp(run.holds(lane()) ? lettered : 0,
                               [](uint32_t a, uint32_t b) { return a | b; });
        const uint32_t beside = shuffle(detail, run.beside());
        return search.print_in(all, run, lettered, beside, shuffle(detail, run.beside() + 1), view);
    }

    Pairs pairs_{};
};

} // namespace cf::dehaze
