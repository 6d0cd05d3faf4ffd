// SPDX-License-Identifier: LGPL-2.1-or-later
// The sums of taps on a GPU. The calls are those of CpuPasses.
#pragma once

#include "filters/gaussgrad/math/kernels.h"
#include "filters/gaussgrad/volume.h"
#include "filters/gpu/gpu.h"

namespace cf::gaussgrad {

class GpuPasses {
public:
    GpuPasses(Gpu& gpu, const Axes& axes) : gpu_(gpu), axes_(axes) {}

    int prepare(Volume& volume);
    int keep(const Image& image, const Plane<float>& plane);
    int filter_kept(const Volume& volume, const Image* newest, const Target& target);

    // A 2D frame at small radii takes one launch, and no memory.
    bool is_direct() const { return !axes_.is_volume() && fits_tiles(); }
    int filter_direct(const Image& input, const Target& target);

private:
    bool fits_tiles() const { return max(axes_.x.radius, axes_.y.radius) <= max_tile_radius; }
    int launch_tiles(const Kernel<TileArgs>& kernel, const Image& input, const Image& along_z,
                     const Target& target);
    int launch_strips(const Image& input, const Target& target);

    Gpu& gpu_;
    const Axes& axes_;
    Buffer<float> planes_;
};

} // namespace cf::gaussgrad
