// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/blockmatch/params.h"

#include <cmath>
#include <cstdlib>

#include <strings.h>

namespace cf::blockmatch {

int parse_nodata(Params& params, const char* text, const Log& log) {
    params.nodata = not_a_number();
    if (strcasecmp(text, "none") == 0)
        return 0;
    char* end = nullptr;
    params.nodata = std::strtof(text, &end);
    if (end == text || *end != '\0')
        return log.refuse("nodata '%s' is not a number. Give a pixel value, or none.\n", text);
    return 0;
}

int check(const Params& params, const Log& log) {
    if (params.min_block != 0 && (params.min_block < min_side || params.min_block > params.side()))
        return log.refuse("min_block is %d. Give a side from %d up to block, which is %d.\n",
                          params.min_block, min_side, params.side());
    return 0;
}

bool can_have_nodata(const Params& params, const Format& format) {
    const float value = params.nodata;
    return std::isnan(value) || format.is_float() ||
           (value >= 0 && value <= format.peak() && value == std::floor(value));
}

} // namespace cf::blockmatch
