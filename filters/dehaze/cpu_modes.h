// The two modes of the CPU filter.
#pragma once

#include "filters/avfilter/cpu_filter.h"
#include "filters/dehaze/grid_buffers.h"
#include "filters/dehaze/math/classic.h"
#include "filters/dehaze/math/transmission.h"

namespace cf::dehaze {

// The two full-size passes of mode=auto, and the scratch bytes that each stripe needs for them.
void shrink(const CpuFilter& filter, const Job& job, const Grid& grid, const StripeScratch& scratch,
            CellPlanes cells);
size_t shrink_scratch(const Grid& grid);
void apply_coeffs(const CpuFilter& filter, const Job& job, const Grid& grid,
                  const StripeScratch& scratch, const GuidedCoeffs* coeffs, const Scene& scene);
size_t apply_scratch(const Grid& grid);

class CpuAuto {
public:
    explicit CpuAuto(const CpuFilter& filter) : filter_(filter) {}

    int prepare(const Geometry& picture, const Plan& plan);
    int estimate(const Job& job);
    int apply(const Job& job);
    int read_scene(Scene& scene) const {
        scene = scene_;
        return 0;
    }

private:
    Measures measure(const Job& job);
    void find_coeffs(const Job& job, const Removal& removal);

    const CpuFilter& filter_;
    Grid grid_{};
    Scene scene_{};
    GridBuffers<HostBuffer> buffers_;
    HostBuffer<Extremes> evidence_;
    HostBuffer<Sums> row_sums_;
    HostBuffer<FitCell> fit_cells_;
    HostBuffer<Line> lines_;
    StripeScratch scratch_;
};

class CpuClassic {
public:
    explicit CpuClassic(const CpuFilter& filter) : filter_(filter) {}

    int prepare(const Geometry& picture, const Plan& plan);
    int estimate(const Job& job);
    int apply(const Job& job);
    int read_scene(Scene& scene) const {
        scene = scene_;
        return 0;
    }

private:
    template <class Value, class Take>
    void patch_minima(const Job& job, const Value& value_of, const Take& take);
    void refine(const Job& job);

    const CpuFilter& filter_;
    Scene scene_{};
    HostBuffer<float> values_, map_;
    HostBuffer<uint16_t> veil_;
    HostBuffer<uint32_t> guide_;
    HostBuffer<Line> lines_;
    HostBuffer<uint64_t> row_totals_;
    HostBuffer<History> history_;
    StripeScratch scratch_;
};

} // namespace cf::dehaze
