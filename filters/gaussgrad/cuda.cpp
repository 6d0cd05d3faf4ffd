// gaussgrad_cuda: the memory and the launches. A 2D frame at small radii takes one, and no memory.
#include <algorithm>

#include "filters/avfilter/cuda_filter.h"
#include "filters/gaussgrad/gaussgrad.h"
#include "filters/gaussgrad/math/kernels.h"

CF_DECLARE_PTX(gaussgrad_tiles)
CF_DECLARE_PTX(gaussgrad_passes)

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

class CudaWorker {
public:
    CudaWorker(const CudaFilter& filter, const Axes& axes)
        : device_(filter.device()), axes_(axes) {}

    bool is_direct() const { return !axes_.is_volume() && fits_tiles(); }

    int prepare(Volume& volume) {
        CF_TRY(tiles_.load(gaussgrad_tiles_ptx()));
        CF_TRY(tiles_.find("gaussgrad_tile", tile_));
        CF_TRY(tiles_.find("gaussgrad_common_tile", common_tile_));
        CF_TRY(tiles_.find("gaussgrad_volume_tile", volume_tile_));
        if (is_direct())
            return 0;
        CF_TRY(passes_.load(gaussgrad_passes_ptx()));
        CF_TRY(passes_.find("gaussgrad_keep", keep_));
        CF_TRY(passes_.find("gaussgrad_depth", depth_));
        CF_TRY(passes_.find("gaussgrad_columns", columns_));
        CF_TRY(passes_.find("gaussgrad_rows", rows_));
        CF_TRY(planes_.reserve(volume.floats(axes_.is_volume() ? 5 : 2)));
        volume.place(planes_.data());
        return 0;
    }

    int filter_direct(const Image& input, const Target& target) const {
        const bool common =
            axes_.x.smooth_radius == common_radius && axes_.y.smooth_radius == common_radius;
        return launch_tiles(common ? common_tile_ : tile_, input, {}, target);
    }

    int keep(const Image& image, const Plane<float>& plane) const {
        return device_.launch(keep_, blocks_over(image), block, {image, plane});
    }

    int filter_kept(const Volume& volume, const Image* newest, const Target& target) const {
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
            CF_TRY(device_.launch(
                depth_, blocks_over(image), block,
                {newest ? *newest : Image{}, ring, image.width, smooth, derivative, axes_.z}));
            // A threshold needs the samples as they came, and the tiles would not hold those.
            if (fits_tiles() && !target.has_threshold)
                return launch_tiles(volume_tile_, volume.as_image(smooth),
                                    volume.as_image(derivative), target);
        }
        CF_TRY(device_.launch(columns_, blocks_over(image, axes_.is_volume() ? 2 : 1), block,
                              {smooth, derivative, image.width, image.height, partials, axes_.y}));
        return device_.launch(rows_, blocks_over(image), block,
                              {partials, ring, axes_.y.radius, axes_.z.radius, target, axes_.x});
    }

private:
    bool fits_tiles() const { return max(axes_.x.radius, axes_.y.radius) <= max_tile_radius; }

    int launch_tiles(Kernel<TileArgs> kernel, const Image& input, const Image& along_z,
                     const Target& target) const {
        const int columns = block_columns - 2 * tile_margin(axes_.x.radius);
        const int rows = (axes_.is_volume() ? 2 : 1) * (tile_rows + 2 * axes_.y.radius);
        return device_.launch(kernel, tiles_over(input, columns, tile_rows),
                              {warp_size, tile_warps},
                              {input, along_z, shortened(axes_.x), shortened(axes_.y), target},
                              sizeof(float) * block_columns * rows);
    }

    const Device& device_;
    const Axes& axes_;
    Module tiles_{device_}, passes_{device_};
    Kernel<TileArgs> tile_, common_tile_, volume_tile_;
    Kernel<KeepArgs> keep_;
    Kernel<DepthArgs> depth_;
    Kernel<ColumnArgs> columns_;
    Kernel<RowArgs> rows_;
    DeviceBuffer<float> planes_{device_};
};

} // namespace

using GaussgradCuda = Gaussgrad<CudaFilter, CudaWorker>;

} // namespace cf::gaussgrad

CF_DEFINE_FILTER(gaussgrad_cuda, cf::gaussgrad::GaussgradCuda,
                 "Compute the gradient of an image or a volume under a Gaussian, using CUDA.",
                 cf::gaussgrad::filter_flags);
