// SPDX-License-Identifier: LGPL-2.1-or-later
// FFmpeg's public interface, with owning pointers and exceptions.
#pragma once

#include <array>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>

extern "C" {
#include <libavfilter/avfilter.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavutil/hwcontext.h>
#include <libavutil/imgutils.h>
#include <libavutil/mem.h>
#include <libavutil/parseutils.h>
#include <libavutil/pixdesc.h>
}

namespace cf::bench {

template <typename T, void (*release)(T**)>
struct Release {
    void operator()(T* object) const { release(&object); }
};
template <typename T, void (*release)(T**)>
using Owned = std::unique_ptr<T, Release<T, release>>;

using Buffer = Owned<AVBufferRef, av_buffer_unref>;
using Frame = Owned<AVFrame, av_frame_free>;

inline void check(int result, const std::string& action) {
    if (result < 0) {
        std::array<char, AV_ERROR_MAX_STRING_SIZE> reason{};
        av_strerror(result, reason.data(), reason.size());
        throw std::runtime_error("cannot " + action + ": " + reason.data());
    }
}

template <typename T>
T* allocated(T* object) {
    if (object == nullptr) {
        throw std::bad_alloc();
    }
    return object;
}

inline Frame empty_frame() {
    return Frame(allocated(av_frame_alloc()));
}

} // namespace cf::bench
