// SPDX-License-Identifier: LGPL-2.1-or-later
// Shares a search's tiles among the threads.
#include "filters/blockmatch/cpu.h"

#include <atomic>

#include "filters/blockmatch/cpu_sliding.h"
#include "filters/blockmatch/cpu_sparse.h"
#include "filters/cpu/luma.h"

namespace cf::blockmatch {
namespace {

bool has_gaps(const LumaPlane& image, const Rect& reach) {
    const Rect rect = reach.within(image.frame());
    for (int y = rect.top; y < rect.bottom && !rect.is_empty(); y++)
        if (std::count(&image.at(rect.left, y), &image.at(rect.left, y) + rect.width(), no_data))
            return true;
    return false;
}

template <class Scratch>
void search_window(const Search& search, Scratch& scratch, const Rect& pixels) {
    const Shift centre = search.centre_at(pixels.left, pixels.top);
    scratch.first.rect = search.first_reach(pixels);
    scratch.second.rect = search.second_reach(pixels, centre);
    search_tile(search, scratch, pixels, centre,
                search.may_have_gaps && (has_gaps(search.first, scratch.first.rect) ||
                                         has_gaps(search.second, scratch.second.rect)));
}

template <class Scratch>
void search_tiles(Cpu& cpu, const StripeScratch& memory, const Search& search, int min_block) {
    const int side = search.centres.data ? search.cell : tile_side(search.block);
    const int across = ceil_div(search.first.width, side);
    const int tiles = across * ceil_div(search.first.height, side);
    const int window = window_side(search.radius, Scratch::max_window);
    // Tiles differ much in cost, so each thread takes the next that is left.
    std::atomic<int> next = 0;
    cpu.in_stripes(tiles, [&](Stripe stripe) {
        Arena arena(memory.of<uint8_t>(stripe));
        Scratch scratch(arena, search.block, search.radius, search.field.step);
        for (int tile = next++; tile < tiles; tile = next++) {
            const Rect pixels = wanted_pixels(
                search.field,
                Rect{0, 0, side, side}.moved({tile % across * side, tile / across * side}));
            if (pixels.is_empty())
                continue;
            for_each_part(
                search, min_block, window, [&](const Search&) { return window; },
                [&](const Search& part) {
                    search_window(part, scratch, pixels);
                    return 0;
                });
        }
    });
}

template <class Scratch>
size_t bytes_of(int block, int radius, int step) {
    Arena arena(nullptr);
    const Scratch counted(arena, block, radius, step);
    return arena.bytes();
}

} // namespace

void read_integers(Cpu& cpu, const Image& image, float nodata, const LumaPlane& samples) {
    cpu.parallel(image.height, [&](Stripe stripe) {
        for (int y = stripe.begin; y < stripe.end; y++) {
            uint32_t* row = &samples.at(0, y);
            read_luma_row(image, y, row);
            if (!is_nan(nodata))
                std::replace(row, row + image.width, static_cast<uint32_t>(nodata), no_data);
        }
    });
}

int CpuSearch::prepare(Size /*size*/, int block, int radius, int step, size_t workspace_bytes) {
    CF_TRY(workspace_.reserve(cpu_, workspace_bytes));
    scratch_bytes_ =
        max(scratch_bytes_, is_sparse(block, step) ? bytes_of<SparseScratch>(block, radius, step)
                                                   : bytes_of<SlidingScratch>(block, radius, step));
    return scratch_.reserve(cpu_, scratch_bytes_);
}

int CpuSearch::run(const Search& search, int min_block) {
    if (is_sparse(search.block, search.field.step))
        search_tiles<SparseScratch>(cpu_, scratch_, search, min_block);
    else
        search_tiles<SlidingScratch>(cpu_, scratch_, search, min_block);
    return 0;
}

} // namespace cf::blockmatch
