// SPDX-License-Identifier: LGPL-2.1-or-later
// The sums of taps on the CPU.
#pragma once

#include "filters/cpu/cpu.h"
#include "filters/gaussgrad/volume.h"

namespace cf::gaussgrad {

struct Rows;
struct FieldRow;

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

private:
    void filter_depth(const Volume& volume, const Image& image);
    void find_gradients(const Volume& volume, const Image& image, int y, const Rows& rows,
                        const FieldRow& field) const;
    void find_states(const Volume& volume, const Target& target, int y, const Rows& rows,
                     const FieldRow& field) const;

    Cpu& cpu_;
    const Axes& axes_;
    Buffer<float> planes_;
    StripeScratch scratch_;
};

} // namespace cf::gaussgrad
