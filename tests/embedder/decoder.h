// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "arguments.h"
#include "gpu.h"

namespace cf::embedder {

// Hands out HDR frames in a few surfaces that it fills again and again, as a hardware decoder does.
class Decoder {
public:
    // The file holds whole surfaces, padding included. With no `gpu`, they are in host memory.
    Decoder(const Arguments& arguments, const std::string& path, Gpu* gpu);

    // Gives a buffer source the pool and the side data of the stream.
    void introduce(AVFilterContext& source) const;
    // Starts again after the file's last frame. Throws if the graph holds every surface.
    [[nodiscard]] Frame decode(int index);

private:
    void describe(const Arguments& arguments);

    Gpu* gpu_;
    std::vector<uint8_t> contents_;
    std::vector<int> offsets_;
    Frame model_ = empty_frame();
    Buffer pool_;
    std::vector<Buffer> surfaces_;
};

} // namespace cf::embedder
