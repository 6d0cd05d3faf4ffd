// SPDX-License-Identifier: LGPL-2.1-or-later
// grayscale: each row goes to sums of luma, to the output's sample values, and from those to its
// layout.
#include "filters/cpu/cpu.h"
#include "filters/cpu/gray.h"
#include "filters/cpu/prefetch.h"
#include "filters/grayscale/grayscale.h"

namespace cf::grayscale {
namespace {

double level_of(const Levels& levels, double value) {
    return (value - levels.zero) * levels.scale + levels.black;
}

uint32_t as_float(const Levels& levels, double value) {
    return Levels::kept(static_cast<float>(level_of(levels, value)));
}

uint32_t as_code(const Levels& levels, double value) {
    const double known = value == value ? value : levels.zero; // NOLINT(misc-redundant-expression)
    const double level = clamp(level_of(levels, known), levels.lowest, levels.highest);
    return levels.kept(static_cast<int>(level + (0.5 + tie_slack)));
}

uint32_t reweighed(const Job& job, int x, int y) {
    const Image& input = job.input;
    const double neutral = job.neutral_chroma;
    const double value = input.code(0, x, y) + job.by_chroma[0] * (input.code(1, x, y) - neutral) +
                         job.by_chroma[1] * (input.code(2, x, y) - neutral);
    return job.gray.to_float ? as_float(job.gray, value) : as_code(job.gray, value);
}

// From the bits of the sums of a Luma<L>, in place.
template <class L>
void convert_sums(const Levels levels, int width, uint32_t* stored) {
    const auto fill = [&](const auto& stored_of) {
#pragma omp simd
        for (int x = 0; x < width; x++)
            stored[x] = stored_of(Luma<L>{bit_cast<typename L::Value>(stored[x])});
    };
    if (levels.keeps_codes)
        fill([&](auto luma) { return levels.kept(luma.value()); });
    else if (levels.to_float)
        fill([&](auto luma) { return as_float(levels, luma.sum); });
    else
        fill([&](auto luma) { return as_code(levels, luma.sum); });
}

// Sums of all layouts are of three kinds, and a loop for each layout would be long to compile. The
// next rows of component `c` load meanwhile.
void convert_row(const Job& job, int c, int y, uint32_t* stored) {
    vectorised([&job, c, y, stored] {
        const Format& format = job.input.format;
        const Levels& levels = c == alpha_component ? job.alpha : job.gray;
        constexpr int run = 128;
        for (int x = 0; x < job.input.width; x += run) {
            upcoming_row(job.input, c, y + 1).prefetch(x, run);
            upcoming_row(job.output, c, y).prefetch(x, run);
            const int count = min(run, job.input.width - x);
            if (format.is_float())
                convert_sums<layout::LumaFloat>(levels, count, stored + x);
            else if (c == 0 && format.model == Model::rgb)
                convert_sums<layout::PlanarRgb16>(levels, count, stored + x);
            else
                convert_sums<layout::Luma16>(levels, count, stored + x);
        }
    });
}

void read_gray(const Job& job, int y, uint32_t* gray) {
    const Format& format = job.input.format;
    const int width = job.input.width;
    if (job.reweighs) {
        for (int x = 0; x < width; x++)
            gray[x] = reweighed(job, x, y);
        return;
    }
    with_luma_layout(format, [&](auto layout) {
        vectorised([row = LumaRow<decltype(layout)>(job.input, y, job.weights), width, gray] {
#pragma omp simd
            for (int x = 0; x < width; x++)
                gray[x] = bit_cast<uint32_t>(row[x].sum);
        });
    });
    convert_row(job, 0, y, gray);
}

void read_alpha(const Job& job, int y, uint32_t* alpha) {
    const Format& format = job.input.format;
    const int width = job.input.width;
    with_sample_type(format, [&](auto sample) {
        using Sample = decltype(sample);
        const Sample* row =
            job.input.row<Sample>(alpha_component, y) + format.position[alpha_component];
        vectorised([=] {
#pragma omp simd
            for (ptrdiff_t x = 0; x < width; x++) {
                if constexpr (sizeof(Sample) == 2)
                    alpha[x] = code_of(row[x], format);
                else
                    alpha[x] = bit_cast<uint32_t>(+row[x * format.pixel_samples]);
            }
        });
    });
    convert_row(job, alpha_component, y, alpha);
}

template <class L>
void weigh_bytes(const Job& job, int y) {
    widely_vectorised([row = LumaRow<L>(job.input, y, job.weights), input = job.input,
                       gray = job.output.row<uint8_t>(0, y), y] {
        constexpr ptrdiff_t run = 64, ahead = 768; // in pixels
        constexpr int planes = L::pixel_samples == 1 ? 3 : 1;
        ptrdiff_t first = 0;
        for (; first + run <= input.width; first += run) {
            for (int c = 0; c < planes; c++)
                Upcoming{input.row<uint8_t>(c, y), L::pixel_samples}.prefetch(first + ahead, run);
            Upcoming{gray, 1}.prefetch(first + ahead, run);
#pragma omp simd
            for (ptrdiff_t i = 0; i < run; i++)
                gray[first + i] = static_cast<uint8_t>(row.value(first + i));
        }
        for (ptrdiff_t x = first; x < input.width; x++)
            gray[x] = static_cast<uint8_t>(row[x].value());
    });
}

// The common case needs no second pass.
void convert_to_plane(Cpu& cpu, const Job& job) {
    cpu.in_stripes(job.input.height, [&](Stripe stripe) {
        for (int y = stripe.begin; y < stripe.end; y++) {
            with_luma_layout_of<uint8_t>(job.input.format, [&](auto layout) {
                if constexpr (decltype(layout)::is_rgb)
                    weigh_bytes<decltype(layout)>(job, y);
                else
                    std::copy_n(job.input.row<uint8_t>(0, y), job.input.width,
                                job.output.row<uint8_t>(0, y));
            });
            write_neutral_chroma_row<uint8_t>(job.output, y);
        }
    });
}

void convert_any(Cpu& cpu, const Job& job, const StripeScratch& scratch) {
    cpu.in_stripes(job.input.height, [&](Stripe stripe) {
        auto* gray = scratch.of<uint32_t>(stripe);
        uint32_t* alpha = gray + job.input.width;
        std::fill_n(alpha, job.input.width, stored_opaque(job.output.format));
        for (int y = stripe.begin; y < stripe.end; y++) {
            read_gray(job, y, gray);
            if (job.keeps_alpha)
                read_alpha(job, y, alpha);
            vectorised([=, &output = job.output] { write_gray_row(output, y, gray, alpha); });
        }
    });
}

} // namespace

int reserve_rows(Cpu& cpu, int width, StripeScratch& scratch) {
    return scratch.reserve(cpu, 2 * sizeof(uint32_t) * width);
}

int convert(Cpu& cpu, const Job& job, const StripeScratch& scratch) {
    const Format& to = job.output.format;
    if (job.is_plain() && to.model != Model::rgb && !to.has_alpha)
        convert_to_plane(cpu, job);
    else
        convert_any(cpu, job, scratch);
    return 0;
}

} // namespace cf::grayscale
