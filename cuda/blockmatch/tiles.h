// SPDX-License-Identifier: LGPL-2.1-or-later
// The pixels that a search kernel's thread block takes.
#pragma once

#include "cuda/blockmatch/shared.h"

namespace cf::blockmatch {

// 1 or 0, for an entry of the field.
CF_DEVICE uint32_t wants_vector(const Search& search, int x, int y) {
    const auto* const tag = reinterpret_cast<const uint32_t*>(&entry_of(search.field.tag, x, y));
    const auto wanted = bit_cast<uint32_t>(Tag{.is_wanted = true});
    return bit_cast<Tag>(load_if(!search.wants_all, tag, 0, 0, wanted)).is_wanted;
}

template <int Count>
CF_DEVICE Tiling tiling_of(const TileArgs& args, int index) {
    // A choice among addresses would copy the arguments to local memory.
    Words<words_in<Tiling>> chosen{};
    CF_UNROLL
    for (int i = 0; i < Count; i++) {
        const bool is_chosen =
            index >= args.tilings[i].first && (i + 1 == Count || index < args.tilings[i + 1].first);
        const auto words = bit_cast<Words<words_in<Tiling>>>(args.tilings[i]);
        CF_UNROLL
        for (int word = 0; word < words_in<Tiling>; word++)
            chosen.word[word] |= words.word[word] & -uint32_t{is_chosen};
    }
    return bit_cast<Tiling>(chosen);
}

CF_DEVICE Rect tile_at(const TileArgs& args, int index) {
    const Tiling tiling = tiling_of<sliding_tilings>(args, index);
    const int across = ceil_div(tiling.pixels.width(), tile_columns);
    const int left = tiling.pixels.left + (index - tiling.first) % across * tile_columns;
    const int top = tiling.pixels.top + (index - tiling.first) / across * tiling.rows;
    return {left, top, left + tile_columns, min(top + tiling.rows, tiling.pixels.bottom)};
}

} // namespace cf::blockmatch
