// SPDX-License-Identifier: LGPL-2.1-or-later
// gradient = (Dx Sy Sz I, Sx Dy Sz I, Sx Sy Dz I), with S the smoothing and D the derivative.
//
// These kernels take x and y together, at small radii. A block loads a tile of luma with its
// margins into shared memory. Each thread filters a 4x2 fragment down the columns from there, and
// then along the rows with its neighbours' results, by shuffles. The lanes over the margins write
// nothing.
#include "cuda/common/entry.h"
#include "cuda/gaussgrad/finish.h"

namespace cf::gaussgrad {
namespace {

struct alignas(sizeof(FragmentRow)) SharedRow {
    FragmentRow row;
};

// For the run that was read in place of the one at `x`, which is not wholly inside the picture.
template <class L>
CF_DEVICE void repeat_edge(Vector<Luma<L>, fragment_columns>& run, int x, int last_x) {
    const int edge_index = x < 0 ? 0 : last_x % fragment_columns;
    auto edge = run[0].sum;
    CF_UNROLL
    for (int i = 1; i < fragment_columns; i++) {
        const auto own = run[i].sum;
        edge = i <= edge_index ? own : edge;
    }
    CF_UNROLL
    for (int i = 0; i < fragment_columns; i++) {
        const auto own = run[i].sum;
        run[i].sum = x < 0 || x + i > last_x ? edge : own;
    }
}

// Fills this lane's part of `rows` rows, from the pixel (x, top) on. Borders repeat the edge.
template <class L>
CF_DEVICE void load_tile(const Image& input, int x, int top, int rows, SharedRow* tile) {
    // More loads in flight hide more latency, and take more registers.
    constexpr int batch = L::is_rgb ? 1 : (tile_rows + 2 * common_radius) / tile_warps;
    const int last = input.width - 1;
    const int inside_x = clamp(x, 0, last & -fragment_columns);
    for (int first = thread_y(); first < rows; first += batch * tile_warps) {
        Vector<Luma<L>, fragment_columns> runs[batch];
        CF_UNROLL
        for (int j = 0; j < batch; j++) {
            const int y = top + min(first + j * tile_warps, rows - 1);
            runs[j] = WideLumaRow<L>(input, clamp(y, 0, input.height - 1))
                          .template run<fragment_columns>(inside_x);
        }
        if (x < 0 || x + fragment_columns > input.width) {
            CF_UNROLL
            for (auto& run : runs)
                repeat_edge(run, x, last);
        }
        CF_UNROLL
        for (int j = 0; j < batch; j++) {
            SharedRow values;
            CF_UNROLL
            for (int i = 0; i < fragment_columns; i++)
                values.row[i] = static_cast<float>(runs[j][i].value());
            if (const int row = first + j * tile_warps; row < rows)
                tile[row * warp_size] = values;
        }
    }
}

CF_DEVICE auto walk_lanes(const Fragment& fragment) {
    const auto column_at = [=](int fragments, int i) {
        return shuffle(FragmentColumn{{fragment[i], fragment[fragment_columns + i]}},
                       thread_x() + fragments);
    };
    return WalkAcross<decltype(column_at)>{column_at, fragment};
}

CF_DEVICE auto walk_tile(const SharedRow* first) {
    return walk_down([=](int offset) {
        const SharedRow values = first[offset * warp_size];
        return values.row;
    });
}

template <class L, class Visit>
CF_DEVICE void with_input_layout(L layout, const Format& /*format*/, const Visit& visit) {
    visit(layout);
}
template <class Visit>
CF_DEVICE void with_input_layout(Painted /*layout*/, const Format& format, const Visit& visit) {
    with_luma_layout(format, visit);
}

// For a volume, a second tile holds the derivative along z.
template <class L, bool volume>
CF_DEVICE void filter_tile(const TileArgs& args, int radius_x, int radius_y, bool smooths) {
    const Image& input = args.input;
    const int margin = tile_margin(radius_x);
    const int column = thread_x() * fragment_columns;
    const int x = block_x() * (block_columns - 2 * margin) - margin + column;
    const int top = block_y() * tile_rows;
    const int rows = tile_rows + 2 * radius_y;
    SharedRow* tile = static_cast<SharedRow*>(dynamic_shared()) + thread_x();
    const auto load_from = [&](auto layout, const Image& image, int first_row) {
        load_tile<decltype(layout)>(image, x, top - radius_y, rows, tile + first_row * warp_size);
    };
    if constexpr (volume) {
        load_from(LumaLayout<float, false>{}, input, 0);
        load_from(LumaLayout<float, false>{}, args.along_z, rows);
    } else {
        with_input_layout(L{}, input.format, [&](auto layout) { load_from(layout, input, 0); });
    }
    constexpr int turn_rows = tile_warps * fragment_rows;
    constexpr int turns = tile_rows / turn_rows;
    const bool writes = column >= margin && column < block_columns - margin && x < input.width;
    const unsigned masked =
        writes ? masked_pixels<turns>(args.target, x, top + thread_y() * fragment_rows, turn_rows)
               : 0;
    sync_block();

    // Left as a loop, this would keep the addresses of both kinds of output in registers.
    CF_UNROLL
    for (int turn = 0; turn < turns; turn++) {
        const int row = (turn * tile_warps + thread_y()) * fragment_rows;
        if (top + row >= input.height)
            return;
        const SharedRow* first = tile + (radius_y + row) * warp_size;
        const auto smooth_across = [&](const Fragment& fragment) {
            return smoothed(walk_lanes(fragment), args.x.smooth, smooths ? radius_x : 0);
        };
        const auto down = walk_tile(first);
        const Filtered columns = filtered(down, args.y, radius_y, smooths);
        Gradients gradients;
        gradients.x = derived(walk_lanes(columns.smooth), args.x.derivative, radius_x);
        gradients.y = smooth_across(columns.derivative);
        CF_UNROLL
        for (int i = 0; i < fragment_pixels; i++) {
            finish_here(gradients.x[i]);
            finish_here(gradients.y[i]);
        }
        if constexpr (volume) {
            gradients.z = smooth_across(
                smoothed(walk_tile(first + rows * warp_size), args.y.smooth, args.y.smooth_radius));
        } else if (args.target.has_threshold) {
            gradients.least = down.centre;
            lower(gradients.least, down, radius_y);
            lower(gradients.least, walk_lanes(down.centre), radius_x);
        }
        gradients.leave_out(masked >> turn * fragment_pixels);
        if (writes)
            finish(L{}, args.target, x, top + row, gradients);
    }
}

} // namespace

CF_LUMA_KERNELS(gaussgrad_tile, tile_threads, 6) {
    filter_tile<L, false>(args, args.x.radius, args.y.radius, args.x.smooth_radius != 0);
}

CF_LUMA_KERNELS(gaussgrad_common_tile, tile_threads, 7) {
    filter_tile<L, false>(args, common_radius, common_radius, true);
}

CF_LUMA_KERNELS(gaussgrad_volume_tile, tile_threads, 4) {
    filter_tile<L, true>(args, args.x.radius, args.y.radius, args.x.smooth_radius != 0);
}

CF_KERNEL(gaussgrad_painted_tile, tile_threads, 6) {
    filter_tile<Painted, false>(args, args.x.radius, args.y.radius, args.x.smooth_radius != 0);
}

CF_KERNEL(gaussgrad_painted_volume_tile, tile_threads, 4) {
    filter_tile<Painted, true>(args, args.x.radius, args.y.radius, args.x.smooth_radius != 0);
}

} // namespace cf::gaussgrad
