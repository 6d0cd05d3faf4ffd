// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/cpu/rows.h"

#include "filters/cpu/vectorised.h"

namespace cf {

void read_codes(const Image& image, int y, float* first, float* second, float* third) {
    float* const rows[] = {first, second, third};
    const int width = image.width;
    for (int c = 0; c < 3; c++)
        with_plane_layout(image.format, c, [&](auto sample, auto step) {
            const CodeRow<decltype(sample), step> codes(image, c, y);
            float* const row = rows[c];
            if (image.format.log2_w(c) == 0)
                return vectorised([=] {
#pragma omp simd
                    for (int x = 0; x < width; x++)
                        row[x] = static_cast<float>(codes[x]);
                });
            if constexpr (step <= 2)
                vectorised([=] {
#pragma omp simd
                    for (ptrdiff_t i = 0; i < width / 2; i++)
                        row[2 * i] = row[2 * i + 1] = static_cast<float>(codes[i]);
                });
            row[width - 1] = static_cast<float>(codes[(width - 1) / 2]);
        });
}

} // namespace cf
