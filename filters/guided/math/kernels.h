// SPDX-License-Identifier: LGPL-2.1-or-later
// The kernels of cuda/guided/, and what the host tells them. Every Image is one component, as gray.
#pragma once

#include "filters/core/box_shape.h"
#include "filters/core/guided_fit.h"
#include "filters/core/kernel.h"

namespace cf::guided {

// Up to this radius a window's sum of 16-bit values fits in 32 bits.
constexpr int max_radius = 127;
// Up to this depth a picture that guides itself needs one word of sums in each pass.
constexpr int max_self_depth = 10;

constexpr int quad = 4; // neighbouring pixels that a thread takes
constexpr int box_threads = 256;
// Blocks on a multiprocessor. More of them hide the barriers of each row, but each has a shorter
// band over which to spread the cost of its first window.
constexpr int self_blocks_per_sm = 3;
constexpr int pair_blocks_per_sm = 2;
constexpr int row_threads = 128;

// The mean line of a cell of mode=fast, in codes.
struct alignas(8) Tangent {
    float value; // at the guide's sample for the cell
    float slope;
};

struct GatherArgs {
    Image from;
    Image to; // 16-bit samples, side by side
    int sub;
};

struct Args {
    // At the size of the box, with their samples side by side.
    Image input;
    Image guide;
    BoxShape box;
    float eps; // for a guide whose codes are shifted to guide_bits
    Plane<uint32_t> self_lines;
    Plane<Line> lines;
    Image output;

    // For mode=fast.
    int sub;
    Plane<Tangent> tangents;
    Image full_guide;
};

CF_DECLARE_KERNEL(guided_passes, guided_gather, Kernel<GatherArgs>);
CF_DECLARE_KERNEL(guided_passes, guided_fit_self8, Kernel<Args>);
CF_DECLARE_KERNEL(guided_passes, guided_fit_self16, Kernel<Args>);
CF_DECLARE_KERNEL(guided_passes, guided_fit_pair8, Kernel<Args>);
CF_DECLARE_KERNEL(guided_passes, guided_fit_pair16, Kernel<Args>);
CF_DECLARE_KERNEL(guided_passes, guided_refine_self, Kernel<Args>);
CF_DECLARE_KERNEL(guided_passes, guided_refine_pair, Kernel<Args>);
CF_DECLARE_KERNEL(guided_passes, guided_tangents, Kernel<Args>);
CF_DECLARE_KERNEL(guided_passes, guided_enlarge, Kernel<Args>);

} // namespace cf::guided
