// SPDX-License-Identifier: LGPL-2.1-or-later
// A vector at any address.
#pragma once

namespace cf {

// On an alias, clang would lose the attributes in a lambda's result, and load as if aligned.
template <class T, int bytes>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
    using Lanes [[gnu::vector_size(bytes)]] = T;
    Lanes lanes;
};

} // namespace cf
