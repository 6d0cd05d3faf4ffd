// SPDX-License-Identifier: LGPL-2.1-or-later
// gradient = (Dx Sy Sz I, Sx Dy Sz I, Sx Sy Dz I), with S the smoothing and D the derivative.
//
// These kernels take x and y together, at small radii. A block loads a tile of luma with its
// margins into shared memory, and its warps take their rows from there.
#include "cuda/common/entry.h"
#include "cuda/gaussgrad/warp_rows.h"

namespace cf::gaussgrad {
namespace {

struct alignas(sizeof(FragmentRow)) SharedRow {
    FragmentRow row;
};

template <class L>
CF_DEVICE FragmentRow values_of(const Vector<Luma<L>, fragment_columns>& run) {
    FragmentRow row;
    CF_UNROLL
    for (int i = 0; i < fragment_columns; i++)
        row[i] = static_cast<float>(run[i].value());
    return row;
}

template <class Walk>
CF_DEVICE Fragment least_on_axes(const Walk& down, int radius_x, int radius_y) {
    Fragment least = down.centre;
    lower(least, down, radius_y);
    lower(least, walk_lanes(down.centre), radius_x);
    return least;
}

// Fills this lane's part of `rows` rows, from `top` on. Borders repeat the edge.
template <class L, int usual_radius>
CF_DEVICE void load_tile(const Image& input, const WarpColumns& columns, int top, int rows,
                         SharedRow* tile) {
    // More loads in flight hide more latency, and take more registers.
    constexpr int batch = L::is_rgb ? 1 : (tile_rows + 2 * usual_radius) / tile_warps;
    for (int first = thread_y(); first < rows; first += batch * tile_warps) {
        FragmentRow runs[batch];
        CF_UNROLL
        for (int j = 0; j < batch; j++) {
            const int y = top + min(first + j * tile_warps, rows - 1);
            runs[j] = values_of(WideLumaRow<L>(input, clamp(y, 0, input.height - 1))
                                    .template run<fragment_columns>(columns.inside_x));
        }
        if (columns.passes_edge(input.width)) {
            CF_UNROLL
            for (FragmentRow& run : runs)
                run = columns.with_edge(run, input.width);
        }
        CF_UNROLL
        for (int j = 0; j < batch; j++)
            if (const int row = first + j * tile_warps; row < rows)
                write_whole(tile + row * warp_size, SharedRow{runs[j]});
    }
}

CF_DEVICE auto walk_tile(const SharedRow* first) {
    return walk_down([=](int offset) {
        const SharedRow values = first[offset * warp_size];
        return values.row;
    });
}

// For a volume, a second tile holds the derivative along z. At common_radius, `Writer` is the
// input's layout.
template <class Writer, bool volume, bool common = false>
CF_DEVICE void filter_tile(const TileArgs& args) {
    const Image& input = args.input;
    const int radius_x = common ? common_radius : args.x.radius;
    const int radius_y = common ? common_radius : args.y.radius;
    const bool smooths = common || args.x.smooth_radius != 0;
    const WarpColumns columns(block_x(), radius_x, input.width);
    const int top = block_y() * tile_rows;
    const int rows = tile_rows + 2 * radius_y;
    SharedRow* tile = static_cast<SharedRow*>(dynamic_shared()) + thread_x();
    const auto load_from = [&](auto layout, const Image& image, int first_row) {
        load_tile<decltype(layout), (common ? 1 : 2) * common_radius>(
            image, columns, top - radius_y, rows, tile + first_row * warp_size);
    };
    if constexpr (volume) {
        load_from(layout::LumaFloat{}, input, 0);
        load_from(layout::LumaFloat{}, args.along_z, rows);
    } else if constexpr (common) {
        load_from(Writer{}, input, 0);
    } else {
        with_luma_layout(input.format, [&](auto layout) { load_from(layout, input, 0); });
    }
    constexpr int turn_rows = tile_warps * fragment_rows;
    constexpr int turns = tile_rows / turn_rows;
    const unsigned masked =
        columns.writes ? masked_pixels<turns, volume>(args.target, columns.x,
                                                      top + thread_y() * fragment_rows, turn_rows)
                       : 0;
    sync_block();

    // Left as a loop, this would keep the addresses of the output in registers.
    CF_UNROLL
    for (int turn = 0; turn < turns; turn++) {
        const int row = (turn * tile_warps + thread_y()) * fragment_rows;
        if (top + row >= input.height)
            return;
        const SharedRow* first = tile + (radius_y + row) * warp_size;
        const auto down = walk_tile(first);
        Gradients gradients =
            along_rows(filtered(down, args.y, radius_y, smooths), args.x, radius_x, smooths);
        if constexpr (volume)
            gradients.z = smoothed(walk_lanes(smoothed(walk_tile(first + rows * warp_size),
                                                       args.y.smooth, args.y.smooth_radius)),
                                   args.x.smooth, args.x.smooth_radius);
        else if (may_write_field<Writer> && args.target.has_threshold)
            gradients.least = least_on_axes(down, radius_x, radius_y);
        gradients.leave_out(masked >> turn * fragment_pixels);
        if (columns.writes)
            finish(Writer{}, args.target, columns.x, top + row, gradients);
    }
}

} // namespace

CF_LUMA_KERNELS(gaussgrad_common_tile, tile_threads, 7) {
    filter_tile<L, false, true>(args);
}

CF_KERNEL(gaussgrad_field_tile, tile_threads, 7) {
    filter_tile<FieldOnly, false>(args);
}

CF_KERNEL(gaussgrad_magnitude_tile, tile_threads, 6) {
    filter_tile<MagnitudeOnly, false>(args);
}

CF_KERNEL(gaussgrad_volume_tile, tile_threads, 4) {
    filter_tile<AnyLayout, true>(args);
}

CF_KERNEL(gaussgrad_painted_tile, tile_threads, 6) {
    filter_tile<Painted, false>(args);
}

CF_KERNEL(gaussgrad_painted_volume_tile, tile_threads, 4) {
    filter_tile<Painted, true>(args);
}

} // namespace cf::gaussgrad
