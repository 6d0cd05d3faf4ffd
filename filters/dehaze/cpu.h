// SPDX-License-Identifier: LGPL-2.1-or-later
// The two modes on the CPU.
#pragma once

#include "filters/cpu/cpu.h"
#include "filters/dehaze/grid_buffers.h"
#include "filters/dehaze/math/classic.h"
#include "filters/dehaze/math/transmission.h"

namespace cf::dehaze {

// The two full-size passes of mode=auto, and the scratch bytes that each stripe needs for them.
void shrink(Cpu& cpu, const Job& job, const Grid& grid, const StripeScratch& scratch,
            CellPlanes cells);
size_t shrink_scratch(const Grid& grid);
void apply_coeffs(Cpu& cpu, const Job& job, const Grid& grid, const StripeScratch& scratch,
                  const GuidedCoeffs* coeffs, const Verdict& verdict);
size_t apply_scratch(const Grid& grid);
// One stripe of the second, in rows of chroma, where clears_420 holds.
void clear_420(const Job& job, const Grid& grid, const GuidedCoeffs* coeffs, const Verdict& verdict,
               Stripe rows, float* memory);

// From the shrunk frame to the cells that the estimates use.
View screen_cells(Cpu& cpu, const Job& job, const Grid& grid, const GridBuffers& buffers);
Steering ask_net(Cpu& cpu, const ScreenedPlanes& cells, const Grid& grid, const View& view,
                 const Overview& overview);

class CpuAuto {
public:
    explicit CpuAuto(Cpu& cpu) : cpu_(cpu) {}

    int prepare(Size size, const Plan& plan);
    int estimate(const Job& job);
    int apply(const Job& job);
    int read_scene(Scene& scene) const {
        scene = verdict_.scene;
        return 0;
    }

private:
    Sums find_patches(const Job& job, const View& view);
    Measures measure(const Job& job, const View& view);
    Measures steadied(const Job& job, const View& view, const Measures& own);
    void find_coeffs(const Job& job, const Removal& removal);

    Cpu& cpu_;
    Grid grid_{};
    Verdict verdict_{};
    GridBuffers buffers_;
    Buffer<Rgb> evidence_;
    Buffer<Sums> row_sums_;
    Buffer<FitCell> fit_cells_;
    Buffer<Line> lines_;
    StripeScratch scratch_;
};

class CpuClassic {
public:
    explicit CpuClassic(Cpu& cpu) : cpu_(cpu) {}

    int prepare(Size size, const Plan& plan);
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

    Cpu& cpu_;
    Scene scene_{};
    Buffer<float> values_, map_;
    Buffer<uint16_t> veil_;
    Buffer<uint32_t> guide_;
    Buffer<Line> lines_;
    Buffer<uint64_t> row_totals_;
    Buffer<classic::History> history_;
    StripeScratch scratch_;
};

} // namespace cf::dehaze
