// SPDX-License-Identifier: LGPL-2.1-or-later
// The kernels of cuda/dehaze/, with their arguments and the shapes of their thread blocks.
#pragma once

#include "filters/core/box_shape.h"
#include "filters/core/kernel.h"
#include "filters/dehaze/math/banners.h"
#include "filters/dehaze/math/classic.h"
#include "filters/dehaze/math/print.h"
#include "filters/dehaze/math/steady.h"
#include "filters/dehaze/math/transmission.h"

namespace cf::dehaze {

// A thread of a full-size pass takes two rows of a run, and a warp lies along the row.
constexpr int apply_warps = 8;
constexpr int apply_threads = apply_warps * warp_size;
constexpr int apply_columns = warp_size * run_pixels;
constexpr int apply_rows = 2 * apply_warps;
// Blocks on a multiprocessor. More would hide more latency, but spill.
constexpr int sdr_blocks_per_sm = 4;
constexpr int hdr_blocks_per_sm = 2;
constexpr int clear_blocks_per_sm = 2;

// Whether a run takes so many registers that a thread can hold fewer of them.
template <class L>
constexpr bool is_wide = L::is_float || L::pixel_samples * sizeof(typename L::Sample) > 6;

// Runs along a row that a block of the shrinking pass takes, at most.
constexpr int shrink_runs = 128;
constexpr int shrink_columns = shrink_runs * run_pixels;

// What the searches for graphics read, which is gathered while the cells are made.
struct GraphicSamples {
    BannerSamples banners;
    PrintSamples print;

    CF_INLINE void offer(const Grid& grid, int x, int y, const Mean& mean) {
        banners.offer(grid, x, y, mean);
        print.offer(grid, x, y, mean);
    }
};

struct ShrinkArgs {
    Image input;
    Colour colour;
    Grid grid;
    int block_cells; // a multiple of cells_per_run, so that each block starts on a run
    CellPlanes cells;
    float* lit_trust; // each cell's trust, unless the frame is dim
    GraphicSamples* samples;
};

// What decoders give most, which is shrunk by a kernel of its own.
CF_INLINE bool is_sdr_nv12(const Format& format, const Colour& colour) {
    return format.packing == Packing::semiplanar && format.sample_bytes == 1 &&
           format.log2_chroma_h == 1 && colour.transfer == Transfer::sdr;
}

// Tells the compiler what is_sdr_nv12 has told the host.
CF_INLINE void assume_sdr_nv12(Format& format, Colour& colour) {
    format = {Model::yuv, Packing::semiplanar, 1, 8, 0, 1, 1, 1, {0, 0, 1, 0}, false};
    colour.transfer = Transfer::sdr;
}

// A cell has an even width.
constexpr int cells_per_run = run_pixels / 2;
// Four threads take each cell.
constexpr int max_block_cells = 2 * shrink_runs / 4;

// On the grid, a block takes a row, with a thread for each column in each of these groups.
constexpr int measure_groups = 4;
constexpr int fit_groups = 4;
// The block that sums the records keeps them there, and one on a row its cells' Sums.
constexpr size_t measure_shared_bytes = history_slots * sizeof(Record);
static_assert(grid_side * sizeof(Sums) <= measure_shared_bytes);
constexpr int measure_threads = measure_groups * grid_side;
constexpr int fit_threads = fit_groups * grid_side;
constexpr size_t fit_shared_bytes = fit_threads * sizeof(FitSums);
// The lanes that share a cell, and the threads of a block, in the search for transparent pixels.
constexpr int hidden_lanes = 8;
constexpr int hidden_threads = 256;

struct HiddenArgs {
    Image input;
    Grid grid;
    CellPlanes cells;
    float* lit_trust;
    GraphicSamples* samples;
    uint8_t* is_hidden;
};

// A cell's coefficients are scaled_coeffs(the sum of `row_sums` down its window, its scale times
// the verdict's amount).
struct CoeffParts {
    // The whole default window. Spare rows follow the grid's, so that no load needs a test.
    static constexpr int rows_at_once = 23;
    GuidedCoeffs row_sums[grid_side + rows_at_once][grid_side];
    float scales[grid_side][grid_side];
};

// One of the measures over the earlier frames, before it is known which of them count.
struct alignas(16) EarlierChoice {
    EarlierSum by_link[2];
    Step step;

    // `i` says which measure it is.
    CF_INLINE EarlierSum chosen(int i) const {
        const auto pick = [&](float first, float second) {
            return step.link == 0 ? 0 : step.link == 1 ? first : second;
        };
        return EarlierSum{pick(by_link[0].sum, by_link[1].sum),
                          pick(by_link[0].weight, by_link[1].weight)}
            .after(step, i);
    }
};

// The cells of every SampleRun, gathered. One block would be slow to read them from the grid.
struct Lattice {
    Mean means[run_samples][lattice_runs];
    Patch patches[run_samples][lattice_runs];
    float paints[run_samples][lattice_runs];
};

// What one launch leaves for the next.
struct Findings {
    GraphicSamples samples;
    View view;
    double row_sums[terms][grid_side];
    Ballot ballots[votes][regions];
    EarlierChoice earlier[Measures::count];
    Lattice lattice;
    Verdict verdict;
};

struct EstimateArgs {
    Colour colour;
    Plan plan;
    HistoryCursor cursor;
    Grid grid;
    CellPlanes shrunk;
    const float* lit_trust;
    Mean* means; // screened
    Patch* patches;
    const NetByOutput* net;
    History* history;
    Findings* findings;
    CoeffParts* coeffs;
};

// The coefficients of a warp's two rows, at one column of cells.
struct alignas(16) CoeffPair {
    GuidedCoeffs row[2];
};

// What a block of mode=auto's full-size pass takes.
struct Band {
    int rows;
    int cell_columns;
    int cell_rows;
    int interpolated; // GuidedCoeffs in shared memory, before those of the cells

    CF_INLINE size_t shared_bytes() const {
        return (interpolated + cell_columns * cell_rows) * sizeof(GuidedCoeffs);
    }
};

// Which way a pass interpolates the cells' coefficients first.
enum class FirstAxis { down, across };

// For about `blocks` blocks.
CF_INLINE Band band_for(int width, int height, const Grid& grid, int blocks, FirstAxis first) {
    const int bands = max(blocks / ceil_div(width, apply_columns), 1);
    // The bound keeps the shared memory small.
    const int rows = clamp(align_up(ceil_div(height, bands), 2), apply_rows, 8 * grid.scale());
    // The cell before each pixel, and the next one.
    const auto cells = [&](int pixels) { return ceil_div(pixels - 1, grid.scale()) + 2; };
    return {rows, cells(apply_columns), cells(rows),
            first == FirstAxis::down ? 2 * apply_warps * cells(apply_columns)
                                     : cells(rows) * apply_columns};
}

struct ApplyArgs {
    Job job;
    Grid grid;
    Band band;
    const CoeffParts* coeffs;
    const Verdict* verdict;
};

CF_DECLARE_KERNEL(dehaze_shrink, dehaze_shrink, ColourKernels<ShrinkArgs>);
CF_DECLARE_KERNEL(dehaze_shrink, dehaze_shrink_nv12, Kernel<ShrinkArgs>);
CF_DECLARE_KERNEL(dehaze_estimate, dehaze_find_hidden, Kernel<HiddenArgs>);
CF_DECLARE_KERNEL(dehaze_estimate, dehaze_blacken, Kernel<HiddenArgs>);
CF_DECLARE_KERNEL(dehaze_estimate, dehaze_measure, Kernel<EstimateArgs>);
CF_DECLARE_KERNEL(dehaze_estimate, dehaze_fit, Kernel<EstimateArgs>);
CF_DECLARE_KERNEL(dehaze_apply, dehaze_apply, ColourKernels<ApplyArgs>);
CF_DECLARE_KERNEL(dehaze_clear_420, dehaze_clear_nv12, Kernel<ApplyArgs>);
CF_DECLARE_KERNEL(dehaze_clear_420, dehaze_clear_p010, Kernel<ApplyArgs>);
CF_DECLARE_KERNEL(dehaze_clear_420, dehaze_clear_planar8, Kernel<ApplyArgs>);
CF_DECLARE_KERNEL(dehaze_clear_420, dehaze_clear_planar16, Kernel<ApplyArgs>);
CF_DECLARE_KERNEL(dehaze_apply_hdr, dehaze_apply_hdr, ColourKernels<ApplyArgs>);

namespace classic {

constexpr int usual_patch_radius = 7;
constexpr int row_threads = 256;
constexpr int column_threads = 128;
constexpr int column_rows = 8;
constexpr int box_threads = 256;
// Blocks on a multiprocessor. More would hide more latency, but spill and have shorter bands.
constexpr int box_blocks_per_sm = 2;
// The pixels of a row that a thread takes in the column and box passes.
constexpr int quad = 4;

// The sums that are kept of each band of lines.
constexpr int band_parts = 3;

// The first launch of a frame zeroes them.
struct Totals {
    uint64_t airlight_key;
    uint64_t veil;
    Rgb airlight_reciprocal;
};

struct Args {
    Job job;
    BoxShape rows; // of the row minimum
    BoxShape box;  // of the guided filter
    Totals* totals;
    History* history;
    Scene* scene;
    Plane<float> dark_rows; // this and the next borrow the memory of `lines`
    Plane<uint16_t> veil_rows;
    Plane<uint16_t> veil;
    Plane<uint32_t> guide;
    Plane<Line> lines;
    Plane<LineSums> band_sums;
    Plane<float> map; // replaces `guide` if it is refined, else lies behind `dark_rows`
};

CF_DECLARE_KERNEL(dehaze_classic, classic_dark_rows, ColourKernels<Args>);
CF_DECLARE_KERNEL(dehaze_classic, classic_dark_columns, Kernel<Args>);
CF_DECLARE_KERNEL(dehaze_classic, classic_airlight, Kernel<Args>);
CF_DECLARE_KERNEL(dehaze_classic, classic_veil_rows, ColourKernels<Args>);
CF_DECLARE_KERNEL(dehaze_classic, classic_veil_columns, Kernel<Args>);
CF_DECLARE_KERNEL(dehaze_classic, classic_haze, Kernel<Args>);
CF_DECLARE_KERNEL(dehaze_classic, classic_fit, Kernel<Args>);
CF_DECLARE_KERNEL(dehaze_classic, classic_fit_narrow, Kernel<Args>);
CF_DECLARE_KERNEL(dehaze_classic, classic_refine, Kernel<Args>);
CF_DECLARE_KERNEL(dehaze_classic, classic_clear_nv12, Kernel<Args>);
CF_DECLARE_KERNEL(dehaze_classic, classic_apply, ColourKernels<Args>);

} // namespace classic
} // namespace cf::dehaze
