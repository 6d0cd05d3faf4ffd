// SPDX-License-Identifier: LGPL-2.1-or-later
// The CPU as a place where algorithms run. Its owner supplies the threads and the memory.
#pragma once

#include "filters/core/processor.h"
#include "filters/cpu/vectorised.h"

namespace cf {

// One thread's share of some rows.
struct Stripe {
    int begin;
    int end;
    int job; // below Cpu::threads(), to index scratch memory
};

class Cpu : public Processor {
public:
    static constexpr bool is_cpu = true;

    using Processor::Processor;

    virtual int threads() const = 0;

    // Splits `count` rows among the threads and calls work(Stripe) for each share.
    template <class Work>
    void in_stripes(int count, const Work& work) {
        const int jobs = min(count, threads());
        const auto run = [&](int job) {
            work(Stripe{static_cast<int>(int64_t{count} * job / jobs),
                        static_cast<int>(int64_t{count} * (job + 1) / jobs), job});
        };
        execute({&run,
                 [](const void* shared, int job) { (*static_cast<decltype(&run)>(shared))(job); }},
                jobs);
    }

    // The same, with all of `work` vectorised.
    template <class Work>
    void parallel(int count, const Work& work) {
        in_stripes(count, [&](Stripe stripe) { vectorised([&work, stripe] { work(stripe); }); });
    }

    // Calls pass(x, y) all over a grid.
    template <class Pass>
    int each(int width, int height, const Pass& pass) {
        parallel(height, [&](Stripe stripe) {
            const Pass own = pass; // which no store can reach, so it stays in registers
            for (int y = stripe.begin; y < stripe.end; y++)
                for (int x = 0; x < width; x++)
                    own(x, y);
        });
        return 0;
    }

    int copy(const Image& from, const Image& to) final;
    int clear(const Image& image) final;
    int upload(const void* from, void* to, size_t bytes) final;
    int download(const void* from, void* to, size_t bytes) final;
    int wait() final { return 0; }

protected:
    struct Task {
        const void* shared;
        void (*run)(const void* shared, int job);
    };

    ~Cpu() = default;

private:
    // Returns when the task has run for each job. There are no more jobs than threads.
    virtual void execute(Task task, int jobs) = 0;
};

// Memory that each stripe has to itself.
class StripeScratch {
public:
    int reserve(Cpu& cpu, size_t bytes_each) {
        constexpr size_t cache_line = 64;
        const size_t stride = (bytes_each + cache_line - 1) / cache_line * cache_line;
        CF_TRY(memory_.reserve(cpu, stride * cpu.threads()));
        stride_ = stride;
        return 0;
    }
    template <class T>
    T* of(Stripe stripe) const {
        return reinterpret_cast<T*>(memory_.data() + stride_ * stripe.job);
    }

private:
    Buffer<uint8_t> memory_;
    size_t stride_ = 0;
};

} // namespace cf
