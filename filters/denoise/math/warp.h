// SPDX-License-Identifier: LGPL-2.1-or-later
// Brings the earlier frames into line with this one. It is exact in integers, so that both sides
// measure the same noise.
#pragma once

#include "filters/core/cell_motion.h"
#include "filters/denoise/math/planes.h"

namespace cf::denoise {

// This frame's planes, then those of the earlier frames as they line up with it.
struct Stack {
    uint16_t* frames[1 + max_temporal];
};

// Keys' cubic with a = -0.75, in 128ths that add up to one. `t` is in 256ths of a pixel.
CF_INLINE Vector<int, 4> cubic_taps(int t) {
    const auto rounded = [](int value) { return (value + (1 << 18)) >> 19; };
    const int rest = 256 - t;
    const int first = rounded(-3 * t * rest * rest), last = rounded(-3 * t * t * rest);
    const int second = rounded((5 * t - 9 * 256) * t * t) + 128;
    return {{first, second, 128 - first - second - last, last}};
}

// A pass over the squares of 4x4 samples, each of which moves as one. It also makes every frame of
// the stack at half size.
struct Warp {
    using Square = Vector<Aligned<uint16_t, quad>, quad>;

    Place place;
    int log2_w; // of the plane's subsampling
    int log2_h;
    Stack sources;
    MotionGrid motion;
    Stack full;
    Stack half;

    // Bilinear between the cells, at the square's centre; in subpixels of this plane.
    CF_INLINE Vector<int, 2> shift_of(int layer, int column, int row) const {
        const int x = ((2 * column + 1) << log2_w) - 2; // in quarters of a cell
        const int y = ((2 * row + 1) << log2_h) - 2;
        Vector<int, 2> sum{};
        CF_UNROLL
        for (int i = 0; i < 4; i++) {
            const CellMotion& cell = motion.nearest(layer, (x >> 2) + i % 2, (y >> 2) + i / 2);
            const int weight = (i % 2 ? x & 3 : 4 - (x & 3)) * (i / 2 ? y & 3 : 4 - (y & 3));
            sum = sum + Vector<int, 2>{{cell.u, cell.v}} * weight;
        }
        return {
            {(sum[0] + (8 << log2_w)) >> (4 + log2_w), (sum[1] + (8 << log2_h)) >> (4 + log2_h)}};
    }

    CF_INLINE Square moved(int frame, int column, int row) const {
        constexpr int reach = quad + 3;
        const Vector<int, 2> shift = shift_of(frame - 1, column, row);
        const int left = column * quad + (shift[0] >> 8) - 1,
                  top = row * quad + (shift[1] >> 8) - 1;
        const Vector<int, 4> across = cubic_taps(shift[0] & 255), down = cubic_taps(shift[1] & 255);
        const bool is_inside = left >= 0 && left + reach <= place.width;

        Vector<int, quad> lines[reach];
        const auto filter_lines = [&](const auto& x_at) {
            CF_UNROLL
            for (int j = 0; j < reach; j++) {
                const uint16_t* const samples =
                    place.row(sources.frames[frame], clamp(top + j, 0, place.height - 1));
                CF_UNROLL
                for (int i = 0; i < quad; i++)
                    lines[j][i] = across[0] * samples[x_at(i)] + across[1] * samples[x_at(i + 1)] +
                                  across[2] * samples[x_at(i + 2)] +
                                  across[3] * samples[x_at(i + 3)];
            }
        };
        if (is_inside)
            filter_lines([&](int i) { return ptrdiff_t{left} + i; });
        else
            filter_lines([&](int i) { return clamp(left + i, 0, place.width - 1); });

        Square square;
        CF_UNROLL
        for (int j = 0; j < quad; j++) {
            CF_UNROLL
            for (int i = 0; i < quad; i++) {
                const int sum = down[0] * lines[j][i] + down[1] * lines[j + 1][i] +
                                down[2] * lines[j + 2][i] + down[3] * lines[j + 3][i];
                square[j][i] = static_cast<uint16_t>(clamp((sum + (1 << 13)) >> 14, 0, 65535));
            }
        }
        return square;
    }

    CF_INLINE void operator()(int column, int stacked_row) const {
        const int rows = place.height / quad;
        const int frame = stacked_row / rows, row = stacked_row % rows;
        const auto run_at = [&](int j) -> auto& {
            return reinterpret_cast<Aligned<uint16_t, quad>*>(
                place.row(full.frames[frame], row * quad + j))[column];
        };
        const Square square = frame == 0 ? Square{{run_at(0), run_at(1), run_at(2), run_at(3)}}
                                         : moved(frame, column, row);
        CF_UNROLL
        for (int j = 0; j < quad; j += 2) {
            const auto &upper = square[j], &lower = square[j + 1];
            if (frame > 0) {
                run_at(j) = upper;
                run_at(j + 1) = lower;
            }
            Aligned<uint16_t, 2> pair;
            CF_UNROLL
            for (int i = 0; i < quad; i += 2)
                pair[i / 2] = (upper[i] + upper[i + 1] + lower[i] + lower[i + 1] + 2) >> 2;
            reinterpret_cast<decltype(pair)*>(
                place.shrunk(2).row(half.frames[frame], 2 * row + j / 2))[column] = pair;
        }
    }
};

} // namespace cf::denoise
