// The arithmetic of mode=classic (He, Sun and Tang, 2009), pixel by pixel, for the CPU and the GPU.
#pragma once

#include "cuda/dehaze/history.h"
#include "cuda/guided_fit.h"

namespace cf::dehaze::classic {

// A window must leave room in a thread block's strip of the frame.
constexpr int max_radius = 255;

// The largest key is the pixel with the largest dark value; among ties, the first.
CF_INLINE uint64_t airlight_key(float dark, int x, int y) {
    return uint64_t{bit_cast<uint32_t>(abs(dark))} << 32 | ~static_cast<uint32_t>(y << 16 | x);
}

CF_INLINE Rgb colour_at(const Job& job, int x, int y) {
    const Image& input = job.input;
    return job.colour.rgb(input.code(0, x, y), input.code(1, x, y), input.code(2, x, y));
}

CF_INLINE Rgb tile_of(const Job& job, int tile) {
    return thumbnail_tile<16>(tile, job.input.width, job.input.height,
                              [&](int x, int y) { return colour_at(job, x, y); });
}

// tile_at(tile) gives tile_of, and is asked only when the airlight is steadied.
template <class TileAt>
CF_INLINE Rgb airlight_for(const Job& job, uint64_t key, History& history, const TileAt& tile_at) {
    Measures measures{};
    measures.airlight =
        colour_at(job, static_cast<int>(~key & 0xFFFF), static_cast<int>(~key >> 16 & 0xFFFF));
    if (job.settings.temporal > 0)
        measures = record_and_steady(history, job.moment, measures, tile_at);
    return job.settings.has_airlight ? job.settings.airlight : measures.airlight;
}

CF_INLINE uint32_t guide_of(const Rgb& colour) {
    const float* value = colour.value;
    return round_small((0.299f * value[0] + 0.587f * value[1] + 0.114f * value[2]) * guide_one);
}

CF_INLINE uint16_t fixed_veil(float veil) {
    return static_cast<uint16_t>(round_small(veil * input_one));
}

// The guided filter is linear, so it makes no difference whether it has refined the veil.
CF_INLINE float transmission_of(float veil, const Settings& settings) {
    return 1 - 0.95f * settings.strength * veil;
}

CF_INLINE float refined_transmission(const LineSums& sums, int count, uint32_t guide,
                                     const Settings& settings) {
    return max(transmission_of(mean_line_at(sums, count, guide), settings), settings.floor);
}

// `total` is the sum of every pixel's fixed_veil.
CF_INLINE float mean_veil(uint64_t total, const Image& image) {
    return static_cast<float>(total) / (static_cast<float>(image.width * image.height) * input_one);
}

} // namespace cf::dehaze::classic
