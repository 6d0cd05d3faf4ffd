// SPDX-License-Identifier: LGPL-2.1-or-later
// x264 or x265 behind the stand-in for NVENC: nearly lossless, and with no delay.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace cf::emulated {

using Bytes = std::vector<uint8_t>;

struct Sampling {
    int depth; // 8, or 10 in the low bits of two bytes
    int log2_chroma_w;
    int log2_chroma_h;
};

struct CoderSettings {
    int width;
    int height;
    Sampling sampling;
    // In the words that both libraries parse.
    std::vector<std::pair<std::string, std::string>> options;
    bool full_range;
    std::array<int, 3> colour = {2, 2, 2}; // primaries, transfer and matrix; 2 is unspecified
};

struct Packet {
    Bytes bytes;
    bool is_key = false;
};

class Coder {
public:
    virtual ~Coder() = default;
    virtual Bytes parameter_sets() = 0;
    // The planes have no padding.
    virtual Packet encode(std::array<Bytes, 3>& planes, bool force_key) = 0;
};

// Null if the settings are refused.
std::unique_ptr<Coder> open_h264(const CoderSettings& settings);
std::unique_ptr<Coder> open_hevc(const CoderSettings& settings);

} // namespace cf::emulated
