// SPDX-License-Identifier: LGPL-2.1-or-later
// Outputs that are not in the input's format: what they negotiate, and how their frames are tagged.
#pragma once

#include "filters/avfilter/describe.h"

namespace cf {

struct OutputFormat {
    enum class Kind {
        input,  // the first input's format and tags
        colour, // the same, but rgb24 for gray input
        fixed,  // `pixel_format`, with the range and matrix that the link negotiates
        field,  // gbrapf32 that holds numbers: its fourth plane is no alpha
    };
    Kind kind = Kind::input;
    AVPixelFormat pixel_format = AV_PIX_FMT_NONE;

    AVPixelFormat for_input(AVPixelFormat input) const;
    // Whether the output is the same for every input.
    bool is_settled() const { return kind == Kind::fixed || kind == Kind::field; }

    // Gives a settled output lists of its own, where shared ones would slip in a conversion.
    int query_tags(AVFilterFormatsConfig& output) const;
    // Corrects the tags that `output` has copied from `source`.
    void tag(const AVFrame& source, const AVFilterLink& link, AVFrame& output) const;
};

// Gives a link's end lists of all matrices, ranges and alpha modes, shared with no other link.
int allow_any_tags(AVFilterFormatsConfig& end);

} // namespace cf
