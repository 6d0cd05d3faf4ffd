// SPDX-License-Identifier: LGPL-2.1-or-later
// gradient = (Dx Sy Sz I, Sx Dy Sz I, Sx Sy Dz I), with S the smoothing and D the derivative.
//
// These kernels take one axis each, for a volume's z and wherever tiles do not serve. Each slice's
// luma is kept as floats, and filtered along z, then y, then x with the output. A thread takes a
// 4x2 fragment, and reads its neighbours through the cache.
#include "cuda/common/entry.h"
#include "cuda/gaussgrad/finish.h"

namespace cf::gaussgrad {
namespace {

// This thread's fragment in planes of one size.
struct FragmentPlace {
    int width;
    int height;
    int x = block_x() * block_columns + thread_x() * fragment_columns;
    int y = (block_y() * block_warps + thread_y()) * fragment_rows;

    CF_DEVICE bool is_inside() const { return x < width && y < height; }

    CF_DEVICE const float* row(const Plane<float>& plane, int offset) const {
        return plane.row(clamp(y + offset, 0, height - 1));
    }
    CF_DEVICE Fragment luma(const Image& image) const {
        const auto row_at = [&](int row) {
            return luma_run<float, fragment_columns>(image, x, min(row, height - 1));
        };
        return stack(row_at(y), row_at(y + 1));
    }
    CF_DEVICE auto down(const Plane<float>& plane) const {
        return walk_down(
            [=, *this](int offset) { return load<FragmentRow>(row(plane, offset) + x); });
    }
    CF_DEVICE auto across(const Plane<float>& plane) const {
        const float* upper = row(plane, 0);
        const float* lower = row(plane, 1);
        const auto fragment_at = [=, *this](int fragments) {
            const int first = x + fragments * fragment_columns;
            if (first >= 0 && first + fragment_columns <= width)
                return stack(load<FragmentRow>(upper + first), load<FragmentRow>(lower + first));
            return fragment_of([&](int i) {
                return load<float>((i < fragment_columns ? upper : lower) +
                                   clamp(first + i % fragment_columns, 0, width - 1));
            });
        };
        const auto beside = [=](int fragments) {
            return [fragment = fragment_at(fragments)](int i) { return column_of(fragment, i); };
        };
        return WalkAcross<decltype(beside)>{beside, fragment_at(0)};
    }
    CF_DEVICE auto through(const SliceRing& ring) const {
        return walk_through([=, *this](int offset) { return down(ring.slice(offset)).centre; });
    }

    CF_DEVICE void write(const Plane<float>& plane, const Fragment& fragment) const {
        for_each_row(y, height,
                     [&](int i, int row) { store(plane.row(row) + x, row_of(fragment, i)); });
    }
};

template <class L>
CF_DEVICE void filter_rows(const RowArgs& args) {
    const Target& target = args.target;
    const FragmentPlace place{target.image.width, target.image.height};
    if (!place.is_inside())
        return;
    Gradients gradients;
    gradients.x = derived(place.across(args.partials.x), args.x.derivative, args.x.radius);
    gradients.y = smoothed(place.across(args.partials.y), args.x.smooth, args.x.smooth_radius);
    if (args.partials.z.data)
        gradients.z = smoothed(place.across(args.partials.z), args.x.smooth, args.x.smooth_radius);
    if (target.has_threshold) {
        const auto down = place.down(args.ring.slice(0));
        gradients.least = down.centre;
        lower(gradients.least, place.across(args.ring.slice(0)), args.x.radius);
        lower(gradients.least, down, args.radius_y);
        lower(gradients.least, place.through(args.ring), args.radius_z);
    }
    gradients.leave_out(masked_pixels<1, true>(target, place.x, place.y, 0));
    finish(L{}, target, place.x, place.y, gradients);
}

} // namespace

CF_KERNEL(gaussgrad_keep, block_threads) {
    const FragmentPlace place{args.input.width, args.input.height};
    if (!place.is_inside())
        return;
    place.write(args.kept, place.luma(args.input));
}

CF_KERNEL(gaussgrad_depth, block_threads) {
    const FragmentPlace place{args.width, args.ring.height};
    if (!place.is_inside())
        return;
    const SliceRing& ring = args.ring;
    const Plane<float> last_slice = ring.slice(ring.after);
    const Fragment last =
        args.newest.data[0] ? place.luma(args.newest) : place.down(last_slice).centre;
    if (args.newest.data[0])
        place.write(last_slice, last);
    const auto through = walk_through([&](int offset) {
        return offset >= ring.after ? last : place.down(ring.slice(offset)).centre;
    });
    const Filtered result = filtered(through, args.z, args.z.radius, args.z.smooth_radius != 0);
    place.write(args.smooth, result.smooth);
    place.write(args.derivative, result.derivative);
}

// In 3D, the grid's second layer takes the derivative along z.
CF_KERNEL(gaussgrad_columns, block_threads) {
    const FragmentPlace place{args.width, args.height};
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

CF_KERNEL(gaussgrad_rows, block_threads, 3) {
    filter_rows<AnyLayout>(args);
}

CF_KERNEL(gaussgrad_painted_rows, block_threads) {
    filter_rows<Painted>(args);
}

} // namespace cf::gaussgrad
