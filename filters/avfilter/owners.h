// SPDX-License-Identifier: LGPL-2.1-or-later
// Owners of what libavutil allocates.
#pragma once

#include <memory>

#include "filters/avfilter/ffmpeg.h"

namespace cf {

struct AvDeleter {
    void operator()(AVFrame* frame) const { av_frame_free(&frame); }
    void operator()(AVBufferRef* buffer) const { av_buffer_unref(&buffer); }
    void operator()(void* memory) const { av_free(memory); }
};

using FramePtr = std::unique_ptr<AVFrame, AvDeleter>;
using BufferRef = std::unique_ptr<AVBufferRef, AvDeleter>;

} // namespace cf
