// SPDX-License-Identifier: LGPL-2.1-or-later
// The two modes on a GPU.
#pragma once

#include "filters/dehaze/grid_buffers.h"
#include "filters/dehaze/math/kernels.h"
#include "filters/gpu/gpu.h"

namespace cf::dehaze {

class GpuAuto {
public:
    explicit GpuAuto(Gpu& gpu) : gpu_(gpu) {}

    int prepare(Size size, const Plan& plan);
    int estimate(const Job& job);
    int apply(const Job& job);
    int read_scene(Scene& scene) { return gpu_.download(&verdict()->scene, &scene, sizeof scene); }

private:
    int blacken_hidden(const Image& input);
    const Verdict* verdict() const { return &findings_.data()->verdict; }
    GraphicSamples* samples() const { return &findings_.data()->samples; }

    Gpu& gpu_;
    Grid grid_{};
    int block_cells_ = 0;
    Band sdr_band_{}, hdr_band_{}, clear_band_{};
    GridBuffers buffers_;
    Buffer<CoeffParts> coeffs_;
    Buffer<Findings> findings_;
    Buffer<NetByOutput> net_;
    bool has_net_ = false;
};

class GpuClassic {
public:
    explicit GpuClassic(Gpu& gpu) : gpu_(gpu) {}

    int prepare(Size size, const Plan& plan);
    int estimate(const Job& job);
    int apply(const Job& job);
    int read_scene(Scene& scene) { return gpu_.download(scene_.data(), &scene, sizeof scene); }

private:
    classic::Args args_for(const Job& job) const;

    Gpu& gpu_;
    BoxShape rows_{}, box_{};
    Buffer<uint16_t> veil_;
    Buffer<uint32_t> guide_;
    Buffer<Line> lines_;
    Buffer<LineSums> band_sums_;
    Buffer<classic::Totals> totals_;
    Buffer<classic::History> history_;
    Buffer<Scene> scene_;
};

} // namespace cf::dehaze
