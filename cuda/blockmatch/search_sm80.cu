// SPDX-License-Identifier: LGPL-2.1-or-later
// The searches of matrix_search.h, by their radius.
#include "cuda/blockmatch/matrix_search.h"
#include "cuda/common/entry.h"

namespace cf::blockmatch {

CF_KERNEL(blockmatch_search_matrices_6, warp_size, matrix_warps) {
    search_by_matrices<6>(args);
}
CF_KERNEL(blockmatch_search_matrices_7, warp_size, matrix_warps) {
    search_by_matrices<7>(args);
}
CF_KERNEL(blockmatch_search_matrices_8, warp_size, matrix_warps) {
    search_by_matrices<8>(args);
}

} // namespace cf::blockmatch
