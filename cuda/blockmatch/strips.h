// SPDX-License-Identifier: LGPL-2.1-or-later
// Where blocks pass the frame's edge, every score has moments of its own. For small blocks of
// bytes, the threads of a row of offsets first take the tables' differences over their shared rows
// into shared memory, which halves the reads of each score and brings them near.
#pragma once

#include "cuda/blockmatch/stage.h"

namespace cf::blockmatch {

template <class Sums>
class Strips {
public:
    // `own` is the thread's first offset within the window.
    CF_DEVICE Strips(const TileArgs& args, const Tile& tile, Shift own)
        : args_(args), own_(own), left_(tile.pixels.left - args.search.block / 2),
          corner_(tile.corner),
          first_(shared_at<LowMoments>(args.layout.strips) + own.y * args.layout.strip_pitch) {}

    // A barrier must follow.
    CF_DEVICE void fill(const Rect& shared) const {
        if (shared.height() <= 0)
            return;
        const int entries = 2 * first_entries() + args_.layout.row_threads * Sums::offsets - 1;
        CF_UNROLL_OPEN(4)
        for (int i = own_.x / Sums::offsets; i < entries; i += args_.layout.row_threads) {
            const bool is_first = i < first_entries();
            const Integral integral = is_first ? args_.integrals.first : args_.integrals.second;
            const Shift by =
                is_first ? Shift{} : Shift{corner_.x - first_entries(), corner_.y + own_.y};
            const int x = clamp(left_ + i + by.x, 0, args_.search.first.width);
            first_[i] = integral.before<LowMoments>(x, shared.bottom + by.y) -
                        integral.before<LowMoments>(x, shared.top + by.y);
        }
    }

    // Columns count from the first that the tile's blocks hold.
    CF_DEVICE LowMoments first(const Rect& part) const { return over(first_, part); }
    // Of the part moved by the thread's offset k.
    CF_DEVICE LowMoments second(const Rect& part, int k) const {
        return over(first_ + first_entries() + own_.x + k, part);
    }

private:
    CF_DEVICE int first_entries() const { return Sums::columns + args_.search.block; }
    static CF_DEVICE LowMoments over(const LowMoments* strip, const Rect& part) {
        return read_whole(strip + part.right) - read_whole(strip + part.left);
    }

    const TileArgs& args_;
    const Shift own_;
    const int left_;
    const Shift corner_;
    LowMoments* const first_; // and after it, the second image's
};

} // namespace cf::blockmatch
