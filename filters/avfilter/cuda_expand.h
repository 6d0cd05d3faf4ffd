// SPDX-License-Identifier: LGPL-2.1-or-later
// Embedded PTX as text. FFmpeg's build compresses it where it can, and its inflater is C only.
#pragma once

// `text` is for av_free.
int ff_cf_expand_ptx(void* log_context, const unsigned char* data, unsigned size, char** text);
