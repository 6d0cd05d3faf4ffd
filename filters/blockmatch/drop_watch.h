// SPDX-License-Identifier: LGPL-2.1-or-later
// Warns when many peaks fail verification, which is how motion beyond the search shows.
#pragma once

#include <span>
#include <utility>

#include "filters/blockmatch/math/kernels.h"
#include "filters/core/processor.h"

namespace cf::blockmatch {

template <class On>
class DropWatch {
public:
    explicit DropWatch(On& on) : on_(on) {}

    int prepare() { return tallies_.reserve(on_, area(tally_side, tally_side)); }

    // For the last verification of each field.
    Tallies next(const Field& field, int reach) {
        if (has_warned_)
            return {};
        const auto columns = TallyLines::along(field.width);
        const auto rows = TallyLines::along(field.height);
        const int across = columns.count(field.width);
        const int count = across * rows.count(field.height);
        const int started = std::exchange(count_, max(count_, count));
        reach_ = reach;
        has_news_ = true;
        fields_++;
        return {tallies_.plane(across), columns, rows, started};
    }
    int64_t fields() const { return fields_; }

    // Over all the fields so far. It waits for a GPU.
    int look() {
        if (!std::exchange(has_news_, false))
            return 0;
        Tally tallies[tally_side * tally_side];
        CF_TRY(on_.download(tallies_.data(), tallies, count_ * sizeof(Tally)));
        double peaks = 0;
        double dropped = 0;
        for (const Tally& tally : std::span(tallies, count_)) {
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
    int count_ = 0; // of the tallies in use
    int reach_ = 0;
    bool has_news_ = false;
    bool has_warned_ = false;
};

} // namespace cf::blockmatch
