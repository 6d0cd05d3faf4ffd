// The memory that mode=auto keeps for its grid, on the host or on the device.
#pragma once

#include "filters/avfilter/filter.h"
#include "filters/dehaze/math/transmission.h"

namespace cf::dehaze {

template <template <class> class Buffer>
struct GridBuffers {
    // `owner` is what a Buffer is made from.
    explicit GridBuffers(const auto&... owner)
        : means(owner...), extremes(owner...), trust(owner...), patches(owner...),
          history(owner...), coeffs(owner...) {}

    int reserve(const Grid& grid) {
        CF_TRY(means.reserve(grid.cells()));
        CF_TRY(extremes.reserve(grid.cells()));
        CF_TRY(trust.reserve(grid.cells()));
        CF_TRY(patches.reserve(grid.cells()));
        CF_TRY(history.reserve(1));
        return coeffs.reserve(grid.cells());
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
