// SPDX-License-Identifier: LGPL-2.1-or-later
// The full-size pass of mode=auto where clears_420 holds. Issue slots bound it, so a thread walks
// down its own rows and keeps its columns' coefficients in registers.
#include "cuda/common/entry.h"
#include "cuda/common/pixel_run.h"
#include "cuda/dehaze/block_coeffs.h"

namespace cf::dehaze {
namespace {

// The coefficients of a run's columns, between two rows of cells.
class ColumnCoeffs {
public:
    CF_DEVICE ColumnCoeffs(const BlockCoeffs& band, const Grid& grid, int x)
        : band_(band), grid_(grid), start_(grid.position(x) - static_cast<float>(band.left)) {}

    // Returns how far down between them the row of pixels lies.
    CF_DEVICE float move_to(int y) {
        const GridPosition down = grid_position(grid_.position(y));
        if (down.cell == cell_row_)
            return down.share;
        cell_row_ = down.cell;
        CF_UNROLL
        for (int i = 0; i < run_pixels; i++) {
            const GridPosition across =
                grid_position(start_ + static_cast<float>(i) * grid_.cells_per_pixel);
            const auto in_row = [&](int row) {
                return between(band_.at(across.cell, row), band_.at(across.cell + 1, row),
                               across.share);
            };
            const GuidedCoeffs below = in_row(down.cell + 1);
            above_[i] = in_row(down.cell);
            change_[i] = {below.slope - above_[i].slope, below.offset - above_[i].offset};
        }
        return down.share;
    }

    CF_DEVICE GuidedCoeffs at(int i, float share) const {
        return {above_[i].slope + change_[i].slope * share,
                above_[i].offset + change_[i].offset * share};
    }

private:
    const BlockCoeffs& band_;
    const Grid& grid_;
    float start_;
    int cell_row_ = -2; // none
    GuidedCoeffs above_[run_pixels]{};
    GuidedCoeffs change_[run_pixels]{};
};

template <class L>
CF_DEVICE void clear(const ApplyArgs& args) {
    // With the format known, no access depends on it.
    Job job = args.job;
    Format& format = job.input.format;
    format.model = Model::yuv;
    format.log2_chroma_h = 1;
    job.output.format = format;
    job.plan.output = Output::image;
    job.plan.adds_haze = false;

    const int x = block_x() * apply_columns + lane() * run_pixels;
    const int top = block_y() * args.band.rows;
    const int pairs = min(args.band.rows, job.input.height - top) / 2;
    const int begin = top + 2 * (thread_y() * pairs / apply_warps);
    const int end = top + 2 * ((thread_y() + 1) * pairs / apply_warps);
    const bool has_work = x < job.input.width && begin < end;
    PixelRun<L> next[2];
    const auto fetch = [&](int y) {
        next[0].read(job.input, x, y);
        next[1].read(job.input, x, y + 1, false);
    };
    if (has_work)
        fetch(begin);

    const Clearing<true> clearing(job, load<Verdict>(args.verdict));
    const BlockCoeffs band(args, [&](const GuidedCoeffs& own) { return clearing.in_codes(own); });
    sync_block();
    if (!has_work)
        return;

    ColumnCoeffs columns(band, args.grid, x);
    CF_NO_UNROLL
    for (int y = begin; y < end; y += 2) {
        PixelRun<L> rows[2] = {next[0], next[1]};
        if (y + 2 < end)
            fetch(y + 2);
        Gains sums[run_pixels / 2];
        CF_UNROLL
        for (int row = 0; row < 2; row++) {
            const float share = columns.move_to(y + row);
            CF_UNROLL
            for (int i = 0; i < run_pixels; i++) {
                const ClearedLuma luma =
                    clearing.luma(rows[row].get(format, 0, i), columns.at(i, share));
                rows[row].set(format, 0, i, luma.code);
                sums[i / 2] = row == 0 && i % 2 == 0 ? luma.gains : sums[i / 2] + luma.gains;
            }
        }
        CF_UNROLL
        for (int i = 0; i < run_pixels / 2; i++) {
            CF_UNROLL
            for (int c = 1; c < 3; c++)
                rows[0].set(format, c, i, clearing.chroma(c, rows[0].get(format, c, i), sums[i]));
        }
        rows[0].write(job.output, x, y);
        rows[1].write(job.output, x, y + 1, false);
    }
}

} // namespace

CF_KERNEL(dehaze_clear_nv12, apply_threads, clear_blocks_per_sm) {
    clear<layout::Semiplanar8>(args);
}
CF_KERNEL(dehaze_clear_p010, apply_threads, clear_blocks_per_sm) {
    clear<layout::Semiplanar16>(args);
}
CF_KERNEL(dehaze_clear_planar8, apply_threads, clear_blocks_per_sm) {
    clear<layout::Subsampled8>(args);
}
CF_KERNEL(dehaze_clear_planar16, apply_threads, clear_blocks_per_sm) {
    clear<layout::Subsampled16>(args);
}

} // namespace cf::dehaze
