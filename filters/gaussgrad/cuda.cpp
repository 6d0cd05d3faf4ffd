// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/gaussgrad/cuda.h"

#include <algorithm>
#include <iterator>

namespace cf::gaussgrad {
namespace {

constexpr Extent block{warp_size, block_warps};

Taps<max_tile_radius> shortened(const Axis& axis) {
    Taps<max_tile_radius> taps{axis.radius, axis.smooth_radius};
    std::copy_n(axis.smooth, std::size(taps.smooth), taps.smooth);
    std::copy_n(axis.derivative, std::size(taps.derivative), taps.derivative);
    return taps;
}

Extent blocks_over(const Image& image, int layers = 1) {
    return tiles_over(image, block_columns, block_warps * fragment_rows, layers);
}

template <class Args>
Kernel<Args> kernel_for(const Target& target, Kernel<Args> for_numbers, Kernel<Args> painted) {
    return target.kind == Output::direction ? painted : for_numbers;
}

} // namespace

using namespace kernel;

int GpuPasses::prepare(Volume& volume) {
    if (is_direct())
        return 0;
    CF_TRY(planes_.reserve(gpu_, volume.floats(axes_.is_volume() ? 5 : 2)));
    volume.place(planes_.data());
    return 0;
}

int GpuPasses::filter_direct(const Image& input, const Target& target) {
    const bool common =
        axes_.x.smooth_radius == common_radius && axes_.y.smooth_radius == common_radius;
    const Format& format = input.format;
    if (target.kind == Output::direction)
        return launch_tiles(gaussgrad_painted_tile, input, {}, target);
    if (!common)
        return launch_tiles(target.kind == Output::field ? gaussgrad_field_tile
                                                         : gaussgrad_magnitude_tile,
                            input, {}, target);
    if (target.kind == Output::magnitude && !target.mask.is_given() && format.sample_bytes == 1 &&
        format.model != Model::rgb && !format.has_alpha)
        return launch_strips(input, target);
    return launch_tiles(gaussgrad_common_tile[format], input, {}, target);
}

int GpuPasses::keep(const Image& image, const Plane<float>& plane) {
    return gpu_.launch(gaussgrad_keep, blocks_over(image), block, {image, plane});
}

int GpuPasses::filter_kept(const Volume& volume, const Image* newest, const Target& target) {
    if (newest && !axes_.is_volume())
        CF_TRY(keep(*newest, volume.newest()));
    const Image& image = target.image;
    const SliceRing ring = volume.ring();
    Partials partials{volume.work(0), volume.work(1)};
    Plane<float> smooth = ring.slice(0);
    Plane<float> derivative{};
    if (axes_.is_volume()) {
        partials.z = volume.work(2);
        smooth = volume.work(3);
        derivative = volume.work(4);
        CF_TRY(gpu_.launch(
            gaussgrad_depth, blocks_over(image), block,
            {newest ? *newest : Image{}, ring, image.width, smooth, derivative, axes_.z}));
        // A threshold needs the samples as they came, and the tiles would not hold those.
        if (fits_tiles() && !target.has_threshold)
            return launch_tiles(
                kernel_for(target, gaussgrad_volume_tile, gaussgrad_painted_volume_tile),
                volume.as_image(smooth), volume.as_image(derivative), target);
    }
    CF_TRY(gpu_.launch(gaussgrad_columns, blocks_over(image, axes_.is_volume() ? 2 : 1), block,
                       {smooth, derivative, image.width, image.height, partials, axes_.y}));
    return gpu_.launch(kernel_for(target, gaussgrad_rows, gaussgrad_painted_rows),
                       blocks_over(image), block,
                       {partials, ring, axes_.y.radius, axes_.z.radius, target, axes_.x});
}

int GpuPasses::launch_tiles(const Kernel<TileArgs>& kernel, const Image& input,
                            const Image& along_z, const Target& target) {
    const int columns = block_columns - 2 * tile_margin(axes_.x.radius);
    const int rows = (axes_.is_volume() ? 2 : 1) * (tile_rows + 2 * axes_.y.radius);
    return gpu_.launch(kernel, tiles_over(input, columns, tile_rows), {warp_size, tile_warps},
                       {input, along_z, shortened(axes_.x), shortened(axes_.y), target},
                       sizeof(float) * block_columns * rows);
}

// As many bands as fill the GPU once.
int GpuPasses::launch_strips(const Image& input, const Target& target) {
    const int across = ceil_div(input.width, strip_warps * strip_columns);
    const int bands = max(strip_blocks_per_sm * gpu_.multiprocessors() / across, 1);
    const int band_rows = align_up(ceil_div(input.height, bands), fragment_rows);
    return gpu_.launch(gaussgrad_byte_strip, {across, ceil_div(input.height, band_rows)},
                       {warp_size, strip_warps},
                       {input, shortened(axes_.x), shortened(axes_.y), target, band_rows});
}

} // namespace cf::gaussgrad
