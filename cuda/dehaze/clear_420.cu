// SPDX-License-Identifier: LGPL-2.1-or-later
// The full-size pass of mode=auto where clears_420 holds. Issue slots bound it, so a thread walks
// down its own rows and keeps its columns' coefficients in registers.
#include "cuda/common/entry.h"
#include "cuda/dehaze/block_coeffs.h"
#include "cuda/dehaze/clearing.h"

namespace cf::dehaze {
namespace {

// The coefficients of a run's columns, between two rows of cells.
class ColumnCoeffs {
public:
    CF_DEVICE ColumnCoeffs(const BlockCoeffs& band, const Grid& grid, int x)
        : band_(band), grid_(grid), start_(grid.position(x) - static_cast<float>(band.left)) {}

    // Returns how far down between them the row of pixels lies. It keeps convert(coefficients).
    template <class Convert>
    CF_DEVICE float move_to(int y, const Convert& convert) {
        const GridPosition down = grid_position(grid_.position(y));
        if (down.cell == cell_row_)
            return down.share;
        cell_row_ = down.cell;
        finish_here(start_); // or the columns' positions are worked out for every row
        CF_UNROLL
        for (int i = 0; i < run_pixels; i++) {
            const GridPosition across =
                grid_position(start_ + static_cast<float>(i) * grid_.cells_per_pixel);
            const auto in_row = [&](int row) {
                return convert(between(band_.at(across.cell, row), band_.at(across.cell + 1, row),
                                       across.share));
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

// Two rows of a run, and their chroma.
template <class L>
struct RowPair {
    using Sample = typename L::Sample;
    static constexpr int chroma_planes = L::packing == Packing::semiplanar ? 1 : 2;
    using Luma = PackedSamples<Sample, run_pixels>;
    using Chroma = PackedSamples<Sample, run_pixels / chroma_planes>;

    Luma luma[2];
    Chroma chroma[chroma_planes];
};

// Goes down a run's columns, two rows at a time.
template <class L>
class Walker {
public:
    using Rows = RowPair<L>;
    using Sample = typename L::Sample;

    CF_DEVICE Walker(const Image& image, int x, int y) : image_(image) {
        at_[0] = image.row<Sample>(0, y) + x;
        CF_UNROLL
        for (int p = 1; p <= Rows::chroma_planes; p++)
            at_[p] = image.row<Sample>(p, y / 2) + x / Rows::chroma_planes;
    }

    CF_DEVICE Rows read() {
        Rows rows;
        CF_UNROLL
        for (auto& row : rows.luma)
            row = Rows::Luma::read(step(0), image_.format);
        CF_UNROLL
        for (int p = 0; p < Rows::chroma_planes; p++)
            rows.chroma[p] = Rows::Chroma::read(step(1 + p), image_.format);
        return rows;
    }

    CF_DEVICE void write(Rows rows) {
        CF_UNROLL
        for (auto& row : rows.luma)
            row.write(step(0), image_.format);
        CF_UNROLL
        for (int p = 0; p < Rows::chroma_planes; p++)
            rows.chroma[p].write(step(1 + p), image_.format);
    }

private:
    CF_DEVICE Sample* step(int plane) {
        Sample* const row = at_[plane];
        at_[plane] =
            reinterpret_cast<Sample*>(reinterpret_cast<uint8_t*>(row) + image_.pitch[plane]);
        return row;
    }

    const Image& image_;
    Sample* at_[1 + Rows::chroma_planes];
};

// Replaces each sample with change(its place, it).
template <class Sample, int N, class Change>
CF_DEVICE void change_each(PackedSamples<Sample, N>& samples, float ground, const Change& change) {
    constexpr int per_word = PackedSamples<Sample, N>::per_word;
    CF_UNROLL
    for (int w = 0; w < N / per_word; w++) {
        uint32_t results[per_word];
        CF_UNROLL
        for (int i = 0; i < per_word; i++)
            results[i] = change(w * per_word + i, Planted<Sample>(samples.word[w], i, ground));
        samples.word[w] = Planted<Sample>::gathered(results);
    }
}

template <class L>
CF_DEVICE void clear(const ApplyArgs& args) {
    // With the format known, no access depends on it.
    Job job = args.job;
    job.input.format.model = Model::yuv;
    job.output.format = job.input.format;
    job.plan.output = Output::image;
    job.plan.adds_haze = false;

    const int x = block_x() * apply_columns + lane() * run_pixels;
    const int top = block_y() * args.band.rows;
    const int pairs = min(args.band.rows, job.input.height - top) / 2;
    const int begin = top + 2 * (thread_y() * pairs / apply_warps);
    const int end = top + 2 * ((thread_y() + 1) * pairs / apply_warps);
    const bool has_work = x < job.input.width && begin < end;
    Walker<L> input(job.input, x, begin);
    RowPair<L> next{};
    if (has_work)
        next = input.read();

    // The last warp seldom has a cell to sum, so this wait holds nothing up.
    CF_SHARED Verdict shared_verdict;
    if (thread_y() == apply_warps - 1 && lane() == 0)
        shared_verdict = load<Verdict>(args.verdict);
    const BlockCoeffs band(args);
    sync_block();
    if (!has_work)
        return;

    const Verdict verdict = shared_verdict;
    const Clearing clearing(job, verdict);
    const auto convert = [&](const GuidedCoeffs& change) {
        return clearing.from_airlight(with_amount(change, verdict, job.plan));
    };
    // The compiler must not know this value: see Planted.
    const float ground = Planted<typename L::Sample>::soil + 0 * job.plan.floor;
    Walker<L> output(job.output, x, begin);
    ColumnCoeffs columns(band, args.grid, x);
    CF_NO_UNROLL
    for (int y = begin; y < end; y += 2) {
        RowPair<L> rows = next;
        if (y + 2 < end)
            next = input.read();
        Gains sums[run_pixels / 2];
        CF_UNROLL
        for (int row = 0; row < 2; row++) {
            const float share = columns.move_to(y + row, convert);
            change_each(rows.luma[row], ground, [&](int i, auto code) {
                Gains gains;
                const uint32_t result = clearing.luma(code, columns.at(i, share), gains);
                sums[i / 2] = row == 0 && i % 2 == 0 ? gains : sums[i / 2] + gains;
                return result;
            });
        }
        CF_UNROLL
        for (int p = 0; p < RowPair<L>::chroma_planes; p++)
            change_each(rows.chroma[p], ground, [&](int i, auto code) {
                return RowPair<L>::chroma_planes == 1
                           ? clearing.chroma(1 + i % 2, code, sums[i / 2])
                           : clearing.chroma(1 + p, code, sums[i]);
            });
        output.write(rows);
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
