// SPDX-License-Identifier: LGPL-2.1-or-later
// A run of pixels is located, gathered and blended in three loops, so that each is vectorised.
#include <cstring>

#include "filters/stabilize/stabilize.h"

namespace cf::stabilize {
namespace {

constexpr int run_length = 128;

using Bytes = uint8_t __attribute__((vector_size(16)));
using Words = uint32_t __attribute__((vector_size(16)));

inline Words words_at(const int* values) {
    Words words;
    std::memcpy(&words, values, sizeof words);
    return words;
}

// One instruction, on x86 and on Arm.
inline Bytes picked(Bytes bytes, Bytes indices) {
#ifdef __clang__
    Bytes result{};
    for (int i = 0; i < 16; i++)
        result[i] = bytes[indices[i] & 15];
    return result;
#else
    return __builtin_shuffle(bytes, indices);
#endif
}

template <class Sample>
class Run {
public:
    Run(const Render& job, int left, int y) : job_(job), count_(min(run_length, job.width - left)) {
        const Matrix mapping = job.view->mapping;

        for (int n = 0; n < count_; n++) {
            const Source source = job.source_of(mapping, left + n, y);
            x_[n] = source.x;
            y_[n] = source.y;
            across_[n] = source.fraction[0];
            down_[n] = source.fraction[1];
        }
    }

    void render(int channel, Sample* to) {
        gather(channel);
        Sample results[run_length];
        for (int n = 0; n < count_; n++)
            results[n] = job_.template blend<Sample>({{across_[n], down_[n]}}, [&](int i, int j) {
                if constexpr (sizeof(Sample) == 1) // as words, they need no shuffling
                    return bit_cast<uint32_t>(squares_[j][n]) >> 8 * i;
                else
                    return squares_[j][n][i];
            });
        if (job_.channels == 1)
            std::memcpy(to, results, count_ * sizeof(Sample));
        else
            for (int n = 0; n < count_; n++)
                to[n * job_.channels + channel] = results[n];
    }

private:
    static constexpr int group = 8 / sizeof(Sample);

    // The squares of neighbouring pixels mostly lie in the same rows, and within one load of each.
    void gather(int channel) {
        int n = 0;
        if constexpr (sizeof(Sample) < sizeof(float))
            n = job_.channels == 1 ? gather_groups() : 0;
        gather_singly(channel, n, count_);
    }

    // Returns how many pixels that has done.
    int gather_groups() {
        const uint8_t* const from = job_.from;
        const ptrdiff_t pitch = job_.from_pitch;
        const int last_x = job_.width - 2 * group, last_y = job_.height - 4;
        const int end = count_ / group * group;
        for (int n = 0; n < end; n += group) {
            const int x = x_[n], y = y_[n];
            const Words offsets[2] = {words_at(x_ + n) - x, words_at(x_ + n + group - 4) - x};
            const Words misfits = (words_at(y_ + n) ^ y) | (words_at(y_ + n + group - 4) ^ y) |
                                  Words(offsets[1] > 2 * group - 4);
            const auto [low, high] = bit_cast<Vector<uint64_t, 2>>(misfits).value;
            if ((low | high) != 0 || (x | y | (last_x - x) | (last_y - y)) < 0) {
                gather_singly(0, n, n + group);
                continue;
            }
            const Bytes indices[2] = {indices_for(offsets, 0), indices_for(offsets, 1)};
            const uint8_t* const corner = from + y * pitch + x * sizeof(Sample);
            __builtin_prefetch(corner + min(6, last_y - y) * pitch);
            for (int j = 0; j < 4; j++) {
                Bytes bytes;
                std::memcpy(&bytes, corner + j * pitch, sizeof bytes);
                for (int half = 0; half < 2; half++) {
                    const Bytes squares = picked(bytes, indices[half]);
                    std::memcpy(&squares_[j][n + half * group / 2], &squares, sizeof squares);
                }
            }
        }
        return end;
    }

    static Bytes indices_for(const Words* offsets, int half) {
        if constexpr (sizeof(Sample) == 1)
            return bit_cast<Bytes>(offsets[half] * 0x01010101 + 0x03020100);
        const uint32_t first = offsets[0][2 * half], second = offsets[0][2 * half + 1];
        return bit_cast<Bytes>(Words{first, first, second, second} * 0x02020202 +
                               Words{0x03020100, 0x07060504, 0x03020100, 0x07060504});
    }

    void gather_singly(int channel, int begin, int end) {
        for (int n = begin; n < end; n++) {
            const bool is_inside = job_.is_inside({x_[n], y_[n], {}});
            for (int j = 0; j < 4; j++) {
                Vector<Sample, 4>& four = squares_[j][n];
                if (!is_inside) {
                    for (int i = 0; i < 4; i++)
                        four[i] = job_.template nearest<Sample>(channel, x_[n] + i, y_[n] + j);
                    continue;
                }
                const Sample* const first =
                    job_.template from_row<Sample>(y_[n] + j) + x_[n] * job_.channels + channel;
                if (job_.channels == 1)
                    std::memcpy(&four, first, sizeof four);
                else
                    for (int i = 0; i < 4; i++)
                        four[i] = first[i * job_.channels];
            }
        }
    }

    const Render job_;
    const int count_;

    int x_[run_length], y_[run_length];
    float across_[run_length], down_[run_length];
    Vector<Sample, 4> squares_[4][run_length];
};

template <class Sample>
void render_row(const Render& job, int y) {
    Sample* const row = job.to_row<Sample>(y);
    if (job.view->crop == 0) {
        std::memcpy(row, job.from_row<Sample>(y), sizeof(Sample) * job.width * job.channels);
        return;
    }
    for (int left = 0; left < job.width; left += run_length) {
        Run<Sample> run(job, left, y);
        for (int channel = 0; channel < job.channels; channel++)
            run.render(channel, row + left * job.channels);
    }
}

} // namespace

int render(Cpu& cpu, const Render& job) {
    with_sample_type(job.format, [&](auto sample) {
        cpu.in_stripes(job.height, [&](Stripe stripe) {
            widely_vectorised([job, stripe] {
                for (int y = stripe.begin; y < stripe.end; y++)
                    render_row<decltype(sample)>(job, y);
            });
        });
    });
    return 0;
}

template class Stabilizer<Cpu>;

} // namespace cf::stabilize
