// SPDX-License-Identifier: LGPL-2.1-or-later
// Which earlier frames show a frame's scene. A record holds only what its own frame and the two
// before it gave, so the window is finite.
#pragma once

#include "filters/core/vector.h"
#include "filters/dehaze/math/haze_model.h"

namespace cf::dehaze {

// A thumbnail, coarse enough that a pan hardly changes it.
constexpr int thumbnail_side = 8;
constexpr int thumbnail_zones = thumbnail_side * thumbnail_side;
constexpr int kept_thumbnails = 4;
static_assert(history_slots % kept_thumbnails == 0);

// A ring of frames.
template <class Record>
struct Ring {
    Record records[history_slots];
    Rgb thumbnails[kept_thumbnails][thumbnail_zones];

    CF_INLINE Record& record(HistoryCursor now, int age) {
        return records[(now.slot + history_slots - age) % history_slots];
    }
    CF_INLINE Rgb* thumbnail(HistoryCursor now, int age) {
        return thumbnails[(now.slot + history_slots - age) % kept_thumbnails];
    }
};

// Of a zone's sample, along one axis.
template <int Samples>
CF_INLINE int thumbnail_place(int zone_index, int sample, int length) {
    return (2 * (zone_index * Samples + sample) + 1) * length / (2 * thumbnail_side * Samples);
}

// The mean of colour_at(x, y) at `Samples` by `Samples` points of a zone.
template <int Samples, class ColourAt>
CF_INLINE Rgb thumbnail_zone(int zone, int width, int height, const ColourAt& colour_at) {
    Vector<float, 3> mean{};
    for (int row = 0; row < Samples; row++) {
        const int y = thumbnail_place<Samples>(zone / thumbnail_side, row, height);
        Vector<float, 3> sum{};
        CF_UNROLL_BY(4)
        for (int column = 0; column < Samples; column++)
            sum = sum + bit_cast<Vector<float, 3>>(colour_at(
                            thumbnail_place<Samples>(zone % thumbnail_side, column, width), y));
        mean = mean + sum * (1.0f / (Samples * Samples));
    }
    return bit_cast<Rgb>(mean);
}

// For the frames one and two back. Summed over the zones, it is above 0 for another scene.
using SceneDistance = Vector<float, 2>;

CF_INLINE SceneDistance scene_distance(const Rgb (&before)[2], HistoryCursor now, const Rgb& own) {
    // A cut changes most zones by more than this share. An object changes few, and each counts
    // only up to `most`.
    constexpr float usual = 0.05f;
    constexpr float most = 0.2f;
    SceneDistance distance{};
    CF_UNROLL
    for (int age = 1; age <= 2; age++) {
        if (age > now.earlier)
            continue;
        const Rgb other = before[age - 1];
        CF_UNROLL
        for (int c = 0; c < 3; c++) {
            const float level = max(own.value[c], other.value[c]);
            distance[age - 1] +=
                min(abs(own.value[c] - other.value[c]), most * level) - usual * level;
        }
    }
    return distance;
}

// Frames back to the last one of the same scene: 1, 2 after a flash, or 0 after a cut.
CF_INLINE int link_from(const SceneDistance& total, HistoryCursor now) {
    if (now.earlier >= 1 && total[0] <= 0)
        return 1;
    return now.earlier >= 2 && total[1] <= 0 ? 2 : 0;
}

// For one thread on its own: records the frame's thumbnail, and gives its link.
template <class Record, class ZoneOf>
CF_INLINE int record_thumbnail(Ring<Record>& history, HistoryCursor now, const ZoneOf& zone_of) {
    SceneDistance total{};
    CF_NO_UNROLL
    for (int zone = 0; zone < thumbnail_zones; zone++) {
        const Rgb colour = zone_of(zone);
        history.thumbnail(now, 0)[zone] = colour;
        const Rgb before[2] = {history.thumbnail(now, 1)[zone], history.thumbnail(now, 2)[zone]};
        total = total + scene_distance(before, now, colour);
    }
    return link_from(total, now);
}

} // namespace cf::dehaze
