// SPDX-License-Identifier: LGPL-2.1-or-later
// The arithmetic of mode=classic (He, Sun and Tang, 2009), pixel by pixel, for the CPU and the GPU.
#pragma once

#include "filters/core/guided_fit.h"
#include "filters/dehaze/math/history.h"

namespace cf::dehaze::classic {

// A window must leave room in a thread block's strip of the frame.
constexpr int max_radius = 255;

// The largest key is the pixel with the largest dark value; among ties, the first.
CF_INLINE uint64_t airlight_key(float dark, int x, int y) {
    return uint64_t{bit_cast<uint32_t>(abs(dark))} << 32 | ~static_cast<uint32_t>(y << 16 | x);
}

CF_INLINE Rgb colour_at(const Job& job, int x, int y) {
    const Image& input = job.input;
    const auto code = [&](int c) { return clamp(input.code(c, x, y), 0.0f, input.format.peak()); };
    return job.colour.rgb(code(0), code(1), code(2));
}

CF_INLINE Rgb zone_of(const Job& job, int zone) {
    return thumbnail_zone<16>(zone, job.input.width, job.input.height,
                              [&](int x, int y) { return colour_at(job, x, y); });
}

struct alignas(16) Record {
    Vector<float, 3> airlight;
    int link;
};
using History = Ring<Record>;

// The mean over the frames of the window that show the last one's scene.
CF_INLINE Rgb mean_airlight(History& history, HistoryCursor now) {
    const Record own = history.record(now, 0);
    Vector<float, 3> sum{};
    float count = 1;
    CF_NO_UNROLL
    for (int age = own.link, link = age; link > 0 && age <= now.earlier; age += link) {
        const Record record = history.record(now, age);
        sum = sum + record.airlight;
        count++;
        link = record.link;
    }
    return bit_cast<Rgb>((sum + own.airlight) * fast_reciprocal(count));
}

// zone_at(zone) gives zone_of, and is asked only when the airlight is steadied.
template <class ZoneAt>
CF_INLINE Rgb airlight_for(const Job& job, uint64_t key, History& history, const ZoneAt& zone_at) {
    Rgb airlight =
        colour_at(job, static_cast<int>(~key & 0xFFFF), static_cast<int>(~key >> 16 & 0xFFFF));
    if (job.plan.temporal > 0) {
        history.record(job.cursor, 0) = {bit_cast<Vector<float, 3>>(airlight),
                                         record_thumbnail(history, job.cursor, zone_at)};
        airlight = mean_airlight(history, job.cursor);
    }
    return job.plan.has_airlight ? job.plan.airlight : airlight;
}

CF_INLINE uint32_t guide_of(const Rgb& colour) {
    const float* value = colour.value;
    return round_small((0.299f * value[0] + 0.587f * value[1] + 0.114f * value[2]) * guide_one);
}

CF_INLINE uint16_t fixed_veil(float veil) {
    return static_cast<uint16_t>(round_small(veil * input_one));
}

// The guided filter is linear, so it makes no difference whether it has refined the veil.
CF_INLINE float transmission_of(float veil, const Plan& plan) {
    return 1 - 0.95f * plan.strength * veil;
}

CF_INLINE float refined_transmission(const LineSums& sums, int count, uint32_t guide,
                                     const Plan& plan) {
    return max(transmission_of(mean_line_at(sums, count, guide), plan), plan.floor);
}

// `total` is the sum of every pixel's fixed_veil.
CF_INLINE float mean_veil(uint64_t total, const Image& image) {
    return static_cast<float>(total) / (static_cast<float>(image.width * image.height) * input_one);
}

} // namespace cf::dehaze::classic
