// SPDX-License-Identifier: LGPL-2.1-or-later
// The searches of search.h for 8 bits, where a dot product takes two rows at once.
#include "cuda/blockmatch/search.h"
#include "cuda/common/entry.h"

namespace cf::blockmatch {

CF_KERNEL(blockmatch_search_narrow, bytes_shape.max_threads, 4) {
    search_tile<NarrowSums<bytes_shape>>(args);
}
CF_KERNEL(blockmatch_search_narrow_few, few_bytes_shape.max_threads, 6) {
    search_tile<NarrowSums<few_bytes_shape>>(args);
}
CF_KERNEL(blockmatch_search_bytes, bytes_shape.max_threads, 4) {
    search_tile<ByteSums<bytes_shape>>(args);
}
CF_KERNEL(blockmatch_search_bytes_few, few_bytes_shape.max_threads, 5) {
    search_tile<ByteSums<few_bytes_shape>>(args);
}

} // namespace cf::blockmatch
