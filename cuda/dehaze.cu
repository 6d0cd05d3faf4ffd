// The estimates of mode=auto: the frame is shrunk to a grid of cells, the grid gives the airlight
// and the haze to remove, and a guided filter turns that into a ramp in luma for each cell. The
// grid is so small that a launch costs more than its work, so there are as few as the sums allow.
//
// On the grid a thread block takes a row, and a thread a cell. A sum over the whole grid is left as
// one term a row, which every block of the next launch adds up for itself: that saves a launch, and
// fixes the order.
#include "cuda/dehaze/row_fit.h"
#include "cuda/pixel_run.h"

namespace cf::dehaze {
namespace {

// Down one row of blocks, with chroma repeated.
struct alignas(16) Columns {
    float sums[3][shrink_columns];
    float peaks[3][shrink_columns / 2]; // of two columns, which lie in one cell
};

template <class L>
CF_DEVICE void sum_columns(const Image& input, int x, int top, int bottom, Columns& columns) {
    // Rows in flight: enough to hide the memory's latency, and a divisor of the usual blocks.
    constexpr int batch = 6;
    constexpr int peaked = L::may_be_rgb ? 3 : 1;
    float sums[3][run_pixels] = {};
    float peaks[3][run_pixels] = {};
    for (int y = top; y < bottom; y += batch) {
        PixelRun<L> runs[batch];
        CF_UNROLL
        for (int row = 0; row < batch; row++)
            runs[row].read(input, x, min(y + row, bottom - 1));
        CF_UNROLL
        for (int row = 0; row < batch; row++) {
            const float counts = y + row < bottom ? 1 : 0;
            CF_UNROLL
            for (int c = 0; c < 3; c++) {
                CF_UNROLL
                for (int i = 0; i < (c == 0 ? run_pixels : PixelRun<L>::chroma_samples); i++) {
                    const float code = runs[row].get(input.format, c, i);
                    sums[c][i] += counts * code;
                    if (c < peaked)
                        peaks[c][i] = max(peaks[c][i], code);
                }
            }
        }
    }
    CF_UNROLL
    for (int c = 0; c < 3; c++) {
        CF_UNROLL
        for (int i = 0; i < run_pixels; i++)
            columns.sums[c][thread_x() * run_pixels + i] =
                sums[c][c == 0 ? i : i >> L::log2_chroma_w];
        CF_UNROLL
        for (int i = 0; i < run_pixels; i += 2)
            columns.peaks[c][(thread_x() * run_pixels + i) / 2] =
                max(peaks[c][i], x + i + 1 < input.width ? peaks[c][i + 1] : 0);
    }
}

CF_DEVICE Extremes wider(const Extremes& first, const Extremes& second) {
    return {darker(first.darkest, second.darkest), max(first.brightest, second.brightest)};
}

// The extremes of column x over the patch's rows, and the trust of the cell at (x, y).
CF_DEVICE Extremes column_extremes(const EstimateArgs& args, int x, int y, float& own_trust) {
    const Grid& grid = args.grid;
    const int last = min(y + args.settings.patch_radius, grid.height - 1);
    const auto row_of = [&](int row) { return clamp(row, 0, grid.height - 1) * grid.width; };
    constexpr int batch = 11; // the whole default patch is in flight at once
    constexpr float highest = 1e9f;
    Extremes result{{{highest, highest, highest}}, 0};
    for (int top = max(y - args.settings.patch_radius, 0); top <= last; top += batch) {
        float across[batch + 2];
        Extremes own[batch];
        CF_UNROLL
        for (int i = 0; i < batch + 2; i++) {
            const float* const trust = args.cells.trust + row_of(top + i - 1);
            across[i] = min(min(load<float>(trust + max(x - 1, 0)), load<float>(trust + x)),
                            load<float>(trust + min(x + 1, grid.width - 1)));
            if (i < batch)
                own[i] = load<Extremes>(args.cells.extremes + row_of(top + i) + x);
        }
        CF_UNROLL
        for (int i = 0; i < batch; i++) {
            const float trust = min(min(across[i], across[i + 1]), across[i + 2]);
            if (top + i <= last)
                result = wider(result, as_evidence(own[i], trust));
            if (top + i == y)
                own_trust = trust;
        }
    }
    return result;
}

// Records the frame's thumbnail and which frame before it shows the same scene, and sums that
// scene.
CF_DEVICE void link_frame(const EstimateArgs& args) {
    CF_SHARED Record records[history_slots];
    History& history = *args.history;
    // Last threads first, since the first have the thumbnail. The sum's barrier covers these.
    for (int age = grid_side - thread_x(); age <= args.moment.earlier; age += grid_side)
        records[age] = history.record(args.moment, age);
    Unlikeness unlikeness{};
    if (thread_x() < thumbnail_tiles) {
        const Rgb tile = thumbnail_tile<cell_samples>(
            thread_x(), args.grid.width, args.grid.height, [&](int x, int y) {
                return load<Mean>(args.cells.means + y * args.grid.width + x).colour;
            });
        unlikeness = unlikeness_of(history, args.moment, thread_x(), tile);
        history.thumbnail(args.moment, 0)[thread_x()] = tile;
    }
    unlikeness = reduce_block(unlikeness, [](Unlikeness a, Unlikeness b) { return a + b; });
    if (thread_x() > 0)
        return;
    const int link = history.record(args.moment, 0).link = link_from(unlikeness, args.moment);
    *args.earlier = earlier_frames(link, args.moment, [&](int age) { return records[age]; });
}

// For one warp. The first block also records the frame.
CF_DEVICE Removal removal_of_frame(const EstimateArgs& args) {
    const auto earlier = load<EarlierFrames>(args.earlier);
    Sums sums{};
    CF_UNROLL
    for (int first = 0; first < grid_side; first += warp_size)
        if (first + lane() < args.grid.height)
            sums = sums + load<Sums>(args.row_sums + first + lane());
    const Measures own =
        measures_from(reduce_warp(sums, [](const Sums& a, const Sums& b) { return a + b; }));
    const Removal removal(earlier.mean_with(own), args.colour, args.settings);
    if (block_y() == 0 && lane() == 0) {
        args.history->record(args.moment, 0).measures = own;
        *args.scene = removal.scene();
    }
    return removal;
}

} // namespace

// A thread block takes a stretch of one row of cells. Its threads sum columns; then four of them
// take the blocks of each cell.
CF_KERNEL_MIN_BLOCKS(dehaze_shrink, 2 * shrink_runs, 3, ShrinkArgs) {
    CF_SHARED Columns halves[2];
    const Image& input = args.input;
    const Grid& grid = args.grid;
    const int first_cell = block_x() * args.block_cells;
    const int left = first_cell * grid.scale();
    const int width = min(args.block_cells * grid.scale(), input.width - left);
    const auto top_of = [&](int half) {
        return block_start(block_y() * grid.scale(), half, grid.block, input.height);
    };
    if (thread_x() * run_pixels < width)
        with_colour_layout(input.format, [&](auto layout) {
            const int top = top_of(thread_y());
            sum_columns<decltype(layout)>(input, left + thread_x() * run_pixels, top,
                                          min(top + grid.block, input.height), halves[thread_y()]);
        });
    sync_block();

    const int cells = ceil_div(width, grid.scale());
    const int thread = thread_y() * shrink_runs + thread_x();
    for (int i = thread; i < align_up(4 * cells, warp_size); i += 2 * shrink_runs) {
        const int cell = min(i / 4, cells - 1);
        const Columns& columns = halves[i / 2 % 2];
        const int begin = block_start(cell * grid.scale(), i % 2, grid.block, width);
        const int end = min(begin + grid.block, width);
        Vector<float, 3> sums{};
        Rgb peaks{};
        for (int x = begin; x < end; x++) {
            CF_UNROLL
            for (int c = 0; c < 3; c++) {
                sums[c] += columns.sums[c][x];
                peaks.value[c] = max(peaks.value[c], columns.peaks[c][x >> 1]);
            }
        }
        const int rows = min(grid.block, input.height - top_of(i / 2 % 2));
        const Block own{block_colour(args.colour, sums, (end - begin) * rows), peaks};
        const Cell result = cell_of(
            args.colour, input.format.model,
            {own, shuffle(own, lane() + 1), shuffle(own, lane() + 2), shuffle(own, lane() + 3)});
        if (i == 4 * cell) {
            const int index = block_y() * grid.width + first_cell + cell;
            args.cells.means[index] = result.mean;
            args.cells.extremes[index] = result.extremes;
            args.cells.trust[index] = result.trust;
        }
    }
}

// Each cell's patch, and the row's part of the frame's measures. One more block looks for a cut.
CF_KERNEL(dehaze_measure, grid_side, EstimateArgs) {
    CF_SHARED Extremes columns[grid_side];
    const Grid& grid = args.grid;
    const int y = block_y();
    if (y == grid.height) {
        link_frame(args);
        return;
    }
    const int x = min(thread_x(), grid.width - 1);
    const int index = y * grid.width + x;
    const auto mean = load<Mean>(args.cells.means + index);
    auto around = load<Extremes>(args.cells.extremes + index);
    float trust = 0;
    columns[thread_x()] = column_extremes(args, x, y, trust);
    sync_block();
    const int radius = args.settings.patch_radius;
    for (int i = max(x - radius, 0); i <= min(x + radius, grid.width - 1); i++)
        around = wider(around, columns[i]);

    Sums sums{};
    if (thread_x() < grid.width) {
        const Patch patch{around.darkest, trust};
        args.patches[index] = patch;
        sums = sums_of(args.colour, mean, patch, around.brightest);
    }
    sums = reduce_block(sums, [](const Sums& a, const Sums& b) { return a + b; });
    if (thread_x() == 0)
        args.row_sums[y] = sums;
}

// The steadied measures, from them the haze to take out of each cell, and a row of the guided
// filter.
CF_KERNEL(dehaze_fit, fit_groups* grid_side, EstimateArgs) {
    CF_SHARED Removal removal;
    if (thread_y() == 0 && thread_x() < warp_size) {
        const Removal found = removal_of_frame(args);
        if (lane() == 0)
            removal = found;
    }
    const RowFit fit(args, removal);
    if (args.settings.is_refined())
        fit.refine();
    else
        fit.skip();
}

} // namespace cf::dehaze
