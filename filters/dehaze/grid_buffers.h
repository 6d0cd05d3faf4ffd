// SPDX-License-Identifier: LGPL-2.1-or-later
// The memory that mode=auto keeps for its grid, on the CPU or on a GPU.
#pragma once

#include "filters/core/processor.h"
#include "filters/dehaze/math/steady.h"
#include "filters/dehaze/math/transmission.h"

namespace cf::dehaze {

struct GridBuffers {
    int reserve(Processor& on, const Grid& grid) {
        CF_TRY(shrunk_means.reserve(on, grid.cells()));
        CF_TRY(extremes.reserve(on, grid.cells()));
        CF_TRY(peaks.reserve(on, grid.cells()));
        CF_TRY(is_hidden.reserve(on, grid.cells()));
        CF_TRY(means.reserve(on, grid.cells()));
        CF_TRY(shades.reserve(on, grid.cells()));
        CF_TRY(trust.reserve(on, grid.cells()));
        CF_TRY(patches.reserve(on, grid.cells()));
        return history.reserve(on, 1);
    }

    CellPlanes shrunk() const { return {shrunk_means.data(), extremes.data(), peaks.data()}; }
    ScreenedPlanes cells() const { return {means.data(), shades.data(), trust.data()}; }

    Buffer<Mean> shrunk_means;
    Buffer<Extremes> extremes;
    Buffer<float> peaks;
    Buffer<uint8_t> is_hidden;
    Buffer<Mean> means;
    Buffer<Shade> shades;
    Buffer<float> trust;
    Buffer<Patch> patches;
    Buffer<History> history;
};

} // namespace cf::dehaze
