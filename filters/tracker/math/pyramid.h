// SPDX-License-Identifier: LGPL-2.1-or-later
// What makes the levels of a pyramid. Each maker hands `use` a function value_at(x, y).
#pragma once

#include "filters/core/kernel.h"
#include "filters/core/sample.h"

namespace cf::tracker {

// Copies of the edge round each level, so that no search looks at where it is.
constexpr int margin = 32;
constexpr int quad_pixels = 4;

// Of 8-bit luma. Its rows begin on a 16-byte boundary.
struct Level {
    uint8_t* origin;
    int stride;
    int width;
    int height;

    CF_INLINE uint8_t* row(int y) const { return origin + static_cast<ptrdiff_t>(y) * stride; }
    CF_INLINE int quads() const { return stride / quad_pixels; }
    CF_INLINE int all_rows() const { return height + 2 * margin; }

    static CF_INLINE Level at(uint8_t* memory, int width, int height) {
        const int stride = stride_for(width);
        return {memory + area(stride + 1, margin), stride, width, height};
    }
    static CF_INLINE int stride_for(int width) { return align_up(width + 2 * margin, 16); }
    // The levels of a pyramid follow each other in memory.
    CF_INLINE Level coarser() const {
        return at(row(height + margin) - margin, width / 2, height / 2);
    }
};

// The finest level: means over squares of an image's luma, which for RGB is (R + 2 G + B) / 4.
struct Shrink {
    Image image;
    Level level;
    int log2_side; // up to 6, or the sums would overflow

    // Four times the sum, for any format.
    template <class Sample>
    CF_INLINE uint32_t weighted_sum(int x, int y) const {
        const int side = 1 << log2_side, components = image.format.model == Model::rgb ? 3 : 1;
        uint32_t sum = 0;
        CF_NO_UNROLL
        for (int line = 0; line < components * side; line++) {
            const int c = line >> log2_side, weight = components == 1 ? 4 : 1 + c % 2;
            const Sample* const samples =
                &sample_at<Sample>(image, c, x * side, y * side + (line & (side - 1)));
            CF_NO_UNROLL
            for (int i = 0; i < side; i++) {
                const Sample sample = samples[i * image.format.step(c)];
                if constexpr (sizeof(Sample) == sizeof(float))
                    sum += weight * static_cast<uint32_t>(saturate(sample) * 0xFF00);
                else
                    sum += weight * code_of(sample, image.format);
            }
        }
        return sum;
    }

    // The same for a plane of luma, with a load for each row.
    template <class Sample, int side>
    CF_INLINE uint32_t plane_sum(int x, int y) const {
        struct alignas(CF_GPU ? side * sizeof(Sample) : sizeof(Sample)) Run {
            Sample sample[side];
        };
        uint32_t sum = 0;
        CF_UNROLL
        for (int j = 0; j < side; j++) {
            const Run run = reinterpret_cast<const Run*>(image.row<Sample>(0, y * side + j))[x];
            CF_UNROLL
            for (int i = 0; i < side; i++)
                sum += code_of(run.sample[i], image.format);
        }
        return 4 * sum;
    }

    template <class Use>
    CF_INLINE void with_values(const Use& use) const {
        const int bits = min(image.format.depth, 16) - 8 + 2 * log2_side + 2;
        const auto fill = [&](const auto& sum_at) {
            use([&](int x, int y) {
                return min((sum_at(x, y) + (1U << (bits - 1))) >> bits, 255U);
            });
        };
        with_sample_type(image.format, [&](auto sample) {
            using Sample = decltype(sample);
            if constexpr (sizeof(Sample) < sizeof(float)) {
                const int known = image.format.model == Model::rgb ? -1 : log2_side;
                if (known == 0)
                    return fill([&](int x, int y) { return plane_sum<Sample, 1>(x, y); });
                if (known == 1)
                    return fill([&](int x, int y) { return plane_sum<Sample, 2>(x, y); });
                if (known == 2)
                    return fill([&](int x, int y) { return plane_sum<Sample, 4>(x, y); });
            }
            fill([&](int x, int y) { return weighted_sum<Sample>(x, y); });
        });
    }
};

struct Halve {
    Level finer;
    Level level;

    template <class Use>
    CF_INLINE void with_values(const Use& use) const {
        use([&](int x, int y) {
            const uint8_t* const top = finer.row(2 * y) + 2 * x;
            return (top[0] + top[1] + top[finer.stride] + top[finer.stride + 1] + 2) >> 2;
        });
    }
};

// Twice what each pixel has over the mean of eight round it. Light that changes evenly drops out,
// and faint texture keeps a bit more.
constexpr int detail_gain = 2;
struct KeepDetail {
    Level plain;
    Level level;

    CF_INLINE KeepDetail coarser() const { return {plain.coarser(), level.coarser()}; }

    template <class Use>
    CF_INLINE void with_values(const Use& use) const {
        constexpr int spacing = 3;
        use([&](int x, int y) {
            int sum = 0;
            CF_UNROLL
            for (int j = -spacing; j <= spacing; j += spacing)
                sum += plain.row(y + j)[x - spacing] + plain.row(y + j)[x] +
                       plain.row(y + j)[x + spacing];
            return clamp(128 + (((9 * plain.row(y)[x] - sum) * detail_gain + 4) >> 3), 0, 255);
        });
    }
};

// A pass over the quads of a level, margins included.
template <class Maker>
struct FillQuads {
    Maker maker;

    CF_INLINE void operator()(int quad, int any_row) const {
        const Level& level = maker.level;
        const int left = quad * quad_pixels - margin, y = any_row - margin;
        uint32_t word = 0;
        maker.with_values([&](const auto& value_at) {
            CF_UNROLL
            for (int i = 0; i < quad_pixels; i++)
                word |= static_cast<uint32_t>(value_at(clamp(left + i, 0, level.width - 1),
                                                       clamp(y, 0, level.height - 1)))
                        << 8 * i;
        });
        *reinterpret_cast<uint32_t*>(level.row(y) + left) = word;
    }
};

// The same for the detail of all levels, one below the other, which saves a launch for each.
struct FillDetails {
    KeepDetail finest;

    CF_INLINE void operator()(int quad, int any_row) const {
        KeepDetail maker = finest;
        for (; any_row >= maker.level.all_rows(); maker = maker.coarser())
            any_row -= maker.level.all_rows();
        if (quad < maker.level.quads())
            FillQuads<KeepDetail>{maker}(quad, any_row);
    }
};

CF_DECLARE_PASS(tracker_pyramid, tracker_shrink, FillQuads<Shrink>);
CF_DECLARE_PASS(tracker_pyramid, tracker_halve, FillQuads<Halve>);
CF_DECLARE_PASS(tracker_pyramid, tracker_keep_detail, FillDetails);

} // namespace cf::tracker
