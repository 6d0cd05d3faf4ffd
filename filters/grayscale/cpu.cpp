// SPDX-License-Identifier: LGPL-2.1-or-later
// grayscale: each row goes to the output's sample values, and from those to its layout.
#include "filters/cpu/cpu.h"
#include "filters/cpu/gray.h"
#include "filters/cpu/luma.h"
#include "filters/grayscale/grayscale.h"

namespace cf::grayscale {
namespace {

// luma_at(x) gives a Luma.
template <class LumaAt>
void convert_row(const Levels levels, int width, const LumaAt& luma_at, uint32_t* stored) {
    const auto fill = [&](const auto& stored_of) {
#pragma omp simd
        for (int x = 0; x < width; x++)
            stored[x] = stored_of(luma_at(x));
    };
    if (levels.keeps_codes)
        fill([&](auto luma) { return levels.kept(luma.value()); });
    else if (levels.to_float)
        fill([&](auto luma) { return levels.as_float(luma.sum); });
    else
        fill([&](auto luma) { return levels.as_code(luma.sum); });
}

void read_gray(const Job& job, int y, uint32_t* gray) {
    if (job.reweighs) {
        for (int x = 0; x < job.input.width; x++)
            gray[x] = job.reweighed(x, y);
        return;
    }
    with_luma_layout(job.input.format, [&](auto layout) {
        const LumaRow<decltype(layout)> row(job.input, y, job.weights);
        convert_row(
            job.gray, job.input.width, [&](int x) { return row[x]; }, gray);
    });
}

void read_alpha(const Job& job, int y, uint32_t* alpha) {
    const Format format = job.input.format;
    with_sample_type(format, [&](auto sample) {
        using Sample = decltype(sample);
        const Sample* row =
            job.input.row<Sample>(alpha_component, y) + format.position[alpha_component];
        const auto alpha_at = [&](ptrdiff_t x) -> Luma<LumaLayout<Sample, false>> {
            if constexpr (sizeof(Sample) == 2)
                return {code_of(row[x], format)};
            else
                return {row[x * format.pixel_samples]};
        };
        convert_row(job.alpha, job.input.width, alpha_at, alpha);
    });
}

// The common case needs no second pass.
void convert_to_plane(Cpu& cpu, const Job& job) {
    cpu.parallel(job.input.height, [&](Stripe stripe) {
        for (int y = stripe.begin; y < stripe.end; y++) {
            with_luma_layout_of<uint8_t>(job.input.format, [&](auto layout) {
                read_luma_row(LumaRow<decltype(layout)>(job.input, y, job.weights), job.input.width,
                              job.output.row<uint8_t>(0, y));
            });
            write_neutral_chroma_row<uint8_t>(job.output, y);
        }
    });
}

void convert_any(Cpu& cpu, const Job& job, const StripeScratch& scratch) {
    cpu.parallel(job.input.height, [&](Stripe stripe) {
        auto* gray = scratch.of<uint32_t>(stripe);
        uint32_t* alpha = gray + job.input.width;
        std::fill_n(alpha, job.input.width, stored_opaque(job.output.format));
        for (int y = stripe.begin; y < stripe.end; y++) {
            read_gray(job, y, gray);
            if (job.keeps_alpha)
                read_alpha(job, y, alpha);
            write_gray_row(job.output, y, gray, alpha);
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
