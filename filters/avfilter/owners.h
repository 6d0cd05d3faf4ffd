// Owners of what libavutil allocates.
#pragma once

#include <memory>

#include "filters/avfilter/ffmpeg.h"
#include "filters/core/image.h"

namespace cf {

struct AvDeleter {
    void operator()(AVFrame* frame) const { av_frame_free(&frame); }
    void operator()(AVBufferRef* buffer) const { av_buffer_unref(&buffer); }
    void operator()(void* memory) const { av_free(memory); }
};

using FramePtr = std::unique_ptr<AVFrame, AvDeleter>;
using BufferRef = std::unique_ptr<AVBufferRef, AvDeleter>;

// Uninitialised host memory for trivial types.
template <class T>
class HostBuffer {
public:
    // Keeps the contents unless it has to grow.
    int reserve(size_t count) {
        if (count <= capacity_)
            return 0;
        std::unique_ptr<T, AvDeleter> larger(static_cast<T*>(av_malloc_array(count, sizeof(T))));
        if (!larger)
            return AVERROR(ENOMEM);
        data_ = std::move(larger);
        capacity_ = count;
        return 0;
    }

    T* data() const { return data_.get(); }
    Plane<T> plane(int stride) const { return {data(), stride}; }

private:
    std::unique_ptr<T, AvDeleter> data_;
    size_t capacity_ = 0;
};

} // namespace cf
