// SPDX-License-Identifier: LGPL-2.1-or-later
// Measures what motion is left between a block and the deformed image, by a step of Newton's
// method: the difference of the two, once their offset and gain are alike, must not correlate with
// the block's slopes. A fit to scores would be biased by what enters and leaves the block.
#pragma once

#include "filters/blockmatch/math/deform.h"

namespace cf::blockmatch {

struct Refine {
    LumaPlane first;
    Plane<float> deformed;
    Mesh mesh;
    Field field;
    int spacing; // it is called for every spacing-th entry

    // Beyond this many pixels, slopes say little.
    static constexpr float longest_step = 1;
    // The score is taken before the step, so it may fall a little.
    static constexpr float slack = 0.03f;

    CF_INLINE void operator()(int column, int row) const {
        const Shift at{column * spacing, row * spacing};
        Tag tag = field.tag.row(at.y)[at.x];
        const float old_score = field.score.row(at.y)[at.x];
        if (tag.block == 0 || (old_score == 1 && !tag.is_dropped))
            return;
        const Shift pixel{at.x * field.step, at.y * field.step};
        const Motion applied = mean_applied(pixel, tag.block);
        if (!applied.exists())
            return;
        const Sums sums = sum_over(
            block_at(pixel.x, pixel.y, tag.block).within(first.frame().grown(-slope_reach)));
        if (!is_enough(static_cast<int>(sums.of[n]), tag.block))
            return;
        const float score = sums.score();
        const Motion rest = sums.rest();
        if (!(score >= old_score - (tag.is_dropped ? 0 : slack)) || !rest.is_within(longest_step))
            return;
        field.u.row(at.y)[at.x] = applied.u + rest.u;
        field.v.row(at.y)[at.x] = applied.v + rest.v;
        field.score.row(at.y)[at.x] = min(score, 1.0f);
        tag.is_open = tag.is_dropped = false;
        field.tag.row(at.y)[at.x] = tag;
    }

private:
    // p is the first image and q the deformed one. x and y mark their slopes.
    enum Term {
        n,
        p,
        q,
        px,
        py,
        qx,
        qy,
        p_p,
        q_q,
        p_q,
        px_p,
        py_p,
        px_q,
        py_q,
        px_qx,
        px_qy,
        py_qx,
        py_qy,
        terms
    };

    struct Sums {
        float of[terms];

        CF_INLINE float covariance(Term both, Term a, Term b) const {
            return of[both] - of[a] * (of[b] / of[n]);
        }
        CF_INLINE float p_scale() const { return fast_reciprocal_sqrt(covariance(p_p, p, p)); }
        CF_INLINE float q_scale() const { return fast_reciprocal_sqrt(covariance(q_q, q, q)); }
        CF_INLINE float score() const { return covariance(p_q, p, q) * p_scale() * q_scale(); }

        // The slopes come from both images, so that their noise does not slow the step.
        CF_INLINE Motion rest() const {
            const float own = p_scale() * p_scale();
            const float cross = p_scale() * q_scale();
            const float xx = covariance(px_qx, px, qx) * cross;
            const float xy = covariance(px_qy, px, qy) * cross;
            const float yx = covariance(py_qx, py, qx) * cross;
            const float yy = covariance(py_qy, py, qy) * cross;
            const float x = covariance(px_p, px, p) * own - covariance(px_q, px, q) * cross;
            const float y = covariance(py_p, py, p) * own - covariance(py_q, py, q) * cross;
            const float determinant = xx * yy - xy * yx;
            return xx > 0 && determinant > 0
                       ? Motion{yy * x - xy * y, xx * y - yx * x} * (1 / determinant)
                       : Motion::none();
        }
    };

    // The mean over the block, and not the middle's, or noise would grow from pass to pass.
    CF_INLINE Motion mean_applied(Shift pixel, int block) const {
        const float quarter = static_cast<float>(block) / 4;
        Motion sum{};
        CF_NO_UNROLL
        for (int i = 0; i < 4; i++)
            sum = sum +
                  mesh.at(pixel.x, pixel.y, i % 2 ? quarter : -quarter, i / 2 ? quarter : -quarter);
        return sum * 0.25f;
    }

    // Any sample of the block. Sums of floats that count from it keep their digits.
    CF_INLINE Shift origin_in(const Rect& rect) const {
        for (int y = rect.top; y < rect.bottom; y++)
            for (int x = rect.left; x < rect.right; x++)
                if (first.at(x, y) != no_data && !is_nan(deformed.row(y)[x]))
                    return {x, y};
        return {-1, -1};
    }

    // It reads up to deform_run samples past a row, and leaves them out.
    CF_INLINE Sums sum_over(const Rect& rect) const {
        constexpr int lanes = CF_GPU ? 1 : deform_run;
        const Shift origin = origin_in(rect);
        if (origin.x < 0)
            return {};
        const auto p_origin = static_cast<int32_t>(first.at(origin.x, origin.y));
        const float q_origin = deformed.row(origin.y)[origin.x];
        const ptrdiff_t down = first.width;
        float sums[terms][lanes] = {};
        for (int y = rect.top; y < rect.bottom; y++) {
            for (int x = rect.left; x < rect.right; x += lanes) {
                const auto* a = reinterpret_cast<const int32_t*>(&first.at(x, y));
                const float* b = deformed.row(y) + x;
                for (int i = 0; i < lanes; i++) {
                    const auto slope = [&](ptrdiff_t by) {
                        return (b[i + by] - b[i - by]) * (8.0f / 12) -
                               (b[i + 2 * by] - b[i - 2 * by]) * (1.0f / 12);
                    };
                    const Motion q_slope{slope(1), slope(down)};
                    const int32_t* above = a + i - down;
                    const int32_t* below = a + i + down;
                    const bool has_data = ((above[-1] | above[0] | above[1] | a[i - 1] | a[i] |
                                            a[i + 1] | below[-1] | below[0] | below[1]) >= 0) &
                                          !is_nan(b[i] + q_slope.u + q_slope.v) &
                                          (x + i < rect.right);
                    const auto kept = [&](float value) {
                        return bit_cast<float>(bit_cast<int32_t>(value) &
                                               -static_cast<int32_t>(has_data));
                    };
                    const auto difference = [&](uint32_t to, uint32_t from) {
                        return kept(static_cast<float>(static_cast<int32_t>(to - from)));
                    };
                    // Sobel's slopes, which have less noise than plain differences.
                    const float falling = difference(below[1], above[-1]);
                    const float rising = difference(above[1], below[-1]);
                    const float value[] = {kept(1),
                                           difference(a[i], p_origin),
                                           kept(b[i] - q_origin),
                                           2 * difference(a[i + 1], a[i - 1]) + (falling + rising),
                                           2 * difference(below[0], above[0]) + (falling - rising),
                                           kept(q_slope.u),
                                           kept(q_slope.v)};
                    CF_UNROLL
                    for (int term = n; term <= qy; term++)
                        sums[term][i] += value[term];
                    sums[p_p][i] += value[p] * value[p];
                    sums[q_q][i] += value[q] * value[q];
                    sums[p_q][i] += value[p] * value[q];
                    sums[px_p][i] += value[px] * value[p];
                    sums[py_p][i] += value[py] * value[p];
                    sums[px_q][i] += value[px] * value[q];
                    sums[py_q][i] += value[py] * value[q];
                    sums[px_qx][i] += value[px] * value[qx];
                    sums[px_qy][i] += value[px] * value[qy];
                    sums[py_qx][i] += value[py] * value[qx];
                    sums[py_qy][i] += value[py] * value[qy];
                }
            }
        }
        Sums total{};
        CF_UNROLL
        for (int term = 0; term < terms; term++)
            for (int i = 0; i < lanes; i++)
                total.of[term] += sums[term][i];
        return total;
    }
};

} // namespace cf::blockmatch
