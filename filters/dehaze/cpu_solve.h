// SPDX-License-Identifier: LGPL-2.1-or-later
// Writes the output on the CPU, from a value for each pixel.
#pragma once

#include <array>

#include "filters/cpu/cpu.h"
#include "filters/dehaze/math/transmission.h"

namespace cf::dehaze {

// A row of values for each component. Or a row of stretches, and then twice one of lifts.
using ValueRows = std::array<const float*, 3>;

inline ValueRows shared_by_all(const float* row) {
    return {row, row, row};
}

// The rows of pixels that a row of component 1 covers; they may be one.
struct RowPair {
    int top;
    int bottom;
};

class RowSolver {
public:
    // The values are those of a map, or else transmissions in mode=classic. In mode=auto they are
    // stretches and lifts, or for HDR changes in codes. `scratch` has room for a row and two
    // floats.
    RowSolver(const Job& job, const Scene& scene, float* scratch);
    RowSolver(const Job& job, const Verdict& verdict, float* scratch);

    RowPair rows_of(int chroma_y) const;
    void solve(int chroma_y, const ValueRows& upper, const ValueRows& lower) const;

private:
    enum class Kind { paint, add, stretch_and_lift, remove_haze, add_haze };

    template <class Sample>
    void change_samples(int c, const ValueRows& values, int first, int count, const Sample* in,
                        Sample* out) const;
    void change_row(int c, int y, const ValueRows& values) const;

    const Job& job_;
    Channel channels_[3];
    Kind kind_;
    float* scratch_;
};

} // namespace cf::dehaze
