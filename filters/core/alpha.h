// SPDX-License-Identifier: LGPL-2.1-or-later
// From premultiplied alpha to straight, and back. Valid colours survive the round trip exactly.
#pragma once

#include "filters/core/kernel.h"
#include "filters/core/paint.h"

namespace cf {

// A pass over the chroma samples, each of which goes by the mean alpha of its pixels.
struct ScaleByAlpha {
    Image from;
    Image to; // may be the same
    float zero[3];
    bool divides;

    CF_INLINE void operator()(int chroma_x, int chroma_y) const {
        const Format& format = from.format;
        const int left = chroma_x << format.log2_chroma_w;
        const int top = chroma_y << format.log2_chroma_h;
        float total = 0;
        float count = 0;
        for (int y = top; y < min(top + (1 << format.log2_chroma_h), from.height); y++) {
            for (int x = left; x < min(left + (1 << format.log2_chroma_w), from.width); x++) {
                const float alpha = from.code(alpha_component, x, y);
                put_code(to, alpha_component, x, y, alpha);
                scale(0, x, y, alpha);
                total += alpha;
                count++;
            }
        }
        scale(1, left, top, total / count);
        scale(2, left, top, total / count);
    }

    CF_INLINE void scale(int c, int x, int y, float alpha) const {
        const float peak = from.format.peak();
        const float factor = !divides ? alpha / peak : alpha > 0 ? peak / alpha : 0;
        put_code(to, c, x, y, zero[c] + (from.code(c, x, y) - zero[c]) * factor);
    }
};

CF_DECLARE_PASS(common_alpha, scale_by_alpha, ScaleByAlpha);

} // namespace cf
