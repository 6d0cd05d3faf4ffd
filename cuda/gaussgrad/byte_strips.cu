// SPDX-License-Identifier: LGPL-2.1-or-later
// The magnitude of tiles.cu for 8-bit luma at common_radius, which arithmetic bounds and not
// memory. A warp walks down a band of a strip. Each thread keeps the rows that the taps span in
// registers, so few rows are read twice. Such samples have no offset that would cost plain sums
// their precision.
#include "cuda/common/entry.h"
#include "cuda/gaussgrad/warp_rows.h"

namespace cf::gaussgrad {
namespace {

// That of the whole block's strips, in wider stores than a fragment's.
CF_DEVICE void fill_chroma(const Image& image, int top, int end) {
    constexpr int columns = strip_warps * strip_columns;
    const int column = thread_x() * gpu_row_pixels, x = block_x() * columns + column;
    const int step = 1 << image.format.log2_chroma_h;
    if (column >= columns || x >= image.width)
        return;
    for (int y = top + step * thread_y(); y < end; y += step * strip_warps)
        write_neutral_chroma<gpu_row_pixels, uint8_t>(image, x, y);
}

CF_DEVICE FragmentRow unpacked(uint32_t word) {
    FragmentRow row;
    CF_UNROLL
    for (int i = 0; i < fragment_columns; i++)
        row[i] = static_cast<float>(static_cast<uint8_t>(word >> 8 * i));
    return row;
}

CF_DEVICE uint32_t packed_magnitudes(const Target& target, const FragmentRow& x,
                                     const FragmentRow& y) {
    uint32_t codes[fragment_columns]; // in the low bits of floats
    CF_UNROLL
    for (int i = 0; i < fragment_columns; i++) {
        const float code =
            target.colour.lowest[0] + target.gain * fast_sqrt(x[i] * x[i] + y[i] * y[i]);
        codes[i] = bit_cast<uint32_t>(min(code, target.colour.highest[0]) + integers_only);
    }
    return permute_bytes(permute_bytes(codes[0], codes[1], 0x40),
                         permute_bytes(codes[2], codes[3], 0x40), 0x5410);
}

} // namespace

CF_KERNEL(gaussgrad_byte_strip, strip_threads, strip_blocks_per_sm) {
    const Image& input = args.input;
    const Image& output = args.target.image;
    const int top = block_y() * args.band_rows, end = min(top + args.band_rows, input.height);
    const int strip = block_x() * strip_warps + thread_y();
    const WarpColumns columns(strip, common_radius, input.width);
    uint32_t with_edge = 0;
    CF_UNROLL
    for (int i = 0; i < fragment_columns; i++)
        with_edge |= columns.nearest(i, input.width) << 4 * i;
    const auto read = [&](int y) {
        return load<uint32_t>(input.row<uint8_t>(0, min(y, input.height - 1)) + columns.inside_x);
    };

    // Two fragments a turn halve the moves from register to register.
    constexpr int kept = 2 * common_radius, fresh = 2 * fragment_rows;
    uint32_t words[kept + fresh];
    CF_UNROLL
    for (int i = 0; i < kept + fresh; i++)
        words[i] = read(max(top - common_radius + i, 0));
    fill_chroma(output, top, end);
    if (strip * strip_columns >= input.width)
        return;
    FragmentRow rows[kept + fresh];
    CF_UNROLL
    for (int i = 0; i < kept; i++)
        rows[i] = unpacked(permute_bytes(words[i], 0, with_edge));

    CF_NO_UNROLL
    for (int y = top;; y += fresh) {
        CF_UNROLL
        for (int i = kept; i < kept + fresh; i++) {
            rows[i] = unpacked(permute_bytes(words[i], 0, with_edge));
            words[i] = read(y + fresh - common_radius + i);
        }
        CF_UNROLL
        for (int first = 0; first < fresh; first += fragment_rows) {
            const auto down =
                walk_down([&](int offset) { return rows[common_radius + first + offset]; });
            const Gradients gradients =
                along_rows({smoothed(down, args.y.smooth, common_radius),
                            derived(down, args.y.derivative, common_radius)},
                           args.x, common_radius, true);
            CF_UNROLL
            for (int i = 0; i < fragment_rows; i++) {
                const uint32_t word =
                    packed_magnitudes(args.target, row_of(gradients.x, i), row_of(gradients.y, i));
                if (columns.writes && y + first + i < end)
                    store(output.row<uint8_t>(0, y + first + i) + columns.x, word);
            }
            if (y + first + fragment_rows >= end)
                return;
        }
        CF_UNROLL
        for (int i = 0; i < kept; i++)
            rows[i] = rows[fresh + i];
    }
}

} // namespace cf::gaussgrad
