// SPDX-License-Identifier: LGPL-2.1-or-later
// The full-size pass of mode=auto where clears_420 holds. Issue slots bound it, so a thread walks
// down its own rows and keeps its columns' coefficients in registers.
#include "cuda/common/entry.h"
#include "cuda/dehaze/clearing.h"
#include "cuda/dehaze/column_coeffs.h"

namespace cf::dehaze {
namespace {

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

    // Nothing is done to them yet, which would wait for their arrival.
    CF_DEVICE Rows read() const {
        Rows rows;
        CF_UNROLL
        for (int row = 0; row < 2; row++)
            rows.luma[row] = load<typename Rows::Luma>(below(0, row));
        CF_UNROLL
        for (int p = 0; p < Rows::chroma_planes; p++)
            rows.chroma[p] = load<typename Rows::Chroma>(at_[1 + p]);
        return rows;
    }

    CF_DEVICE void write(Rows rows) const {
        CF_UNROLL
        for (int row = 0; row < 2; row++)
            rows.luma[row].write(below(0, row), image_.format);
        CF_UNROLL
        for (int p = 0; p < Rows::chroma_planes; p++)
            rows.chroma[p].write(at_[1 + p], image_.format);
    }

    CF_DEVICE void move_down(int pairs) {
        CF_UNROLL
        for (int p = 0; p <= Rows::chroma_planes; p++)
            at_[p] = below(p, p == 0 ? 2 * pairs : pairs);
    }

private:
    CF_DEVICE Sample* below(int plane, int rows) const {
        return reinterpret_cast<Sample*>(reinterpret_cast<uint8_t*>(at_[plane]) +
                                         ptrdiff_t{rows} * image_.pitch[plane]);
    }

    const Image& image_;
    Sample* at_[1 + Rows::chroma_planes];
};

// Replaces each sample, as it was loaded, with change(its place, it).
template <class Sample, int N, class Change>
CF_DEVICE void change_each(PackedSamples<Sample, N>& samples, const Format& format, float ground,
                           const Change& change) {
    constexpr int per_word = PackedSamples<Sample, N>::per_word;
    samples.keep_codes(format);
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
    RowPair<L> rows{};
    if (has_work)
        rows = input.read();

    // The last warp seldom has a cell to sum, so this holds nothing up.
    CF_SHARED Clearing shared_clearing;
    if (thread_y() == apply_warps - 1 && lane() == 0)
        shared_clearing = Clearing(job, load<Verdict>(args.verdict));
    const BlockCoeffs band(args);
    sync_block();
    const Clearing clearing = read_whole(&shared_clearing);
    ColumnCoeffs::spread(args, band,
                         [&](const GuidedCoeffs& change) { return clearing.line_of(change); });
    sync_block();
    if (!has_work)
        return;

    // The compiler must not know this value: see Planted.
    const float ground = Planted<typename L::Sample>::soil + 0 * job.plan.floor;
    Walker<L> output(job.output, x, begin);
    ColumnCoeffs columns(band, args.grid, begin);
    CF_NO_UNROLL
    for (int y = begin; y < end; y += 2) {
        Gains sums[run_pixels / 2];
        CF_UNROLL
        for (int row = 0; row < 2; row++) {
            columns.move_down();
            change_each(rows.luma[row], job.input.format, ground, [&](int i, auto code) {
                Gains gains;
                const uint32_t result = clearing.luma(code, columns.at(i), gains);
                sums[i / 2] = row == 0 && i % 2 == 0 ? gains : sums[i / 2] + gains;
                return result;
            });
        }
        CF_UNROLL
        for (int p = 0; p < RowPair<L>::chroma_planes; p++)
            change_each(rows.chroma[p], job.input.format, ground, [&](int i, auto code) {
                return RowPair<L>::chroma_planes == 1
                           ? clearing.chroma(1 + i % 2, code, sums[i / 2])
                           : clearing.chroma(1 + p, code, sums[i]);
            });
        // The last rows are read again, which costs less than a test.
        const RowPair<L> cleared = rows;
        input.move_down(y + 2 < end);
        rows = input.read();
        output.write(cleared);
        output.move_down(1);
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
