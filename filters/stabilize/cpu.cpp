// SPDX-License-Identifier: LGPL-2.1-or-later
// Gathering the samples is the only scalar work: the loops before and after it are vectorised.
#include <cstring>

#include "filters/stabilize/stabilize.h"

namespace cf::stabilize {
namespace {

constexpr int run_length = 128;

template <class Sample>
class Run {
public:
    Run(const Render& job, int left, int y) : job_(job), count_(min(run_length, job.width - left)) {
        const Matrix mapping = job.view->mapping;
        int inside = 1;
        for (int n = 0; n < count_; n++) {
            const Source source = job.source_of(mapping, left + n, y);
            x_[n] = source.x;
            y_[n] = source.y;
            across_[n] = source.fraction[0];
            down_[n] = source.fraction[1];
            inside &= static_cast<int>(job.is_inside(source));
        }
        is_inside_ = inside != 0;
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
    void gather(int channel) {
        const auto each = [&](const auto& read) {
            for (int n = 0; n < count_; n++)
                for (int j = 0; j < 4; j++)
                    read(squares_[j][n], x_[n], y_[n] + j);
        };
        using Four = Vector<Sample, 4>;
        const int channels = job_.channels;
        if (is_inside_ && channels == 1)
            each([&](Four& four, int x, int y) {
                std::memcpy(&four, job_.template from_row<Sample>(y) + x, sizeof four);
            });
        else if (is_inside_)
            each([&](Four& four, int x, int y) {
                for (int i = 0; i < 4; i++)
                    four[i] = job_.template from_row<Sample>(y)[(x + i) * channels + channel];
            });
        else
            each([&](Four& four, int x, int y) {
                for (int i = 0; i < 4; i++)
                    four[i] = job_.template nearest<Sample>(channel, x + i, y);
            });
    }

    const Render job_;
    const int count_;
    bool is_inside_;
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

} // namespace cf::stabilize
