// SPDX-License-Identifier: LGPL-2.1-or-later
// The searches of search.h for 8 bits, where a dot product takes two rows at once.
#include "cuda/blockmatch/search.h"
#include "cuda/common/entry.h"

namespace cf::blockmatch {

CF_KERNEL(blockmatch_search_narrow, max_bytes_threads, 4) {
    search_tile<ByteSums<true, bytes_shape>>(args);
}
CF_KERNEL(blockmatch_search_bytes, max_bytes_threads, 4) {
    search_tile<ByteSums<false, bytes_shape>>(args);
}
CF_KERNEL(blockmatch_search_bytes_few, few_offsets, 8) {
    search_tile<ByteSums<false, few_bytes_shape>>(args);
}
CF_KERNEL(blockmatch_search_narrow_clipped, max_paired_threads, 3) {
    search_tile<ByteSums<true, partial_bytes_shape>>(args);
}

} // namespace cf::blockmatch
