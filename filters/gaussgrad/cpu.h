// SPDX-License-Identifier: LGPL-2.1-or-later
// The sums of taps on the CPU.
#pragma once

#include "filters/cpu/cpu.h"
#include "filters/gaussgrad/volume.h"

namespace cf::gaussgrad {

class CpuPasses {
public:
    CpuPasses(Cpu& cpu, const Axes& axes) : cpu_(cpu), axes_(axes) {}

    // Gives the volume its memory.
    int prepare(Volume& volume);
    // Writes an image's luma.
    int keep(const Image& image, const Plane<float>& plane);
    // For the volume's next slice. `newest` is null, or the last slice to come in, which is still
    // to be kept.
    int filter_kept(const Volume& volume, const Image* newest, const Target& target);

    // A 2D frame at small radii needs no volume: each thread keeps the rows that its taps span.
    bool is_direct() const { return !axes_.is_volume() && axes_.y.radius <= max_direct_radius; }
    int filter_direct(const Image& input, const Target& target);

private:
    // Beyond it, threads would read too many of each other's rows, and hold too many.
    static constexpr int max_direct_radius = 16;

    void filter_depth(const Volume& volume, const Image& image);

    Cpu& cpu_;
    const Axes& axes_;
    Buffer<float> planes_;
    StripeScratch scratch_;
};

} // namespace cf::gaussgrad
