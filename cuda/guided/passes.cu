// SPDX-License-Identifier: LGPL-2.1-or-later
// The guided filter of guided_fit.h on one component, with windows that repeat the edge.
//
// One pass of box sums fits each window's line, and a second takes their mean; a thread has four
// columns. A picture that guides itself has half the moments, and lines between 0 and 1 that fit
// in 16 bits each. mode=fast does both passes on every sub-th sample, and then enlarges the lines.
#include "cuda/common/box.h"
#include "cuda/common/entry.h"
#include "filters/core/sample.h"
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

template <class Sums, class Read, class Terms, class Write>
CF_DEVICE void windows(const Args& args, const Read& read, const Terms& terms, const Write& write) {
    box_sums<Sums, box_threads, quad, Border::repeat>(args.box, read, terms, write);
}

// A sum of codes and a sum of their products with the guide share a word. At 8 bits each has a half
// of it, which is cheapest; they fit up to max_self_depth.
template <class Sample>
constexpr int product_bits = sizeof(Sample) == 1 ? 32 : 37;

template <class Sample>
CF_DEVICE uint64_t with_product(uint32_t code, uint32_t guide) {
    const uint32_t product = code * guide;
    return uint64_t{code << (product_bits<Sample> - 32)} << 32 | product;
}

template <class Sample>
CF_DEVICE JointMoments unpacked(uint64_t of_guide, uint64_t of_input) {
    constexpr int bits = product_bits<Sample>;
    constexpr uint64_t mask = (uint64_t{1} << bits) - 1;
    return {{of_guide >> bits, of_input >> bits, of_input & mask, of_guide & mask}};
}

// From the moments of codes.
template <class Sample>
CF_DEVICE Line line_for(const Args& args, const JointMoments& sums) {
    const int depth = sizeof(Sample) == 1 ? 8 : args.input.format.depth;
    const int guide_shift = guide_bits - depth;
    const int input_shift = input_bits - depth;
    return fit_line(
        JointMoments{{sums[0] << guide_shift, sums[1] << input_shift,
                      sums[2] << (guide_shift + input_shift), sums[3] << 2 * guide_shift}},
        args.box.area(), args.eps);
}

template <class Sample>
CF_DEVICE void fit_self(const Args& args) {
    using Sums = Vector<uint64_t, 1>;
    windows<Sums>(
        args, [&](int x, int y) { return SampleQuad<Sample>::read(args.input, x, y); },
        [&](const SampleQuad<Sample>& samples, int i) {
            const uint32_t code = samples.code(args.input.format, i);
            return Sums{{with_product<Sample>(code, code)}};
        },
        [&](int x, int y, const Sums* sums) {
            Vector<uint32_t, quad> lines;
            CF_UNROLL
            for (int i = 0; i < quad; i++) {
                const Line line = line_for<Sample>(args, unpacked<Sample>(sums[i][0], sums[i][0]));
                lines[i] = clamp(line.slope, 0, 0xFFFF) << 16 | clamp(line.offset, 0, 0xFFFF);
            }
            store(args.self_lines.row(y) + x, lines);
        });
}

template <class Sample>
CF_DEVICE void fit_pair(const Args& args) {
    struct Both {
        SampleQuad<Sample> guide, input;
    };
    constexpr bool packed = sizeof(Sample) == 1;
    using Sums = Vector<uint64_t, packed ? 2 : 3>;
    windows<Sums>(
        args,
        [&](int x, int y) {
            return Both{SampleQuad<Sample>::read(args.guide, x, y),
                        SampleQuad<Sample>::read(args.input, x, y)};
        },
        [&](const Both& both, int i) {
            const uint32_t guide = both.guide.code(args.input.format, i);
            const uint32_t input = both.input.code(args.input.format, i);
            if constexpr (packed)
                return Sums{
                    {with_product<Sample>(guide, guide), with_product<Sample>(input, guide)}};
            else
                return moments_of<NarrowJointMoments>(guide, input);
        },
        [&](int x, int y, const Sums* sums) {
            Vector<Line, quad> lines;
            CF_UNROLL
            for (int i = 0; i < quad; i++) {
                if constexpr (packed)
                    lines[i] = line_for<Sample>(args, unpacked<Sample>(sums[i][0], sums[i][1]));
                else
                    lines[i] = line_for<Sample>(args, widened(sums[i]));
            }
            store(args.lines.row(y) + x, lines);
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

// The means of the quad's summed lines at its guide, in codes. sums_at(i) gives LineSums.
template <class SumsAt>
CF_DEVICE Vector<float, quad> means_at(const Args& args, int x, int y, const SumsAt& sums_at) {
    const Format& format = args.guide.format;
    uint32_t guide[quad];
    with_integer_sample(format, [&](auto sample) {
        const auto samples = SampleQuad<decltype(sample)>::read(args.guide, x, y);
        CF_UNROLL
        for (int i = 0; i < quad; i++)
            guide[i] = samples.code(format, i) << (guide_bits - format.depth);
    });
    const float to_code = static_cast<float>(1 << format.depth) * (input_one / (1 << input_bits));
    Vector<float, quad> means;
    CF_UNROLL
    for (int i = 0; i < quad; i++)
        means[i] = mean_line_at(sums_at(i), args.box.area(), guide[i]) * to_code;
    return means;
}

// Calls take(x, y, sums, means) for each quad.
template <class Take>
CF_DEVICE void mean_lines(const Args& args, const Take& take) {
    windows<LineSums>(
        args, [&](int x, int y) { return load<Vector<Line, quad>>(args.lines.row(y) + x); },
        [](const Vector<Line, quad>& lines, int i) { return sums_of(lines[i]); },
        [&](int x, int y, const LineSums* sums) {
            take(x, y, sums, means_at(args, x, y, [&](int i) { return sums[i]; }));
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
    fit_self<uint8_t>(args);
}
CF_KERNEL(guided_fit_self16, box_threads, self_blocks_per_sm) {
    fit_self<uint16_t>(args);
}
CF_KERNEL(guided_fit_pair8, box_threads, pair_blocks_per_sm) {
    fit_pair<uint8_t>(args);
}
CF_KERNEL(guided_fit_pair16, box_threads, pair_blocks_per_sm) {
    fit_pair<uint16_t>(args);
}

CF_KERNEL(guided_refine_self, box_threads, self_blocks_per_sm) {
    using Sums = Vector<uint64_t, 1>;
    using Lines = Vector<uint32_t, quad>;
    windows<Sums>(
        args, [&](int x, int y) { return load<Lines>(args.self_lines.row(y) + x); },
        [](const Lines& lines, int i) {
            return Sums{{uint64_t{lines[i] >> 16} << 32 | (lines[i] & 0xFFFF)}};
        },
        [&](int x, int y, const Sums* sums) {
            const auto means = means_at(args, x, y, [&](int i) {
                return LineSums{{sums[i][0] >> 32, sums[i][0] & 0xFFFFFFFF}};
            });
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
