// SPDX-License-Identifier: LGPL-2.1-or-later
// The frame's print, on a GPU. A warp takes a half of the grid, and a lane a line.
#pragma once

#include "cuda/common/reduce.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

CF_DEVICE uint32_t detail_of_stretch(const uint16_t* details) {
    const auto pairs = load<Words<stretch_cells / 2>>(details);
    uint32_t sums = 0;
    CF_UNROLL
    for (const uint32_t pair : pairs.word)
        sums += pair;
    return (sums & 0xFFFF) + (sums >> 16);
}

// For a whole warp.
CF_DEVICE Print find_print(const EstimateArgs& args, const View& view, int half) {
    static_assert(PrintSearch::most_lines == warp_size);
    const PrintSearch search(args.grid, half);
    const int row = search.row_of(search.has_line(lane()) ? lane() : 0);
    const int width = search.has_line(lane()) ? args.grid.width : 0;
    uint32_t stretches[row_stretches];
    uint32_t detail = 0;
    uint32_t greatest = 0;
    CF_UNROLL
    for (int i = 0; i < row_stretches; i++) {
        const uint32_t own = detail_of_stretch(args.findings->samples.print.details[i][row]);
        stretches[i] = i * stretch_cells < width ? own : 0;
        detail += stretches[i];
        greatest = max(greatest, stretches[i]);
    }
    if (lanes_where(PrintSearch::is_sharp(greatest, view.white)) == 0)
        return {};

    const auto all =
        reduce_warp(search.survey_of(lane(), detail), [](auto a, auto b) { return a.with(b); });
    const uint32_t sharpest = shuffle(greatest, all.peak());
    if (!PrintSearch::is_sharp(sharpest, view.white))
        return {};

    const auto run = PrintSearch::run_around(all.peak(), lanes_where(search.is_busy(detail, all)));
    uint32_t lettered = 0;
    CF_UNROLL
    for (int i = 0; i < row_stretches; i++)
        lettered |= PrintSearch::has_letters(stretches[i], sharpest) ? 1U << i : 0;
    lettered =
        reduce_warp(run.holds(lane()) ? lettered : 0, [](uint32_t a, uint32_t b) { return a | b; });
    const uint32_t beside = shuffle(detail, run.beside());
    return search.print_in(all, run, lettered, beside, shuffle(detail, run.beside() + 1), view);
}

} // namespace cf::dehaze
