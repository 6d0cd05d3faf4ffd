// SPDX-License-Identifier: LGPL-2.1-or-later
// The frame's print, on the CPU.
#include <algorithm>

#include "filters/dehaze/cpu.h"

namespace cf::dehaze {
namespace {

Print find_print(const Mean* means, const Grid& grid, const View& view, int half) {
    const PrintSearch search(grid, half);
    uint32_t stretches[PrintSearch::most_lines][row_stretches] = {};
    uint32_t details[PrintSearch::most_lines] = {};
    PrintSearch::Survey all{};
    for (int line = 0; search.has_line(line); line++) {
        const Mean* const row = means + ptrdiff_t{search.row_of(line)} * grid.width;
        for (int i = 0; i * stretch_cells < grid.width; i++) {
            for (int x = i * stretch_cells; x < min((i + 1) * stretch_cells, grid.width); x++)
                stretches[line][i] += PrintSearch::detail_of(row[x]);
            details[line] += stretches[line][i];
        }
        all = all.with(search.survey_of(line, details[line]));
    }
    const uint32_t sharpest = std::ranges::max(stretches[all.peak()]);
    if (!PrintSearch::is_sharp(sharpest, view.white))
        return {};

    uint32_t busy = 0;
    for (int line = 0; line < PrintSearch::most_lines; line++)
        busy |= search.is_busy(details[line], all) ? 1U << line : 0;
    const PrintSearch::Run run = PrintSearch::run_around(all.peak(), busy);
    uint32_t lettered = 0;
    for (int line = run.first; line <= run.last; line++)
        for (int i = 0; i < row_stretches; i++)
            lettered |= PrintSearch::has_letters(stretches[line][i], sharpest) ? 1U << i : 0;
    return search.print_in(all, run, lettered, details[run.beside()], details[run.beside() + 1],
                           view);
}

} // namespace

Prints find_prints(const Mean* means, const Grid& grid, const View& view) {
    return {{find_print(means, grid, view, 0), find_print(means, grid, view, 1)}};
}

} // namespace cf::dehaze
