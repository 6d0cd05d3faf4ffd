// SPDX-License-Identifier: LGPL-2.1-or-later
// One session of the stand-in for NVENC. Like recent cards, it has no field encoding.
#pragma once

#include <list>

#include "coder.h"
#include "device_memory.h"

#include <ffnvcodec/nvEncodeAPI.h>

namespace cf::emulated {

// A registered resource, or an input buffer in `host`.
struct Surface {
    NV_ENC_BUFFER_FORMAT format;
    uint32_t width;
    uint32_t height;
    uint32_t pitch;
    uint8_t* start;
    Bytes host;
};

struct Bitstream {
    Packet packet;
    uint64_t timestamp;
    uint64_t duration;
};

class Session {
public:
    NVENCSTATUS initialise(const NV_ENC_INITIALIZE_PARAMS& params);
    NVENCSTATUS encode(const NV_ENC_PIC_PARAMS& picture);
    Bytes parameter_sets() { return coder_->parameter_sets(); }

    std::list<Surface> surfaces;
    std::list<Bitstream> bitstreams;

private:
    CoderSettings settings_{};
    bool is_hevc_ = false;
    std::unique_ptr<Coder> coder_;
};

} // namespace cf::emulated
