// SPDX-License-Identifier: LGPL-2.1-or-later
// The guided filter of guided_fit.h on one component, with windows that repeat the edge.
//
// One pass of box sums fits each window's line, and a second takes their mean; a thread has four
// columns. A picture that guides itself has half the moments, and lines between 0 and 1 that fit
// in 16 bits each. mode=fast does both passes on every sub-th sample, and then enlarges the lines.
#include "cuda/common/box.h"
#include "cuda/common/entry.h"
#include "filters/core/sample.h"
#include "filters/guided/math/byte_fit.h"
#include "filters/guided/math/kernels.h"

namespace cf::guided {
namespace {

constexpr int input_bits = 16;

template <class Sample>
struct SampleQuad {
    uint32_t word[sizeof(Sample)];

    static CF_DEVICE SampleQuad read(const Image& image, int x, int y) {
        return load<SampleQuad>(image.row<Sample>(0, y) + x);
    }
    CF_DEVICE uint32_t code(const Format& format, int i) const {
        if constexpr (sizeof(Sample) == 1)
            return permute_bytes(word[0], 0, 0x4440 + i);
        else
            return word[i / 2] >> (i % 2 * 16 + format.shift) & format.max_code();
    }
};

template <class Sums, class... Steps>
CF_DEVICE void windows(const Args& args, const Steps&... steps) {
    box_sums<Sums, box_threads, quad, Border::repeat>(args.box, steps...);
}

// From the moments of codes.
CF_DEVICE Line line_for(const Args& args, const JointMoments& sums) {
    const int guide_shift = guide_bits - args.input.format.depth;
    const int input_shift = input_bits - args.input.format.depth;
    return fit_line(
        JointMoments{{sums[0] << guide_shift, sums[1] << input_shift,
                      sums[2] << (guide_shift + input_shift), sums[3] << 2 * guide_shift}},
        args.box.area(), args.eps);
}

// terms(guide, input) takes a pixel's codes, and line_of(sums) gives what is kept of its window.
template <class Sample, bool is_self, class Kept, class Terms, class LineOf>
CF_DEVICE void fit(const Args& args, const Plane<Kept>& kept, const Terms& terms,
                   const LineOf& line_of) {
    using Sums = decltype(terms(0, 0));
    using Sources = Vector<SampleQuad<Sample>, is_self ? 1 : 2>;
    windows<Sums>(
        args,
        [&](int x, int y) {
            Sources sources{{SampleQuad<Sample>::read(args.input, x, y)}};
            if constexpr (!is_self)
                sources[1] = SampleQuad<Sample>::read(args.guide, x, y);
            return sources;
        },
        [&](const Sources& sources, int i) {
            const Format& format = args.input.format;
            return terms(sources[is_self ? 0 : 1].code(format, i), sources[0].code(format, i));
        },
        [&](int x, int y, const Sums* sums) {
            Vector<Kept, quad> lines;
            CF_UNROLL
            for (int i = 0; i < quad; i++)
                lines[i] = line_of(sums[i]);
            store(kept.row(y) + x, lines);
        });
}

// Writes code_at(i) for the quad at (x, y).
template <class Code>
CF_DEVICE void write_quad(const Image& output, int x, int y, const Code& code_at) {
    with_integer_sample(output.format, [&](auto sample) {
        using Sample = decltype(sample);
        Vector<Sample, quad> samples;
        CF_UNROLL
        for (int i = 0; i < quad; i++)
            samples[i] = sample_of<Sample>(code_at(i), output.format);
        if (output.format.pixel_samples == 1) {
            store(output.row<Sample>(0, y) + x, samples);
            return;
        }
        CF_UNROLL
        for (int i = 0; i < quad; i++)
            sample_at<Sample>(output, 0, x + i, y) = samples[i];
    });
}

// A quad of the guide, of either sample size.
struct GuideQuad {
    SampleQuad<uint16_t> samples{};

    static CF_DEVICE GuideQuad read(const Image& guide, int x, int y) {
        if (guide.format.sample_bytes == 1)
            return {{{SampleQuad<uint8_t>::read(guide, x, y).word[0]}}};
        return {SampleQuad<uint16_t>::read(guide, x, y)};
    }
    CF_DEVICE uint32_t code(const Format& format, int i) const {
        const int bits = 8 * format.sample_bytes * i + format.shift;
        return static_cast<uint32_t>(bit_cast<uint64_t>(samples) >> bits) & format.max_code();
    }
};

// Calls take(x, y, sums, means) for each quad, with the means of its lines at the guide, in codes.
template <class Take>
CF_DEVICE void mean_lines(const Args& args, const Take& take) {
    const Format& format = args.guide.format;
    const float to_code = static_cast<float>(1 << format.depth) * (input_one / (1 << input_bits));
    windows<LineSums>(
        args, [&](int x, int y) { return load<Vector<Line, quad>>(args.lines.row(y) + x); },
        [](const Vector<Line, quad>& lines, int i) { return sums_of(lines[i]); },
        [&](int x, int y) { return GuideQuad::read(args.guide, x, y); },
        [&](int x, int y, const LineSums* sums, const GuideQuad& guide) {
            Vector<float, quad> means;
            CF_UNROLL
            for (int i = 0; i < quad; i++)
                means[i] = mean_line_at(sums[i], args.box.area(),
                                        guide.code(format, i) << (guide_bits - format.depth)) *
                           to_code;
            take(x, y, sums, means);
        });
}

} // namespace

// Takes every sub-th sample of every sub-th row. A block takes a strip of one row.
CF_KERNEL(guided_gather, row_threads) {
    const int x = (block_x() * row_threads + thread_x()) * quad;
    const int y = block_y();
    if (x >= args.to.width)
        return;
    Vector<uint16_t, quad> codes;
    with_integer_sample(args.from.format, [&](auto sample) {
        CF_UNROLL
        for (int i = 0; i < quad; i++) {
            const int across = min(x + i, args.to.width - 1) * args.sub;
            codes[i] = static_cast<uint16_t>(code_of(
                sample_at<decltype(sample)>(args.from, 0, across, y * args.sub), args.from.format));
        }
    });
    store(args.to.row<uint16_t>(0, y) + x, codes);
}

CF_KERNEL(guided_fit_self8, box_threads, self_blocks_per_sm) {
    using Sums = Vector<uint32_t, 2>;
    const ByteFit bytes(args.box.area(), args.eps);
    fit<uint8_t, true>(
        args, args.self_lines,
        [](uint32_t code, uint32_t /*same*/) {
            return Sums{{code, code * code}};
        },
        [&](const Sums& sums) {
            const auto [slope, offset] = bytes.self_line(sums).value;
            return permute_bytes(offset, slope, 0x5410);
        });
}

CF_KERNEL(guided_fit_self16, box_threads, self_blocks_per_sm) {
    // Up to max_self_depth, the sums of codes and of their squares share a word.
    using Sums = Vector<uint64_t, 1>;
    constexpr int square_bits = 37;
    fit<uint16_t, true>(
        args, args.self_lines,
        [](uint32_t code, uint32_t /*same*/) {
            const uint32_t square = code * code;
            return Sums{{uint64_t{code << (square_bits - 32)} << 32 | square}};
        },
        [&](const Sums& sums) -> uint32_t {
            const uint64_t codes = sums[0] >> square_bits;
            const uint64_t squares = sums[0] & ((uint64_t{1} << square_bits) - 1);
            const Line line = line_for(args, {{codes, codes, squares, squares}});
            return clamp(line.slope, 0, 0xFFFF) << 16 | clamp(line.offset, 0, 0xFFFF);
        });
}

CF_KERNEL(guided_fit_pair8, box_threads, pair_blocks_per_sm) {
    using Sums = Vector<uint32_t, 4>;
    const ByteFit bytes(args.box.area(), args.eps);
    fit<uint8_t, false>(
        args, args.lines,
        [](uint32_t guide, uint32_t input) {
            return Sums{{guide, guide * guide, input, guide * input}};
        },
        [&](const Sums& sums) { return bytes.line(sums); });
}

CF_KERNEL(guided_fit_pair16, box_threads, pair_blocks_per_sm) {
    fit<uint16_t, false>(
        args, args.lines,
        [](uint32_t guide, uint32_t input) { return moments_of<NarrowJointMoments>(guide, input); },
        [&](const NarrowJointMoments& sums) { return line_for(args, widened(sums)); });
}

CF_KERNEL(guided_refine_self, box_threads, self_blocks_per_sm) {
    using Sums = Vector<uint32_t, 2>;
    using Lines = Vector<uint32_t, quad>;
    const Format& format = args.guide.format;
    const float slope_share = fast_reciprocal(static_cast<float>(args.box.area()) * 0x1p16f);
    const float offset_share = slope_share * static_cast<float>(1 << format.depth);
    windows<Sums>(
        args, [&](int x, int y) { return load<Lines>(args.self_lines.row(y) + x); },
        // Summing whole lines, and taking the slopes out at the end, saves a mask for each.
        [](const Lines& lines, int i) {
            return Sums{{lines[i] >> 16, lines[i]}};
        },
        [&](int x, int y) { return GuideQuad::read(args.guide, x, y); },
        [&](int x, int y, const Sums* sums, const GuideQuad& guide) {
            float means[quad];
            CF_UNROLL
            for (int i = 0; i < quad; i++) {
                const uint32_t slopes = sums[i][0], offsets = sums[i][1] - (slopes << 16);
                means[i] = static_cast<float>(slopes) * slope_share *
                               static_cast<float>(guide.code(format, i)) +
                           static_cast<float>(offsets) * offset_share;
            }
            write_quad(args.output, x, y, [&](int i) { return means[i]; });
        });
}

CF_KERNEL(guided_refine_pair, box_threads, pair_blocks_per_sm) {
    mean_lines(args, [&](int x, int y, const LineSums* /*sums*/, const auto& means) {
        write_quad(args.output, x, y, [&](int i) { return means[i]; });
    });
}

CF_KERNEL(guided_tangents, box_threads, pair_blocks_per_sm) {
    const float share = fast_reciprocal(static_cast<float>(args.box.area()) * (1 << input_bits));
    mean_lines(args, [&](int x, int y, const LineSums* sums, const auto& means) {
        Vector<Tangent, quad> tangents;
        CF_UNROLL
        for (int i = 0; i < quad; i++)
            tangents[i] = {means[i], signed_float(sums[i][0]) * share};
        store(args.tangents.row(y) + x, tangents);
    });
}

// Each pixel follows the line of its cell. A block takes a strip of one row.
CF_KERNEL(guided_enlarge, row_threads) {
    const int x = (block_x() * row_threads + thread_x()) * quad;
    const int y = block_y();
    if (x >= args.output.width)
        return;
    const int cell_y = y / args.sub;
    float codes[quad];
    CF_UNROLL
    for (int i = 0; i < quad; i++) {
        const int across = min(x + i, args.output.width - 1);
        const int cell_x = across / args.sub;
        const auto tangent = load<Tangent>(args.tangents.row(cell_y) + cell_x);
        const auto sampled = static_cast<float>(args.guide.row<uint16_t>(0, cell_y)[cell_x]);
        codes[i] = tangent.value + tangent.slope * (args.full_guide.code(0, across, y) - sampled);
    }
    write_quad(args.output, x, y, [&](int i) { return codes[i]; });
}

} // namespace cf::guided
