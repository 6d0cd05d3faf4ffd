// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/blockmatch/vf_side_data.h"

#include <algorithm>

extern "C" {
#include "libavutil/motion_vector.h"
}

namespace cf::blockmatch {
namespace {

constexpr int motion_scale = 16;

AVMotionVector motion_vector(const BlockVector& vector, int x, int y) {
    AVMotionVector result{};
    result.source = -1;
    result.w = result.h = static_cast<uint8_t>(vector.block);
    result.src_x = static_cast<int16_t>(x);
    result.src_y = static_cast<int16_t>(y);
    result.dst_x = av_clip_int16(x + round_small(vector.u));
    result.dst_y = av_clip_int16(y + round_small(vector.v));
    // As in a decoder's vectors, src = dst + motion / motion_scale.
    result.motion_x = round_small(-motion_scale * vector.u);
    result.motion_y = round_small(-motion_scale * vector.v);
    result.motion_scale = motion_scale;
    return result;
}

} // namespace

int attach_vectors(AVFrame& frame, const BlockVector* vectors, const Lattice& lattice, int step) {
    av_frame_remove_side_data(&frame, AV_FRAME_DATA_MOTION_VECTORS);
    const int entries = lattice.width * lattice.height;
    const size_t count = std::count_if(vectors, vectors + entries,
                                       [](const BlockVector& vector) { return vector.block != 0; });
    if (count == 0)
        return 0;
    const AVFrameSideData* side_data = av_frame_new_side_data(&frame, AV_FRAME_DATA_MOTION_VECTORS,
                                                              count * sizeof(AVMotionVector));
    if (!side_data)
        return AVERROR(ENOMEM);
    auto* next = reinterpret_cast<AVMotionVector*>(side_data->data);
    for (int i = 0; i < entries; i++) {
        const Shift entry = lattice.entry(i % lattice.width, i / lattice.width);
        if (vectors[i].block != 0)
            *next++ = motion_vector(vectors[i], entry.x * step, entry.y * step);
    }
    return 0;
}

int attach_stats(AVFrame& frame, const Summary& summary) {
    CF_TRY(set_metadata(frame, "lavfi.blockmatch.u", summary.u));
    CF_TRY(set_metadata(frame, "lavfi.blockmatch.v", summary.v));
    CF_TRY(set_metadata(frame, "lavfi.blockmatch.valid", summary.valid));
    return set_metadata(frame, "lavfi.blockmatch.rim", summary.rim);
}

} // namespace cf::blockmatch
