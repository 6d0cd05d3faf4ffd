// gradient = (Dx Sy Sz I, Sx Dy Sz I, Sx Sy Dz I), with S the smoothing and D the derivative.
//
// These kernels take one axis each, for a volume's z and wherever tiles do not serve. Each slice's
// luma is kept as floats, and filtered along z, then y, then x with the output. A thread takes a
// 4x2 patch, and reads its neighbours through the cache.
#include "cuda/gaussgrad/finish.h"

namespace cf::gaussgrad {
namespace {

// This thread's patch in planes of one size.
struct Place {
    int width;
    int height;
    int x = block_x() * block_columns + thread_x() * patch_columns;
    int y = (block_y() * block_warps + thread_y()) * patch_rows;

    CF_DEVICE bool is_inside() const { return x < width && y < height; }

    CF_DEVICE const float* row(const Plane<float>& plane, int offset) const {
        return plane.row(clamp(y + offset, 0, height - 1));
    }
    CF_DEVICE Patch luma(const Image& image) const {
        const auto row_at = [&](int row) {
            return luma_run<float, patch_columns>(image, x, min(row, height - 1));
        };
        return stack(row_at(y), row_at(y + 1));
    }
    CF_DEVICE auto down(const Plane<float>& plane) const {
        return walk_down([=, *this](int offset) { return load<PatchRow>(row(plane, offset) + x); });
    }
    CF_DEVICE auto across(const Plane<float>& plane) const {
        const float* upper = row(plane, 0);
        const float* lower = row(plane, 1);
        return walk_across([=, *this](int patches, int i) {
            const int column = clamp(x + patches * patch_columns + i, 0, width - 1);
            return PatchColumn{{load<float>(upper + column), load<float>(lower + column)}};
        });
    }
    CF_DEVICE auto through(const Window& window) const {
        return walk_through([=, *this](int offset) { return down(window.slice(offset)).centre; });
    }

    CF_DEVICE void write(const Plane<float>& plane, const Patch& patch) const {
        for_each_row(y, height,
                     [&](int i, int row) { store(plane.row(row) + x, row_of(patch, i)); });
    }
};

} // namespace

CF_KERNEL(gaussgrad_keep, block_threads, KeepArgs) {
    const Place place{args.input.width, args.input.height};
    if (!place.is_inside())
        return;
    place.write(args.kept, place.luma(args.input));
}

CF_KERNEL(gaussgrad_depth, block_threads, DepthArgs) {
    const Place place{args.width, args.window.height};
    if (!place.is_inside())
        return;
    const Window& window = args.window;
    const Plane<float> last_slice = window.slice(window.after);
    const Patch last =
        args.newest.data[0] ? place.luma(args.newest) : place.down(last_slice).centre;
    if (args.newest.data[0])
        place.write(last_slice, last);
    const auto through = walk_through([&](int offset) {
        return offset >= window.after ? last : place.down(window.slice(offset)).centre;
    });
    const Filtered result = filtered(through, args.z, args.z.radius, args.z.smooth_radius != 0);
    place.write(args.smooth, result.smooth);
    place.write(args.derivative, result.derivative);
}

// In 3D, the grid's second layer takes the derivative along z.
CF_KERNEL(gaussgrad_columns, block_threads, ColumnArgs) {
    const Place place{args.width, args.height};
    if (!place.is_inside())
        return;
    if (block_z() == 1) {
        place.write(args.partials.z,
                    smoothed(place.down(args.derivative), args.y.smooth, args.y.smooth_radius));
        return;
    }
    const Filtered result =
        filtered(place.down(args.smooth), args.y, args.y.radius, args.y.smooth_radius != 0);
    place.write(args.partials.x, result.smooth);
    place.write(args.partials.y, result.derivative);
}

CF_KERNEL(gaussgrad_rows, block_threads, RowArgs) {
    const Target& target = args.target;
    const Place place{target.image.width, target.image.height};
    if (!place.is_inside())
        return;
    Field field;
    field.x = derived(place.across(args.partials.x), args.x.derivative, args.x.radius);
    field.y = smoothed(place.across(args.partials.y), args.x.smooth, args.x.smooth_radius);
    if (args.partials.z.data)
        field.z = smoothed(place.across(args.partials.z), args.x.smooth, args.x.smooth_radius);
    if (target.has_threshold) {
        const auto down = place.down(args.window.slice(0));
        field.least = down.centre;
        lower(field.least, place.across(args.window.slice(0)), args.x.radius);
        lower(field.least, down, args.radius_y);
        lower(field.least, place.through(args.window), args.radius_z);
    }
    finish(target, place.x, place.y, field);
}

} // namespace cf::gaussgrad
