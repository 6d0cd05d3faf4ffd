// The base of filters that run on the CPU: format lists, output frames and vectorised threads.
#pragma once

#include "filters/avfilter/filter.h"
#include "filters/cpu/vectorised.h"

namespace cf {

// One thread's share of some rows.
struct Stripe {
    int begin;
    int end;
    int job; // below CpuFilter::jobs(), to index scratch memory
};

// Memory that each stripe has to itself.
class StripeScratch {
public:
    int reserve(int jobs, size_t bytes_each) {
        constexpr size_t cache_line = 64;
        const size_t stride = (bytes_each + cache_line - 1) / cache_line * cache_line;
        CF_TRY(memory_.reserve(stride * jobs));
        stride_ = stride;
        return 0;
    }
    template <class T>
    T* of(Stripe stripe) const {
        return reinterpret_cast<T*>(memory_.data() + stride_ * stripe.job);
    }

private:
    HostBuffer<uint8_t> memory_;
    size_t stride_ = 0;
};

class CpuFilter : public Filter {
public:
    static constexpr int public_flags = AVFILTER_FLAG_SLICE_THREADS;
    static constexpr int internal_flags = 0;

    using Filter::Filter;

    int jobs() const { return ff_filter_get_nb_threads(context()); }

    // Splits `count` rows among the threads and calls work(Stripe) for each share.
    template <class Work>
    void in_stripes(int count, const Work& work) const {
        struct Task {
            const Work& work;
            int count;
        } task{work, count};
        const auto run = [](AVFilterContext* /*context*/, void* opaque, int job, int jobs) {
            const Task& shared = *static_cast<const Task*>(opaque);
            const Stripe stripe{static_cast<int>(int64_t{shared.count} * job / jobs),
                                static_cast<int>(int64_t{shared.count} * (job + 1) / jobs), job};
            shared.work(stripe);
            return 0;
        };
        ff_filter_execute(context(), run, &task, nullptr, min(count, jobs()));
    }

    // The same, with all of `work` vectorised.
    template <class Work>
    void parallel(int count, const Work& work) const {
        in_stripes(count, [&](Stripe stripe) { vectorised([&work, stripe] { work(stripe); }); });
    }

    int copy(const Image& from, const Image& to) override;

protected:
    ~CpuFilter() = default;

    int pass(Picture& input) override;
    int query_formats(AVFilterFormatsConfig** inputs,
                      AVFilterFormatsConfig** outputs) const override;
    int open_input(int input, AVPixelFormat& pixel_format) override;
    int allocate_output(FramePtr& frame) override;
    int clear(const Image& image) override;

private:
    AVFilterFormats* accepted_list() const;
    int query_colour_output(AVFilterFormatsConfig& input, AVFilterFormatsConfig& output) const;
};

} // namespace cf
