// SPDX-License-Identifier: LGPL-2.1-or-later
// The memory that mode=auto keeps for its grid, on the CPU or on a GPU.
#pragma once

#include "filters/core/processor.h"
#include "filters/dehaze/math/transmission.h"

namespace cf::dehaze {

struct GridBuffers {
    int reserve(Processor& on, const Grid& grid) {
        CF_TRY(means.reserve(on, grid.cells()));
        CF_TRY(extremes.reserve(on, grid.cells()));
        CF_TRY(trust.reserve(on, grid.cells()));
        CF_TRY(patches.reserve(on, grid.cells()));
        CF_TRY(history.reserve(on, 1));
        return coeffs.reserve(on, grid.cells());
    }

    CellPlanes cells() const { return {means.data(), extremes.data(), trust.data()}; }

    Buffer<Mean> means;
    Buffer<Extremes> extremes;
    Buffer<float> trust;
    Buffer<Patch> patches;
    Buffer<History> history;
    Buffer<GuidedCoeffs> coeffs;
};

} // namespace cf::dehaze
