// SPDX-License-Identifier: LGPL-2.1-or-later
// What of a frame is the scene, on the CPU.
#include <algorithm>

#include "filters/cpu/rows.h"
#include "filters/dehaze/cpu.h"
#include "filters/dehaze/cpu_fields.h"
#include "filters/dehaze/math/banners.h"
#include "filters/dehaze/math/hidden.h"

namespace cf::dehaze {
namespace {

// Most rows have none, which is quick to see.
bool row_has_hidden_pixel(const Image& image, int y) {
    int found = 0;
    with_plane_layout(image.format, alpha_component, [&](auto sample, auto period) {
        vectorised([&found, width = image.width,
                    alpha = CodeRow<decltype(sample), period>(image, alpha_component, y)] {
            int count = 0;
            for (int x = 0; x < width; x++)
                count += alpha[x] <= 0;
            found = count;
        });
    });
    return found > 0;
}

void blacken_hidden(Cpu& cpu, const Image& image, const Grid& grid, const GridBuffers& buffers) {
    const Plane<uint8_t> is_hidden = buffers.is_hidden.plane(grid.width);
    cpu.in_stripes(grid.height, [&](Stripe rows) {
        for (int y = rows.begin; y < rows.end; y++) {
            bool any = false;
            for (int row = y * grid.scale();
                 row < min((y + 1) * grid.scale(), image.height) && !any; row++)
                any = row_has_hidden_pixel(image, row);
            for (int x = 0; x < grid.width; x++)
                is_hidden.row(y)[x] = any && has_hidden_pixel(image, grid, x, y, 0, 1);
        }
    });
    if (std::count(is_hidden.data, is_hidden.data + grid.cells(), 0) == 0)
        return;
    for (int i = 0; i < grid.cells(); i++)
        if (is_hidden.data[i])
            blacken(buffers.shrunk(), i);
}

Banner find_banner(const Mean* means, const Grid& grid, const View& view, int half) {
    const BannerSearch search(grid, half);
    const auto colour_at = [&](int line, int i) {
        return means[search.row_of(line) * grid.width + BannerSearch::column_of(i, grid)].colour;
    };
    Banner edges[BannerSearch::most_lines];
    Banner all = BannerSearch::no_edges();
    for (int line = 0; line < BannerSearch::most_lines; line++) {
        uint32_t marks = 0;
        for (int i = 0; i < BannerSearch::samples; i++)
            marks +=
                BannerSearch::marks_of(colour_at(line, BannerSearch::middle), colour_at(line, i),
                                       colour_at(line - BannerSearch::reach, i),
                                       colour_at(line + BannerSearch::reach, i), view.white);
        edges[line] = search.edges_at(line, marks, view);
        all = BannerSearch::outermost(all, edges[line]);
    }
    if (!search.may_be_banner(all))
        return {};
    const int outer = search.outer_line(all);
    Banner own = BannerSearch::no_edges();
    for (int line = 0; line < BannerSearch::most_lines; line++) {
        const float apart = BarSearch::distance(colour_at(line, BannerSearch::middle),
                                                colour_at(outer, BannerSearch::middle));
        if (search.goes_with(outer, line, apart, view.white))
            own = BannerSearch::outermost(own, edges[line]);
    }
    return search.may_be_banner(own) ? own : Banner{};
}

View find_view(const Job& job, const Grid& grid, const CellPlanes& shrunk) {
    float peak = 0;
    for (int i = 0; i < grid.cells() && peak < least_lit_peak; i++)
        peak = max(peak, shrunk.peaks[i]);
    const float white = white_for(peak, job.colour.transfer);
    int bars[BarSearch::sides] = {};
    for (int side = 0; side < BarSearch::sides; side++) {
        const BarSearch search(shrunk.means, grid, side);
        bool is_flat = true;
        for (int i = 0; i < BarSearch::samples; i++)
            is_flat = is_flat && BarSearch::is_alike(search.distance_at(0, i), white);
        for (int line = 0; is_flat && line < BarSearch::most_lines; line++)
            bars[side] = max(
                bars[side],
                BarSearch::depth_of(line, search.counts_at(line, white, 0, BarSearch::samples)));
    }
    View view = view_inside(grid, bars, white);
    view.banners = {
        {find_banner(shrunk.means, grid, view, 0), find_banner(shrunk.means, grid, view, 1)}};
    return view;
}

template <bool hdr>
void screen_row(const CellPlanes& from, const ScreenedPlanes& to, ptrdiff_t first, int width,
                const Colour& colour, float white) {
    widely_vectorised([=] {
        // Once the compiler knows the transfer, the loop has no branch.
        if (hdr == (colour.transfer == Transfer::sdr))
            __builtin_unreachable();
        FieldRows<Mean> means;
        FieldRows<Shade> shades;
        CF_NO_OVERLAP
        for (ptrdiff_t x = 0; x < width; x++) {
            const ptrdiff_t i = first + x;
            // Whole structs would be copied by calls, which no vector can hold.
            Cell cell;
            for (int c = 0; c < 3; c++) {
                cell.mean.colour.value[c] = from.means[i].colour.value[c];
                cell.extremes.darkest.value[c] = from.extremes[i].darkest.value[c];
            }
            cell.mean.edge = from.means[i].edge;
            cell.extremes.brightest = from.extremes[i].brightest;
            cell.peak = from.peaks[i];
            const Screened result = screened(cell, colour, white);
            Mean mean{{}, result.mean.edge};
            Shade shade{{}, result.shade.paint};
            for (int c = 0; c < 3; c++) {
                mean.colour.value[c] = result.mean.colour.value[c];
                shade.darkest.value[c] = result.shade.darkest.value[c];
            }
            means.set(x, mean);
            shades.set(x, shade);
            to.trust[i] = result.trust;
        }
        means.copy_to(to.means + first, width);
        shades.copy_to(to.shades + first, width);
    });
}

} // namespace

View screen_cells(Cpu& cpu, const Job& job, const Grid& grid, const GridBuffers& buffers) {
    if (job.input.format.has_alpha)
        blacken_hidden(cpu, job.input, grid, buffers);
    const View view = find_view(job, grid, buffers.shrunk());
    const auto screen = job.is_hdr() ? screen_row<true> : screen_row<false>;
    cpu.in_stripes(grid.height, [&](Stripe rows) {
        for (ptrdiff_t y = rows.begin; y < rows.end; y++)
            screen(buffers.shrunk(), buffers.cells(), y * grid.width, grid.width, job.colour,
                   view.white);
    });
    return view;
}

} // namespace cf::dehaze
