// blockmatch: the passes on the CPU's threads.
#include <cstring>

#include "filters/blockmatch/blockmatch.h"
#include "filters/blockmatch/cpu_search.h"

namespace cf::blockmatch {
namespace {

class CpuBackend {
public:
    template <class T>
    struct Buffer : HostBuffer<T> {
        explicit Buffer(const CpuBackend& /*backend*/) {}
    };

    explicit CpuBackend(const CpuFilter& filter) : filter_(filter), search_(filter) {}

    int prepare(const Geometry& /*picture*/, const Settings& settings, size_t workspace_bytes) {
        CF_TRY(workspace_.reserve(workspace_bytes));
        return search_.prepare(settings.block, settings.radius);
    }

    template <class Pass>
    int each(int width, int height, const Pass& pass) const {
        filter_.parallel(height, [&](Stripe stripe) {
            const Pass own = pass; // which no store can reach, so it stays in registers
            for (int y = stripe.begin; y < stripe.end; y++)
                for (int x = 0; x < width; x++)
                    own(x, y);
        });
        return 0;
    }

    int search(const Search& search, int min_block) const {
        search_.run(search, min_block);
        return 0;
    }

    void* workspace() const { return workspace_.data(); }
    static int download(const void* from, void* to, size_t bytes) {
        std::memcpy(to, from, bytes);
        return 0;
    }

private:
    const CpuFilter& filter_;
    CpuSearch search_;
    HostBuffer<uint8_t> workspace_;
};

} // namespace

using BlockmatchCpu = Blockmatch<CpuFilter, CpuBackend>;

} // namespace cf::blockmatch

CF_DEFINE_FILTER(blockmatch, cf::blockmatch::BlockmatchCpu,
                 "Measure dense displacement by block matching.", cf::blockmatch::filter_flags);
