// SPDX-License-Identifier: LGPL-2.1-or-later
// A thread block walks down a band of a strip, a row of blocks at a time. The transform is
// separable, so the two blocks over a column share its vertical half, both ways.
#include "cuda/common/entry.h"
#include "cuda/common/reduce.h"
#include "filters/denoise/math/kernels.h"

namespace cf::denoise {
namespace {

using Floats = Aligned<float, quad>;

CF_DEVICE float over_block(float value) {
    return reduce_warp<block_side>(value, [](float a, float b) { return a + b; });
}

template <bool is_second>
class StripWalk {
public:
    CF_DEVICE StripWalk(const Sheet& sheet, int strip)
        : sheet_(sheet), treatment_(*sheet.treatment), earlier_(treatment_.earlier_count),
          x_(strip * strip_step - quad - shift + column()) {}

    CF_DEVICE void run(int first_quad, int end_quad) {
        CF_SHARED const uint16_t* sources[2 + max_temporal];
        CF_SHARED float block_weights[strip_quads];
        if (thread_x() <= earlier_ + is_second)
            sources[thread_x()] = sheet_.source(thread_x());
        if (thread_x() < 2 * block_side)
            variances()[thread_x()] = sheet_.variance_at(thread_x());
        CF_NO_UNROLL
        for (int row = first_quad; row <= end_quad; row++) {
            const int top = (row - 1) * quad - shift;
            sync_block();
            stage_columns(sources, top);
            sync_block();
            float weight = 0;
            const Line shrunk = shrink(weight);
            sync_block();
            stage_halves(shrunk, weight);
            if (v() == 0)
                block_weights[block()] = weight;
            sync_block();
            if (thread_x() >= quad && thread_x() < strip_columns - quad)
                finish_column(block_weights, top, row > first_quad);
        }
    }

private:
    static constexpr int shift = is_second ? second_shift : 0;

    static CF_DEVICE int column() { return thread_x() % strip_columns; }
    static CF_DEVICE int block() { return thread_x() / block_side; }
    static CF_DEVICE int v() { return thread_x() % block_side; }
    // By u + v.
    static CF_DEVICE float* variances() {
        CF_SHARED float values[2 * block_side];
        return values;
    }
    static CF_DEVICE float* staged(int index, int row) {
        return static_cast<float*>(dynamic_shared()) + index * staged_floats + row * staged_stride;
    }

    CF_DEVICE void stage_columns(const uint16_t* const* sources, int top) const {
        unsigned offsets[block_side];
        CF_UNROLL
        for (int j = 0; j < block_side; j++)
            offsets[j] =
                mirrored(top + j, sheet_.height) * sheet_.width + mirrored(x_, sheet_.width);
        CF_NO_UNROLL
        for (int i = thread_x() / strip_columns; i <= earlier_ + is_second;
             i += merge_threads / strip_columns) {
            const uint16_t* const source = sources[i];
            Line line;
            CF_UNROLL
            for (int j = 0; j < block_side; j++)
                line[j] = static_cast<float>(load_unit(source + offsets[j]));
            line = dct(line);
            CF_UNROLL
            for (int j = 0; j < block_side; j++)
                staged(i, j)[column()] = line[j];
        }
    }

    static CF_DEVICE uint32_t load_unit(const uint16_t* global) {
#if CF_GPU
        uint32_t unit = 0;
        asm("ld.global.nc.u16 %0, [%1];" : "=r"(unit) : "l"(global));
        return unit;
#else
        return *global;
#endif
    }

    // The last block reaches into the padding. Nothing is made of its result.
    static CF_DEVICE Line coefficients(int source) {
        const auto* const halves = reinterpret_cast<const Floats*>(staged(source, v())) + block();
        const Floats left = read_whole(halves), right = read_whole(halves + 1);
        return dct({{left[0], left[1], left[2], left[3], right[0], right[1], right[2], right[3]}});
    }

    CF_DEVICE Line shrink(float& weight) const {
        const Line own = coefficients(0);
        const float gain = gain_at(treatment_.gains, shuffle(own[0], lane() - v()));
        Line precision;
        CF_UNROLL
        for (int u = 0; u < block_side; u++)
            precision[u] = fast_reciprocal(2 * gain * variances()[u + v()]);

        Merged merged[block_side];
        CF_NO_UNROLL
        for (int i = 0; i < earlier_; i++) {
            const Treatment::Earlier& light = treatment_.earlier[i];
            Line difference = coefficients(i + 1) * light.scale - own, mismatch;
            difference[0] += v() == 0 ? light.offset : 0;
            float sum = 0;
            CF_UNROLL
            for (int u = 0; u < block_side; u++) {
                mismatch[u] = difference[u] * difference[u] * precision[u];
                sum += u == 0 && v() == 0 ? 0 : mismatch[u];
            }
            const float excess = excess_of(over_block(sum));
            CF_UNROLL
            for (int u = 0; u < block_side; u++)
                merged[u].add(difference[u], mismatch[u], excess);
        }

        Line power{};
        if constexpr (is_second) {
            power = coefficients(earlier_ + 1);
            CF_UNROLL
            for (int u = 0; u < block_side; u++)
                power[u] *= u == 0 && v() == 0 ? 0 : power[u];
        }
        Line shrunk;
        float remaining = 0;
        CF_UNROLL
        for (int u = 0; u < block_side; u++) {
            const Estimate estimate = estimate_of(merged[u], own[u], gain * variances()[u + v()]);
            float kept = is_second ? wiener_gain(estimate, power[u], around(power, u),
                                                 neighbour_share(u, v()))
                                   : pilot_gain(estimate);
            kept = u == 0 && v() == 0 ? 1 : kept;
            shrunk[u] = kept * estimate.value;
            remaining += kept * kept * estimate.variance;
        }
        weight = fast_reciprocal(over_block(remaining));
        return shrunk;
    }

    static CF_DEVICE float around(const Line& power, int u) {
        const float above = shuffle(power[u], lane() - 1), below = shuffle(power[u], lane() + 1);
        return (u > 0 ? power[u - 1] : 0) + (u < block_side - 1 ? power[u + 1] : 0) +
               (v() > 0 ? above : 0) + (v() < block_side - 1 ? below : 0);
    }

    // The left and right halves of the blocks take the place of the first two sources.
    static CF_DEVICE void stage_halves(const Line& shrunk, float weight) {
        const Line line = inverse_dct(shrunk);
        CF_UNROLL
        for (int side = 0; side < 2; side++) {
            Floats half;
            CF_UNROLL
            for (int i = 0; i < quad; i++)
                half[i] = line[side * quad + i] * (weight * window_at(side * quad + i));
            write_whole(reinterpret_cast<Floats*>(staged(side, v())) + block() + side, half);
        }
    }

    // The upper half of this row of blocks completes the lower half of the last.
    CF_DEVICE void finish_column(const float* block_weights, int top, bool has_last) {
        const int own_block = column() / quad, i = column() % quad;
        const float weight = block_weights[own_block] * window_at(i) +
                             block_weights[own_block - 1] * window_at(i + quad);
        Line line;
        CF_UNROLL
        for (int j = 0; j < block_side; j++)
            line[j] = staged(0, j)[column()] + staged(1, j)[column()];
        line = inverse_dct(line);
        CF_UNROLL
        for (int j = 0; j < quad; j++) {
            const int y = top + j;
            if (has_last && x_ >= 0 && x_ < sheet_.width && y >= 0 && y < sheet_.height)
                sheet_.destination[y * sheet_.width + x_] =
                    overlapped(j, line[j], weight, lower_[j], lower_weight_);
            lower_[j] = line[j + quad];
        }
        lower_weight_ = weight;
    }

    const Sheet& sheet_;
    const Treatment& treatment_;
    int earlier_;
    int x_;
    float lower_[quad] = {};
    float lower_weight_ = 0;
};

template <bool is_second>
CF_DEVICE void merge_band(const MergeBands& bands) {
    int which = 0;
    CF_UNROLL
    for (int i = 1; i < max_sheets; i++)
        which += block_x() >= bands.first_block[i];
    const Sheet& sheet = bands.merge.sheets[which];
    if (!sheet.treatment->is_active)
        return;
    const int index = block_x() - bands.first_block[which];
    const int first = index / sheet.strips() * bands.band_quads;
    StripWalk<is_second>(sheet, index % sheet.strips())
        .run(first, min(first + bands.band_quads, sheet.quad_rows()));
}

} // namespace

CF_KERNEL(denoise_merge_first, merge_threads, 3) {
    merge_band<false>(args);
}
CF_KERNEL(denoise_merge_second, merge_threads, 3) {
    merge_band<true>(args);
}

} // namespace cf::denoise
