// SPDX-License-Identifier: LGPL-2.1-or-later
// One thread's share of a full-size pass: two rows of a run, read, solved and written.
#pragma once

#include "cuda/common/pixel_run.h"
#include "filters/dehaze/math/kernels.h"

namespace cf::dehaze {

template <class L>
class RunPair {
public:
    // A thread past the frame's edge reads and writes nothing.
    CF_DEVICE RunPair(const Image& input, int first_row)
        : x(block_x() * apply_columns + lane() * run_pixels), top(first_row),
          bottom(min(top + 1, input.height - 1)), inside(x < input.width && top < input.height) {
        if (!inside)
            return;
        rows_[0].read(input, x, top);
        rows_[1].read(input, x, bottom, !shares_chroma(input.format));
    }

    // Component c at pixel i of a row, with subsampled chroma repeated.
    CF_DEVICE float at(const Format& format, int c, int row, int i) const {
        return c > 0 && shares_chroma(format) ? rows_[0].at(format, c, i)
                                              : rows_[row].at(format, c, i);
    }

    // `map` has the transmission of each pixel, or the value to show as gray.
    CF_DEVICE void finish(const Job& job, const Scene& scene, float (&map)[2][run_pixels]) {
        const auto value_at = [&](int /*c*/, int row, int i) { return map[row][i]; };
        if (job.plan.output != Output::image)
            change(job, scene, value_at, [](const Channel& to, float code, float value) {
                return to.paint(code, value);
            });
        else
            change(job, scene, value_at, [&](const Channel& to, float code, float t) {
                return to.solve(code, stretch_of(t, job.plan.adds_haze));
            });
        write(job.output);
    }

    // Each code becomes change_code(channel, code, value), with the mean of value_at(c, row, i)
    // over the pixels that it covers.
    template <class SceneOrVerdict, class ValueAt, class ChangeCode>
    CF_DEVICE void change(const Job& job, const SceneOrVerdict& scene, const ValueAt& value_at,
                          const ChangeCode& change_code) {
        const Format& format = job.input.format;
        const Channel channels[] = {channel_of(job, scene, 0), channel_of(job, scene, 1),
                                    channel_of(job, scene, 2)};
        const auto put = [&](int row, int c, int i, auto value) {
            rows_[row].set(format, c, i,
                           change_code(channels[c], rows_[row].get(format, c, i), value));
        };
        CF_UNROLL
        for (int row = 0; row < 2; row++) {
            CF_UNROLL
            for (int i = 0; i < run_pixels; i++) {
                CF_UNROLL
                for (int c = 0; c < (L::log2_chroma_w == 0 ? 3 : 1); c++)
                    put(row, c, i, value_at(c, row, i));
            }
        }
        if constexpr (L::log2_chroma_w == 1) {
            CF_UNROLL
            for (int i = 0; i < run_pixels / 2; i++) {
                const bool is_pair = x + 2 * i + 1 < job.input.width;
                const auto pair_sum = [&](int c, int row) {
                    return value_at(c, row, 2 * i) +
                           (is_pair ? value_at(c, row, 2 * i + 1) : value_at(c, row, 2 * i));
                };
                const auto put_chroma = [&](int row, const auto& mean_of) {
                    put(row, 1, i, mean_of(1));
                    put(row, 2, i, mean_of(2));
                };
                if (shares_chroma(format)) {
                    put_chroma(0, [&](int c) { return (pair_sum(c, 0) + pair_sum(c, 1)) * 0.25f; });
                } else {
                    put_chroma(0, [&](int c) { return pair_sum(c, 0) * 0.5f; });
                    put_chroma(1, [&](int c) { return pair_sum(c, 1) * 0.5f; });
                }
            }
        }
    }

    // The same for values that all components share, which walk(visit) passes to visit(row, i,
    // value) column by column. Each is used at once, so few are held in registers.
    template <class Walk, class ChangeCode>
    CF_DEVICE void change_in_turn(const Job& job, const Verdict& verdict, const Walk& walk,
                                  const ChangeCode& change_code) {
        const Format& format = job.input.format;
        const Channel channels[] = {channel_of(job, verdict, 0), channel_of(job, verdict, 1),
                                    channel_of(job, verdict, 2)};
        const auto put = [&](int row, int first, int last, int i, const Change& value) {
            CF_UNROLL
            for (int c = first; c <= last; c++)
                rows_[row].set(format, c, i,
                               change_code(channels[c], rows_[row].get(format, c, i), value));
        };
        Change pairs[2];
        walk([&](int row, int i, const Change& value) {
            put(row, 0, L::log2_chroma_w == 0 ? 2 : 0, i, value);
            if constexpr (L::log2_chroma_w == 1) {
                // Number by number: a choice between structs would move them to memory.
                CF_UNROLL
                for (int k = 0; k < 2; k++) {
                    const float own = value[k];
                    const float left = i % 2 == 0 ? 0 : pairs[row][k];
                    pairs[row][k] =
                        i % 2 == 0 ? own : left + (x + i < job.input.width ? own : left);
                }
                if (i % 2 == 1 && !shares_chroma(format))
                    put(row, 1, 2, i / 2, pairs[row] * 0.5f);
                else if (i % 2 == 1 && row == 1)
                    put(0, 1, 2, i / 2, (pairs[0] + pairs[1]) * 0.25f);
            }
        });
    }

    CF_DEVICE void write(const Image& output) {
        rows_[0].write(output, x, top);
        if (bottom > top)
            rows_[1].write(output, x, bottom, !shares_chroma(output.format));
    }

    const int x;
    const int top;
    const int bottom;
    const bool inside;

private:
    static CF_DEVICE bool shares_chroma(const Format& format) {
        return L::log2_chroma_w == 1 && format.log2_chroma_h == 1;
    }

    PixelRun<L> rows_[2];
};

} // namespace cf::dehaze
