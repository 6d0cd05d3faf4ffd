// SPDX-License-Identifier: LGPL-2.1-or-later
// Warns when many peaks fail verification, which is how motion beyond the search shows.
#pragma once

#include <utility>

#include "filters/blockmatch/math/kernels.h"
#include "filters/core/processor.h"

namespace cf::blockmatch {

template <class On>
class DropWatch {
public:
    explicit DropWatch(On& on) : on_(on) {}

    int prepare() { return tallies_.reserve(on_, area(tally_side, tally_side)); }

    int count(const Field& field, int reach) {
        if (has_warned_)
            return 0;
        reach_ = reach;
        has_news_ = true;
        return on_.each(tally_side, tally_side,
                        CountDropped{field, fields_++ == 0, tallies_.plane(tally_side)});
    }
    int64_t fields() const { return fields_; }

    // Over all the fields so far. It waits for a GPU.
    int look() {
        if (!std::exchange(has_news_, false))
            return 0;
        Tally tallies[tally_side * tally_side];
        CF_TRY(on_.download(tallies_.data(), tallies, sizeof tallies));
        double peaks = 0;
        double dropped = 0;
        for (const Tally& tally : tallies) {
            peaks += tally.peaks;
            dropped += tally.dropped;
        }
        has_warned_ = dropped > usual_share * peaks;
        if (has_warned_)
            on_.log().say(Severity::warning,
                          "%.0f%% of the blocks have no match that can be trusted. If they move %d "
                          "pixels or more, raise radius or levels. If they have little texture or "
                          "many gaps, raise block.\n",
                          100 * dropped / peaks, reach_);
        return 0;
    }

private:
    // Edges, occlusions and flat areas seldom take more.
    static constexpr double usual_share = 1.0 / 3;

    On& on_;
    Buffer<Tally> tallies_;
    int64_t fields_ = 0;
    int reach_ = 0;
    bool has_news_ = false;
    bool has_warned_ = false;
};

} // namespace cf::blockmatch
