// SPDX-License-Identifier: LGPL-2.1-or-later
#include "config.h"

#include "libavutil/error.h"
#include "libavutil/mem.h"
#if CONFIG_SHADER_COMPRESSION
#include "libavutil/zlib_utils.h"
#endif

#include "cuda_expand.h"

int ff_cf_expand_ptx(void* log_context, const unsigned char* data, unsigned size, char** text) {
#if CONFIG_SHADER_COMPRESSION
    size_t length = 0;
    return ff_zlib_expand(log_context, (uint8_t**)text, &length, data, (int)size);
#else
    (void)log_context;
    *text = av_strndup((const char*)data, size);
    return *text ? 0 : AVERROR(ENOMEM);
#endif
}
