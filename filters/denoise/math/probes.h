// SPDX-License-Identifier: LGPL-2.1-or-later
// Probes are blocks spread over a plane, whose energies tell its noise and its changes of light.
// Their values are in 8-bit codes.
#pragma once

#include "filters/core/histogram.h"
#include "filters/denoise/math/dct.h"
#include "filters/denoise/math/warp.h"

namespace cf::denoise {

constexpr int most_probes = 3072;

struct Probe {
    float level; // the block's mean
    // Of this frame, the mean square in each band. Of an earlier one, half that of its difference.
    Bands energy;
    // The energy in the two coarse bands. Of an earlier frame it is that of its sum with this one,
    // which is independent of their difference: so choosing flat blocks by it brings no bias.
    float detail;
};

struct Probes {
    Places places;
    Probe* all;

    static CF_INLINE int count_in(const Place& place) {
        return min((place.width / block_side) * (place.height / block_side), most_probes);
    }
    CF_INLINE Probe* of(int plane, int frame) const {
        return all + (frame * max_planes + plane) * most_probes;
    }

    // Bars and clipped areas have lost their noise, and say nothing of the rest's.
    CF_INLINE bool is_live(int plane, int i) const {
        const Probe& own = of(plane, 0)[i];
        const bool is_at_an_end = own.level < 17 || own.level > 234;
        return mean_from(0, own.energy) > (is_at_an_end ? 1 : 0.0025f);
    }
};

// A pass over the probes of each plane of each frame.
struct TakeProbes {
    Probes probes;
    Stack stack;

    // Of own + sign * other.
    static CF_INLINE Probe spectrum(const uint16_t* own, const uint16_t* other, int sign,
                                    int stride) {
        Line rows[block_side];
        CF_UNROLL
        for (int y = 0; y < block_side; y++) {
            CF_UNROLL
            for (int x = 0; x < block_side; x += quad) {
                using Run = Aligned<uint16_t, quad>;
                const Run first = *reinterpret_cast<const Run*>(own + y * stride + x);
                const Run second = *reinterpret_cast<const Run*>(other + y * stride + x);
                CF_UNROLL
                for (int i = 0; i < quad; i++)
                    rows[y][x + i] = static_cast<float>(first[i] + sign * second[i]);
            }
            rows[y] = dct(rows[y]);
        }
        Probe probe{};
        CF_UNROLL
        for (int u = 0; u < block_side; u++) {
            Line column;
            CF_UNROLL
            for (int y = 0; y < block_side; y++)
                column[y] = rows[y][u];
            column = dct(column);
            if (u == 0)
                probe.level = column[0] / (block_side * units_per_code);
            CF_UNROLL
            for (int v = u == 0; v < block_side; v++)
                probe.energy[band_of(u + v)] += column[v] * column[v];
        }
        CF_UNROLL
        for (int band = 0; band < band_count; band++)
            probe.energy[band] *= 1 / (coefficients_in(band) * units_per_code * units_per_code);
        probe.detail = probe.energy[0] + probe.energy[1];
        return probe;
    }

    CF_INLINE void operator()(int index, int stacked_plane) const {
        const int plane = stacked_plane % probes.places.count;
        const int frame = stacked_plane / probes.places.count;
        const Place place = probes.places.of[plane];
        const int count = Probes::count_in(place), columns = place.width / block_side;
        if (index >= count)
            return;
        // One from each run of blocks, at a place that keeps the probes from forming columns.
        const int blocks = columns * (place.height / block_side);
        const int block = static_cast<int>(int64_t{index} * blocks / count) +
                          ((index * 158 & 255) * (blocks / count) >> 8);
        const auto corner = [&](int of_frame) {
            return place.row(stack.frames[of_frame], block / columns * block_side) +
                   block % columns * block_side;
        };
        Probe probe{};
        CF_NO_UNROLL
        for (int sign = frame == 0 ? 0 : 1; sign >= (frame == 0 ? 0 : -1); sign -= 2) {
            const Probe found = spectrum(corner(frame), corner(0), sign, place.width);
            probe.level += frame == 0 ? found.level : found.level / 2;
            probe.energy = found.energy * (frame == 0 ? 1.0f : 0.5f);
            probe.detail = sign < 0 ? probe.detail : found.detail;
        }
        probes.of(plane, frame)[index] = probe;
    }
};

// How an earlier frame's light compares: scale * its code + offset is this frame's.
struct Likeness {
    float scale;
    float offset;
    bool is_usable; // it is neither across a cut, nor a repeat with the same noise
};

// A team's job for each plane of each earlier frame.
struct Compare {
    struct Workspace {
        Histogram coarse_change;
        float tolerance;
    };

    Probes probes;
    Likeness* likeness; // max_planes for each frame

    template <class Team>
    CF_INLINE void run(const Team& team, Workspace& shared, int index) const {
        const int plane = index % probes.places.count, layer = index / probes.places.count;
        const int count = Probes::count_in(probes.places.of[plane]);
        const Probe *const own = probes.of(plane, 0), *const other = probes.of(plane, layer + 1);

        Histogram::clear(team, &shared.coarse_change, 1);
        team.each(count, [&](int i) {
            if (probes.is_live(plane, i))
                shared.coarse_change.add(team, other[i].energy[0]);
        });
        // Squared, in codes: what noise leaves of a level that matches, and half a code more.
        team.each(1, [&](int) { shared.tolerance = shared.coarse_change.quantile(0.1f) + 0.25f; });

        // A line through the levels' differences, over their means, that trusts ever fewer.
        constexpr float middle = 128;
        float slope = 0, lift = 0;
        Vector<float, 8> sums{};
        CF_NO_UNROLL
        for (int round = 3; round >= 0; round--) {
            const float tolerance = shared.tolerance * static_cast<float>(1 << 4 * round);
            sums = team.template sum<decltype(sums)>(count, [&](int i, auto& into) {
                if (!probes.is_live(plane, i))
                    return;
                const float x = (own[i].level + other[i].level) / 2 - middle;
                const float y = own[i].level - other[i].level;
                const float square = (y - slope * x - lift) * (y - slope * x - lift);
                const float doubt = 1 + square / tolerance, weight = 1 / (doubt * doubt);
                // Across a cut the tracker finds blocks that are roughly alike, but seldom one
                // with the same level or the same detail.
                const bool matches =
                    4 * square < shared.tolerance + 0.75f ||
                    20 * (other[i].energy[0] + other[i].energy[1]) < other[i].detail;
                into = into + decltype(sums){{weight, weight * x, weight * y, weight * x * x,
                                              weight * x * y, 1, matches ? 1.0f : 0.0f,
                                              mean_from(0, other[i].energy) > 0.01f ? 1.0f : 0.0f}};
            });
            const float total = sums[0] + 1e-6f, mean_x = sums[1] / total, mean_y = sums[2] / total;
            // A flat scene shows no slope, and the last term says so.
            const float spread = sums[3] / total - mean_x * mean_x + 4 * shared.tolerance;
            slope = clamp((sums[4] / total - mean_x * mean_y) / spread, -0.4f, 0.4f);
            lift = mean_y - slope * mean_x;
        }
        const float live = sums[5], matching = sums[6], changed = sums[7];
        team.each(1, [&](int) {
            likeness[layer * max_planes + plane] = {
                (2 + slope) / (2 - slope), 2 * (lift - slope * middle) / (2 - slope),
                20 * matching >= 11 * live && 4 * changed >= live};
        });
    }
};

} // namespace cf::denoise
