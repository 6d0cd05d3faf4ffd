// dehaze_cuda: the memory and the launches of each mode.
#include "filters/avfilter/cuda_filter.h"
#include "filters/dehaze/dehaze.h"
#include "filters/dehaze/grid_buffers.h"
#include "filters/dehaze/math/kernels.h"

CF_DECLARE_PTX(dehaze_estimate)
CF_DECLARE_PTX(dehaze_apply)
CF_DECLARE_PTX(dehaze_apply_hdr)
CF_DECLARE_PTX(dehaze_classic)

namespace cf::dehaze {
namespace {

class CudaAuto {
public:
    explicit CudaAuto(const CudaFilter& filter) : device_(filter.device()) {}

    int prepare(const Geometry& picture, const Plan& /*plan*/) {
        CF_TRY(module_.load(dehaze_estimate_ptx()));
        CF_TRY(module_.find("dehaze_shrink", shrink_));
        CF_TRY(module_.find("dehaze_shrink_nv12", shrink_nv12_));
        CF_TRY(module_.find("dehaze_measure", measure_));
        CF_TRY(module_.find("dehaze_fit", fit_));
        CF_TRY(apply_module_.load(dehaze_apply_ptx()));
        CF_TRY(apply_module_.find("dehaze_apply", apply_));
        CF_TRY(apply_module_.find("dehaze_apply_nv12", apply_nv12_));

        grid_ = grid_for(picture.width, picture.height);
        const int most_cells =
            min(shrink_columns / grid_.scale() / cells_per_run * cells_per_run, max_block_cells);
        block_cells_ =
            align_up(ceil_div(grid_.width, ceil_div(grid_.width, most_cells)), cells_per_run);
        const auto band = [&](int blocks_per_sm) {
            return band_for(picture.width, picture.height, grid_,
                            blocks_per_sm * device_.multiprocessors());
        };
        sdr_band_ = band(sdr_blocks_per_sm);
        hdr_band_ = band(hdr_blocks_per_sm);
        CF_TRY(buffers_.reserve(grid_));
        CF_TRY(row_sums_.reserve(area(grid_side, Sums::terms)));
        CF_TRY(scales_.reserve(grid_.cells()));
        CF_TRY(earlier_.reserve(1));
        return scene_.reserve(1);
    }

    int estimate(const Job& job) const {
        CF_TRY(device_.launch(is_sdr_nv12(job.input.format, job.colour) ? shrink_nv12_ : shrink_,
                              {ceil_div(grid_.width, block_cells_), grid_.height}, {shrink_runs, 2},
                              {job.input, job.colour, grid_, block_cells_, buffers_.cells()}));

        const EstimateArgs args{job.colour,       job.plan,
                                job.cursor,       grid_,
                                buffers_.cells(), buffers_.patches.data(),
                                row_sums_.data(), buffers_.history.data(),
                                earlier_.data(),  coeff_parts(),
                                scene_.data()};
        CF_TRY(device_.launch(measure_, {1, grid_.height + 1}, {measure_groups * grid_side}, args));
        return device_.launch(fit_, {1, grid_.height}, {grid_side, fit_groups}, args);
    }

    int apply(const Job& job) {
        // Only a frame tells its transfer, so this cannot be part of prepare.
        if (job.is_hdr()) {
            CF_TRY(hdr_module_.load(dehaze_apply_hdr_ptx()));
            CF_TRY(hdr_module_.find("dehaze_apply_hdr", apply_hdr_));
        }
        const Band& band = job.is_hdr() ? hdr_band_ : sdr_band_;
        return device_.launch(apply_kernel(job), tiles_over(job.input, apply_columns, band.rows),
                              {warp_size, apply_warps},
                              {job, grid_, band, coeff_parts(), scene_.data()},
                              band.shared_bytes());
    }

    int read_scene(Scene& scene) const {
        return device_.download(scene_.data(), &scene, sizeof scene);
    }

private:
    Kernel<ApplyArgs> apply_kernel(const Job& job) const {
        const bool clears_picture = job.plan.output == Output::image && !job.plan.adds_haze;
        if (clears_picture && is_sdr_nv12(job.input.format, job.colour))
            return apply_nv12_;
        return job.is_hdr() ? apply_hdr_ : apply_;
    }
    CoeffParts coeff_parts() const { return {buffers_.coeffs.data(), scales_.data()}; }

    const Device& device_;
    Module module_{device_}, apply_module_{device_}, hdr_module_{device_};
    Kernel<ShrinkArgs> shrink_, shrink_nv12_;
    Kernel<EstimateArgs> measure_, fit_;
    Kernel<ApplyArgs> apply_, apply_nv12_, apply_hdr_;

    Grid grid_{};
    int block_cells_ = 0;
    Band sdr_band_{}, hdr_band_{};
    GridBuffers<DeviceBuffer> buffers_{device_};
    DeviceBuffer<double> row_sums_{device_};
    DeviceBuffer<float> scales_{device_};
    DeviceBuffer<EarlierFrames> earlier_{device_};
    DeviceBuffer<Scene> scene_{device_};
};

class CudaClassic {
public:
    explicit CudaClassic(const CudaFilter& filter) : device_(filter.device()) {}

    int prepare(const Geometry& picture, const Plan& plan) {
        CF_TRY(module_.load(dehaze_classic_ptx()));
        CF_TRY(module_.find("classic_dark_rows", dark_rows_));
        CF_TRY(module_.find("classic_dark_columns", dark_columns_));
        CF_TRY(module_.find("classic_airlight", airlight_));
        CF_TRY(module_.find("classic_veil_rows", veil_rows_));
        CF_TRY(module_.find("classic_veil_columns", veil_columns_));
        CF_TRY(module_.find("classic_haze", haze_));
        CF_TRY(module_.find("classic_fit", fit_));
        CF_TRY(module_.find("classic_fit_narrow", fit_narrow_));
        CF_TRY(module_.find("classic_refine", refine_));
        CF_TRY(module_.find("classic_apply", apply_));

        rows_ = split_box(picture.width, picture.height, plan.patch_radius, classic::row_threads,
                          run_pixels, 1);
        box_ = split_box(picture.width, picture.height, plan.guided_radius, classic::box_threads,
                         classic::quad, classic::box_blocks_per_sm * device_.multiprocessors());
        const size_t pixels = area(align_up(picture.width, run_pixels), picture.height);
        CF_TRY(veil_.reserve(pixels));
        CF_TRY(guide_.reserve(pixels));
        CF_TRY(lines_.reserve(pixels));
        CF_TRY(totals_.reserve(1));
        CF_TRY(history_.reserve(1));
        return scene_.reserve(1);
    }

    int estimate(const Job& job) const {
        using namespace classic;
        const Args args = args_for(job);
        const Extent rows{blocks_of(args.rows).x, job.input.height};
        const Extent columns = tiles_over(job.input, column_threads * quad, column_rows);
        CF_TRY(device_.fill(totals_.data(), 0, sizeof(Totals)));
        CF_TRY(device_.launch(dark_rows_, rows, {row_threads}, args));
        CF_TRY(device_.launch(dark_columns_, columns, {column_threads}, args));
        CF_TRY(device_.launch(airlight_, {}, {thumbnail_zones}, args));
        CF_TRY(device_.launch(veil_rows_, rows, {row_threads}, args));
        CF_TRY(device_.launch(veil_columns_, columns, {column_threads}, args));
        return job.plan.stats ? device_.launch(haze_, {}, {}, args) : 0;
    }

    int apply(const Job& job) const {
        const classic::Args args = args_for(job);
        if (job.plan.is_refined()) {
            CF_TRY(device_.launch(args.box.radius <= max_narrow_radius ? fit_narrow_ : fit_,
                                  blocks_of(args.box), {classic::box_threads}, args));
            CF_TRY(device_.launch(refine_, blocks_of(args.box), {classic::box_threads}, args));
        }
        return device_.launch(apply_, tiles_over(job.input, apply_columns, apply_rows),
                              {warp_size, apply_warps}, args);
    }

    int read_scene(Scene& scene) const {
        return device_.download(scene_.data(), &scene, sizeof scene);
    }

private:
    classic::Args args_for(const Job& job) const {
        const int stride = align_up(job.input.width, run_pixels);
        const Plane<float> dark_rows{reinterpret_cast<float*>(lines_.data()), stride};
        return {job,
                rows_,
                box_,
                totals_.data(),
                history_.data(),
                scene_.data(),
                dark_rows,
                {reinterpret_cast<uint16_t*>(lines_.data()), stride},
                veil_.plane(stride),
                guide_.plane(stride),
                lines_.plane(stride),
                {job.plan.is_refined() ? reinterpret_cast<float*>(guide_.data())
                                       : dark_rows.row(job.input.height),
                 stride}};
    }

    const Device& device_;
    Module module_{device_};
    Kernel<classic::Args> dark_rows_, dark_columns_, airlight_, veil_rows_, veil_columns_, haze_,
        fit_, fit_narrow_, refine_, apply_;

    BoxShape rows_{}, box_{};
    DeviceBuffer<uint16_t> veil_{device_};
    DeviceBuffer<uint32_t> guide_{device_};
    DeviceBuffer<Line> lines_{device_};
    DeviceBuffer<classic::Totals> totals_{device_};
    DeviceBuffer<History> history_{device_};
    DeviceBuffer<Scene> scene_{device_};
};

} // namespace

using DehazeCuda = Dehaze<CudaFilter, CudaAuto, CudaClassic>;

} // namespace cf::dehaze

CF_DEFINE_FILTER(dehaze_cuda, cf::dehaze::DehazeCuda, "Remove haze and fog, using CUDA.",
                 AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
