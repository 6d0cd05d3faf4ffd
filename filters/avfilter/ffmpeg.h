// SPDX-License-Identifier: LGPL-2.1-or-later
// FFmpeg's C headers, and what it takes to use them from C++.
#pragma once

// These have C++ parts, so they must be seen before the extern "C" block includes them.
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "filters/core/status.h"

extern "C" {
#include "config.h"
#include "config_components.h"

#include "libavutil/avstring.h"
#include "libavutil/cpu.h"
#include "libavutil/csp.h"
#include "libavutil/hwcontext.h"
#include "libavutil/imgutils.h"
#include "libavutil/internal.h"
#include "libavutil/mem.h"
#include "libavutil/opt.h"
#include "libavutil/parseutils.h"
#include "libavutil/pixdesc.h"

#include "libavfilter/avfilter.h"
#include "libavfilter/filters.h"
#include "libavfilter/formats.h"
#include "libavfilter/video.h"

#pragma GCC diagnostic push
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wkeyword-macro"
#endif
#define class av_class // a member's name
#include "libavfilter/framesync.h"
#undef class
#pragma GCC diagnostic pop
}

static_assert(cf::refused == AVERROR(EINVAL) && cf::out_of_memory == AVERROR(ENOMEM) &&
              cf::driver_failed == AVERROR_EXTERNAL);
