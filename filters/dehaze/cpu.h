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
// The second, where clears_420 holds.
void clear_420(Cpu& cpu, const Job& job, const Grid& grid, const StripeScratch& scratch,
               const GuidedCoeffs* coeffs, const Verdict& verdict);

// From the shrunk frame to the cells that the estimates use.
View screen_cells(Cpu& cpu, const Job& job, const Grid& grid, const GridBuffers& buffers);
// Among the shrunk frame's means.
Prints find_prints(const Mean* means, const Grid& grid, const View& view);
Steering ask_net(Cpu& cpu, const ScreenedPlanes& cells, const Grid& grid, const View& view,
                 const Prints& prints, const Overview& overview);
// The guided filter, from the patches to the coefficients, and the words of memory that it needs.
void refine(Cpu& cpu, const Job& job, const Grid& grid, const Decision& decision,
            const GridBuffers& buffers, int32_t* memory, GuidedCoeffs* coeffs);
size_t refine_words(const Grid& grid);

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
    void find_coeffs(const Job& job, const Decision& decision);
    bool gives_input(const Job& job) const;

    Cpu& cpu_;
    Grid grid_{};
    Verdict verdict_{};
    GridBuffers buffers_;
    Buffer<float> trusts_; // the least within one cell
    Buffer<float> evidence_;
    Buffer<Sums> row_sums_;
    Buffer<int32_t> refine_memory_;
    Buffer<GuidedCoeffs> coeffs_;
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
