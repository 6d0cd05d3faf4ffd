// SPDX-License-Identifier: LGPL-2.1-or-later
// Rows of a colour image, in a form that the compiler can vectorise.
#pragma once

#include <type_traits>

#include "filters/core/layout.h"

namespace cf {

// The codes of one row of a component, with floats held to 0..1. `Step` is the samples from one to
// the next.
template <class Sample, int Step>
class CodeRow {
public:
    CodeRow(const Image& image, int c, int y)
        : samples_(image.row<Sample>(c, y >> image.format.log2_h(c)) + image.format.position[c]),
          shift_(image.format.shift), mask_(is_float ? 0 : image.format.max_code()) {}

    auto operator[](ptrdiff_t i) const {
        if constexpr (is_float)
            return saturate(samples_[i * Step]);
        else
            return sizeof(Sample) == 1 ? samples_[i * Step] : samples_[i * Step] >> shift_ & mask_;
    }

private:
    static constexpr bool is_float = std::is_same_v<Sample, float>;

    const Sample* samples_;
    int shift_;
    int mask_;
};

// Starts to load the row of component `c` that holds pixel row y, if there is one. A pass that
// turns between rows and arithmetic otherwise waits for memory at each row.
inline void prefetch_row(const Image& image, int c, int y) {
    constexpr int cache_line = 64;
    const Format& format = image.format;
    if (y >= image.height)
        return;
    const auto* const row = image.row<uint8_t>(c, y >> format.log2_h(c));
    const int bytes = image.component_width(c) * format.step(c) * format.sample_bytes;
    for (int i = 0; i < bytes; i += cache_line) {
        __builtin_prefetch(row + i, 0, 2);
        asm volatile(""); // or GCC takes the function for one with no effect, and drops it
    }
}

// A row's codes as floats, with subsampled chroma repeated.
void read_codes(const Image& image, int y, float* first, float* second, float* third);

// Calls visit(sample, period) with a value of the format's sample type, and the number of samples
// that are interleaved in the plane of component `c` as a std::integral_constant.
template <class Visit>
void with_plane_layout(const Format& format, int c, const Visit& visit) {
    with_sample_type(format, [&](auto sample) {
        if (format.step(c) == 1)
            visit(sample, std::integral_constant<int, 1>{});
        else if (format.step(c) == 3)
            visit(sample, std::integral_constant<int, 3>{});
        else if (format.step(c) == 4)
            visit(sample, std::integral_constant<int, 4>{});
        else if constexpr (!std::is_same_v<decltype(sample), float>)
            visit(sample, std::integral_constant<int, 2>{});
    });
}

} // namespace cf
