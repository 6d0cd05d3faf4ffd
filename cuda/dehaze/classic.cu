// SPDX-License-Identifier: LGPL-2.1-or-later
// mode=classic: the dark channel, its brightest pixel as the airlight A, the veil under A, the
// guided filter, and J = (I - A) / t + A, all at full size.
#include "cuda/common/box.h"
#include "cuda/common/entry.h"
#include "cuda/dehaze/band_sums.h"
#include "cuda/dehaze/patch_minima.h"
#include "cuda/dehaze/run_pair.h"

namespace cf::dehaze::classic {
namespace {

using Quad = Vector<float, quad>;
using FixedQuad = Vector<uint16_t, quad>;

struct Guided {
    Vector<uint32_t, quad> guide;
    FixedQuad veil;
};

// `Sums` is JointMoments or NarrowJointMoments.
template <class Sums>
CF_DEVICE void fit(const Args& args) {
    BandSums band(args);
    box_sums<Sums, box_threads, quad>(
        args.box,
        [&](int x, int y) {
            return Guided{load<Vector<uint32_t, quad>>(args.guide.row(y) + x),
                          load<FixedQuad>(args.veil.row(y) + x)};
        },
        [](const Guided& pixels, int i) {
            return moments_of<Sums>(pixels.guide[i], pixels.veil[i]);
        },
        [&](int x, int y, const Sums* sums) {
            Vector<Line, quad> lines;
            CF_UNROLL
            for (int i = 0; i < quad; i++)
                lines[i] = fit_line(sums[i], args.box.count(min(x + i, args.box.width - 1), y),
                                    args.job.plan.eps);
            store(args.lines.row(y) + x, lines);
            band.add(x, y, lines);
        });
}

// take(x, y, transmission, own) gets each quad, with read_own(x, y).
template <class ReadOwn, class Take>
CF_DEVICE void refine(const Args& args, const ReadOwn& read_own, const Take& take) {
    struct Own {
        Vector<uint32_t, quad> guide;
        decltype(read_own(0, 0)) rest;
    };
    box_sums<LineSums, box_threads, quad, Border::clip>(
        args.box, [&](int x, int y) { return load<Vector<Line, quad>>(args.lines.row(y) + x); },
        [](const Vector<Line, quad>& lines, int i) { return sums_of(lines[i]); },
        [&](int x, int y) {
            return Own{load<Vector<uint32_t, quad>>(args.guide.row(y) + x), read_own(x, y)};
        },
        [&](int x, int y, const LineSums* sums, const Own& own) {
            Quad transmission;
            CF_UNROLL
            for (int i = 0; i < quad; i++)
                transmission[i] =
                    refined_transmission(sums[i], args.box.count(min(x + i, args.box.width - 1), y),
                                         own.guide[i], args.job.plan);
            take(x, y, transmission, own.rest);
        },
        [&](int x) { return BandSums(args).first_window(x); });
}

} // namespace

CF_COLOUR_KERNELS(classic_dark_rows, row_threads) {
    if (block_x() == 0 && block_y() == 0 && thread_x() == 0)
        *args.totals = {};
    row_minima<L>(
        args, [](const Rgb& colour) { return least(colour); },
        [&](int x, int y, const auto& dark, const auto& /*guide*/) {
            store(args.dark_rows.row(y) + x, dark);
        });
}

CF_KERNEL(classic_dark_columns, column_threads) {
    float palest = -1;
    int place = 0;
    column_minima(args.rows, args.dark_rows, [&](int x, int y, const Quad& dark) {
        CF_UNROLL
        for (int i = 0; i < quad; i++) {
            const bool is_paler = x + i < args.rows.width && dark[i] > palest;
            place = is_paler ? y << 16 | (x + i) : place;
            palest = is_paler ? dark[i] : palest;
        }
        if (args.job.plan.output == Output::dark)
            store(args.map.row(y) + x, dark);
    });
    uint64_t best = palest < 0 ? 0 : airlight_key(palest, place & 0xFFFF, place >> 16);
    best = reduce_block(best, [](uint64_t a, uint64_t b) { return max(a, b); });
    if (thread_x() == 0)
        atomic_max(&args.totals->airlight_key, best);
}

CF_KERNEL(classic_airlight, thumbnail_zones) {
    CF_SHARED Rgb zones[thumbnail_zones];
    if (args.job.plan.temporal > 0)
        zones[thread_x()] = zone_of(args.job, thread_x());
    sync_block();
    if (thread_x() > 0)
        return;
    const Rgb airlight = airlight_for(args.job, args.totals->airlight_key, *args.history,
                                      [&](int zone) { return zones[zone]; });
    args.scene->airlight = airlight;
    args.totals->airlight_reciprocal = reciprocal(airlight);
}

CF_COLOUR_KERNELS(classic_veil_rows, row_threads) {
    const Rgb scale = args.totals->airlight_reciprocal;
    row_minima<L>(
        args, [&](const Rgb& colour) { return veil_of(colour, scale); },
        [&](int x, int y, const auto& veil, const auto& guide) {
            Vector<uint16_t, run_pixels> fixed;
            CF_UNROLL
            for (int i = 0; i < run_pixels; i++)
                fixed[i] = fixed_veil(veil[i]);
            store(args.veil_rows.row(y) + x, fixed);
            store(args.guide.row(y) + x, guide);
        });
}

CF_KERNEL(classic_veil_columns, column_threads) {
    const Plan& plan = args.job.plan;
    uint32_t total = 0;
    column_minima(args.rows, args.veil_rows, [&](int x, int y, const FixedQuad& veil) {
        Quad coarse;
        CF_UNROLL
        for (int i = 0; i < quad; i++) {
            coarse[i] = transmission_of(static_cast<float>(veil[i]) * (1 / input_one), plan);
            total += x + i < args.rows.width ? veil[i] : 0;
        }
        store(args.veil.row(y) + x, veil);
        if (plan.output == Output::coarse)
            store(args.map.row(y) + x, coarse);
    });
    if (!plan.stats)
        return;
    total = reduce_block(total, [](uint32_t a, uint32_t b) { return a + b; });
    if (thread_x() == 0)
        atomic_add(&args.totals->veil, total);
}

CF_KERNEL(classic_haze, 1) {
    args.scene->haze = mean_veil(args.totals->veil, args.job.input);
}

CF_KERNEL(classic_fit, box_threads, box_blocks_per_sm) {
    fit<JointMoments>(args);
}
CF_KERNEL(classic_fit_narrow, box_threads, box_blocks_per_sm) {
    fit<NarrowJointMoments>(args);
}

// Each pixel's transmission overwrites its guide, which no other thread reads.
CF_KERNEL(classic_refine, box_threads, box_blocks_per_sm) {
    refine(
        args, [](int /*x*/, int /*y*/) { return 0; },
        [&](int x, int y, const Quad& transmission, int /*own*/) {
            store(args.map.row(y) + x, transmission);
        });
}

// Refines and solves at once, which spares the map's bytes. A band starts on an even row.
CF_KERNEL(classic_clear_nv12, box_threads, box_blocks_per_sm) {
    using Codes = PackedSamples<uint8_t, quad>;
    Job job = args.job;
    assume_sdr_nv12(job.input.format, job.colour);
    const auto scene = load<Scene>(args.scene);
    const Channel channels[] = {channel_of(job, scene, 0), channel_of(job, scene, 1),
                                channel_of(job, scene, 2)};
    Vector<float, quad / 2> above{}; // the sums of the transmission in pairs
    refine(
        args,
        [&](int x, int y) {
            return Vector<Codes, 2>{{load<Codes>(job.input.row<uint8_t>(0, y) + x),
                                     load<Codes>(job.input.row<uint8_t>(1, y >> 1) + x)}};
        },
        [&](int x, int y, const Quad& transmission, Vector<Codes, 2> codes) {
            const auto solve = [&](int c, int i, float t) {
                Codes& own = codes[min(c, 1)];
                own.set(i, channels[c].solve(own.get(i), stretch_of(t, false)));
            };
            CF_UNROLL
            for (int i = 0; i < quad; i++)
                solve(0, i, transmission[i]);
            store(job.output.row<uint8_t>(0, y) + x, codes[0]);
            const Vector<float, quad / 2> pairs{
                {transmission[0] + transmission[1], transmission[2] + transmission[3]}};
            if ((y & 1) == 1) {
                CF_UNROLL
                for (int i = 0; i < quad; i++)
                    solve(1 + i % 2, i, (above[i / 2] + pairs[i / 2]) * 0.25f);
                store(job.output.row<uint8_t>(1, y >> 1) + x, codes[1]);
            }
            above = pairs;
        });
}

CF_COLOUR_KERNELS(classic_apply, apply_threads) {
    RunPair<L> runs(args.job.input, block_y() * apply_rows + 2 * thread_y());
    if (!runs.inside)
        return;
    float map[2][run_pixels];
    CF_UNROLL
    for (int row = 0; row < 2; row++) {
        const auto values = load<Vector<float, run_pixels>>(
            args.map.row(row == 0 ? runs.top : runs.bottom) + runs.x);
        CF_UNROLL
        for (int i = 0; i < run_pixels; i++)
            map[row][i] = values[i];
    }
    runs.finish(args.job, load<Scene>(args.scene), map);
}

} // namespace cf::dehaze::classic
