// SPDX-License-Identifier: LGPL-2.1-or-later
// The searches of search.h at any depth. More thread blocks on a multiprocessor would hide more
// waits, but push the sums out of registers.
#include "cuda/blockmatch/search.h"
#include "cuda/common/entry.h"

namespace cf::blockmatch {

CF_KERNEL(blockmatch_search_wide, wide_shape.max_threads, 2) {
    search_tile<WideSums<wide_shape>>(args);
}
CF_KERNEL(blockmatch_search_wide_lone, lone_wide_shape.max_threads,
          lone_wide_shape.resident_warps) {
    search_tile<WideSums<lone_wide_shape>>(args);
}
CF_KERNEL(blockmatch_search_nodata, nodata_shape.max_threads, 1) {
    search_tile<NodataSums>(args);
}

} // namespace cf::blockmatch
