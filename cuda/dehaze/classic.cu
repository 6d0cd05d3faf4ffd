// SPDX-License-Identifier: LGPL-2.1-or-later
// mode=classic: the dark channel, its brightest pixel as the airlight A, the veil under A, the
// guided filter, and J = (I - A) / t + A, all at full size.
//
// A minimum over the patch is a pass along the rows and one down the columns, and is taken twice.
#include "cuda/common/box.h"
#include "cuda/common/entry.h"
#include "cuda/dehaze/band_sums.h"
#include "cuda/dehaze/run_pair.h"

namespace cf::dehaze::classic {
namespace {

using Quad = Vector<float, quad>;
using FixedQuad = Vector<uint16_t, quad>;

CF_DEVICE float lesser(float first, float second) {
    return min(first, second);
}
template <class T>
CF_DEVICE Vector<T, quad> lesser(Vector<T, quad> first, Vector<T, quad> second) {
    CF_UNROLL
    for (int i = 0; i < quad; i++)
        first[i] = min(first[i], second[i]);
    return first;
}

// minima[i] is the least of at(i - radius) to at(i + radius). Neighbouring windows share all but
// their ends, so each value is read once.
template <class T, int N, class At>
CF_DEVICE void minima_within(int radius, const At& at, T (&minima)[N]) {
    if (2 * radius + 1 < N) {
        CF_UNROLL
        for (int i = 0; i < N; i++) {
            minima[i] = at(i - radius);
            CF_NO_UNROLL
            for (int offset = 1 - radius; offset <= radius; offset++)
                minima[i] = lesser(minima[i], at(i + offset));
        }
        return;
    }
    minima[N - 1] = at(radius);
    for (int offset = N - 1 - radius; offset < radius; offset++)
        minima[N - 1] = lesser(minima[N - 1], at(offset));
    CF_UNROLL
    for (int i = N - 2; i >= 0; i--)
        minima[i] = lesser(minima[i + 1], at(i - radius));
    T after = at(radius + 1);
    CF_UNROLL
    for (int i = 1; i < N; i++) {
        if (i > 1)
            after = lesser(after, at(radius + i));
        minima[i] = lesser(minima[i], after);
    }
}

// With the radius known, the loads go out together and their places need no arithmetic.
template <class T, int N, class At>
CF_DEVICE void window_minima(int radius, const At& at, T (&minima)[N]) {
    if (radius == usual_patch_radius)
        minima_within(usual_patch_radius, at, minima);
    else
        minima_within(radius, at, minima);
}

// A block takes a strip of one row, and each thread a run. value_of(colour) is what the minimum is
// taken of, and write(x, y, minima, guide) takes the run's results.
template <class L, class Value, class Write>
CF_DEVICE void row_minima(const Args& args, const Value& value_of, const Write& write) {
    // Runs of padding on each side spare every read a test.
    constexpr int margin = max_radius / run_pixels + 2;
    constexpr float outside = 2; // above every value
    CF_SHARED float values[run_pixels][row_threads + 2 * margin];
    const Image& input = args.job.input;
    const BoxShape& shape = args.rows;
    const int begin = block_x() * shape.strip_columns;
    const int x = max(begin - shape.halo, 0) + thread_x() * run_pixels;
    const int y = block_y();

    Vector<float, run_pixels> own;
    Vector<uint32_t, run_pixels> guide;
    PixelRun<L> run;
    if (x < shape.width)
        run.read(input, x, y);
    CF_UNROLL
    for (int i = 0; i < run_pixels; i++) {
        const auto code = [&](int c) { return run.at(input.format, c, i); };
        const Rgb colour = args.job.colour.rgb(code(0), code(1), code(2));
        own[i] = value_of(colour);
        guide[i] = guide_of(colour);
    }
    CF_UNROLL
    for (int i = 0; i < run_pixels; i++)
        values[i][margin + thread_x()] = x + i < shape.width ? own[i] : outside;
    if (thread_x() < margin)
        for (auto& column : values)
            column[thread_x()] = column[margin + row_threads + thread_x()] = outside;
    sync_block();
    if (x < begin || x >= min(begin + shape.strip_columns, shape.width))
        return;

    window_minima(
        shape.radius,
        [&](int offset) {
            const auto index = static_cast<unsigned>(margin * run_pixels + offset);
            return values[index % run_pixels][index / run_pixels + thread_x()];
        },
        own.value);
    write(x, y, own, guide);
}

// A thread takes a quad of columns down column_rows rows, and calls take(x, y, minima) for each.
template <class T, class Take>
CF_DEVICE void column_minima(const BoxShape& shape, Plane<T> rows, const Take& take) {
    const int x = (block_x() * column_threads + thread_x()) * quad;
    // The last rows were written last, and are still in the cache.
    const int top = align_up(shape.height, column_rows) - (block_y() + 1) * column_rows;
    if (x >= shape.width)
        return;
    Vector<T, quad> minima[column_rows];
    window_minima(
        shape.radius,
        [&](int offset) {
            return load<Vector<T, quad>>(rows.row(clamp(top + offset, 0, shape.height - 1)) + x);
        },
        minima);
    CF_UNROLL
    for (int i = 0; i < column_rows; i++)
        if (top + i < shape.height)
            take(x, top + i, minima[i]);
}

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
    if (thread_x() == 0)
        args.scene->airlight = airlight_for(args.job, args.totals->airlight_key, *args.history,
                                            [&](int zone) { return zones[zone]; });
}

CF_COLOUR_KERNELS(classic_veil_rows, row_threads) {
    const Rgb scale = reciprocal(args.scene->airlight);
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
    box_sums<LineSums, box_threads, quad, Border::clip>(
        args.box, [&](int x, int y) { return load<Vector<Line, quad>>(args.lines.row(y) + x); },
        [](const Vector<Line, quad>& lines, int i) { return sums_of(lines[i]); },
        [&](int x, int y) { return load<Vector<uint32_t, quad>>(args.guide.row(y) + x); },
        [&](int x, int y, const LineSums* sums, const Vector<uint32_t, quad>& guide) {
            Quad transmission;
            CF_UNROLL
            for (int i = 0; i < quad; i++)
                transmission[i] =
                    refined_transmission(sums[i], args.box.count(min(x + i, args.box.width - 1), y),
                                         guide[i], args.job.plan);
            store(args.map.row(y) + x, transmission);
        },
        [&](int x) { return BandSums(args).first_window(x); });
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
