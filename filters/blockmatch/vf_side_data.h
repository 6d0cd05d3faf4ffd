// SPDX-License-Identifier: LGPL-2.1-or-later
// What blockmatch attaches to a frame.
#pragma once

#include "filters/avfilter/filter.h"
#include "filters/blockmatch/blockmatch.h"

namespace cf::blockmatch {

// Replaces the frame's motion vectors. Each leads from the first image (src) to the second (dst).
int attach_vectors(AVFrame& frame, const BlockVector* vectors, const Lattice& lattice, int step);

int attach_stats(AVFrame& frame, const Summary& summary);

} // namespace cf::blockmatch
