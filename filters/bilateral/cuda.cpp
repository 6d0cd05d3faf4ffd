// bilateral_cuda: its options, the reach of its window, and its launch.
#include "filters/avfilter/cuda_filter.h"
#include "filters/avfilter/define_filter.h"
#include "filters/avfilter/options.h"
#include "filters/bilateral/math/kernels.h"

CF_DECLARE_PTX(bilateral_window)

namespace cf::bilateral {
namespace {

constexpr double least_sigma = 0.1;
constexpr int max_window = 255;

// The least radius, up to `limit`, whose omitted taps cannot move a result by a quarter of a code
// value. The centre weighs 1, so they move it by at most their spatial weights times the range.
int needed_radius(double sigma, int limit, int depth) {
    const auto both_ends = [&](int offset) {
        return 2 * std::exp(-0.5 * offset * offset / (sigma * sigma));
    };
    double whole = 1;
    for (int offset = 1; offset <= limit; offset++)
        whole += both_ends(offset);
    const double negligible = 0.25 / (1 << min(depth, 10));
    int radius = 0;
    for (double kept = 1; radius < limit && whole * whole - kept * kept > negligible;)
        kept += both_ends(++radius);
    return radius;
}

// exp(-d^2 / (2 sigma^2)) is 2^-(d scale)^2.
float scale_for(double sigma) {
    return static_cast<float>(std::sqrt(M_LOG2E / 2) / sigma);
}

const char* kernel_for(const Format& format, int radius) {
    static constexpr const char* for_420[max_constant_radius + 1] = {
        "bilateral_420",         "bilateral_420_radius1", "bilateral_420_radius2",
        "bilateral_420_radius3", "bilateral_420_radius4", "bilateral_420_radius5",
        "bilateral_420_radius6", "bilateral_420_radius7"};
    if (format.model == Model::gray)
        return "bilateral_gray";
    if (format.log2_chroma_h == 1)
        return for_420[radius <= max_constant_radius ? radius : 0];
    return format.log2_chroma_w == 1 ? "bilateral_422" : "bilateral_444";
}

class BilateralCuda final : public CudaFilter {
public:
    struct Options {
        const AVClass* av_class;
        double sigma_space;
        double sigma_range;
        int window;
    };
    static constexpr AVOption option_table[] = {
        double_option("sigmaS", "set the spatial sigma, in luma pixels",
                      offsetof(Options, sigma_space), least_sigma, least_sigma, 512,
                      runtime_option),
        double_option("sigmaR", "set the range sigma, in 8-bit code values",
                      offsetof(Options, sigma_range), least_sigma, least_sigma, 512,
                      runtime_option),
        int_option("window_size", "set the side of the window; an even value grows by one",
                   offsetof(Options, window), 1, 1, max_window, runtime_option),
        {},
    };

    BilateralCuda(AVFilterContext* context, const Options& options)
        : CudaFilter(context), options_(options) {}

private:
    int read_options() override {
        if (options_.window == 1 && options_.sigma_space > least_sigma)
            av_log(context(), AV_LOG_WARNING,
                   "window_size is 1, so nothing is filtered. For sigmaS=%g, set window_size=%d.\n",
                   options_.sigma_space,
                   min(2 * static_cast<int>(std::ceil(2 * options_.sigma_space)) + 1, max_window));
        return 0;
    }

    bool accepts(const Format& format) const override { return !format.is_float(); }
    const char* accepted_formats() const override { return integer_formats; }

    int prepare(const Geometry& picture) override {
        const Format format = picture.format();
        const int reach = min(options_.window / 2, max(picture.width, picture.height) - 1);
        const int radius = needed_radius(options_.sigma_space, reach, format.depth);
        const bool full_chroma = format.model != Model::gray && format.log2_chroma_w == 0;
        args_.window = window_for(radius, full_chroma ? 2 : 1);
        args_.space_scale = scale_for(options_.sigma_space);
        args_.range_scale = scale_for(options_.sigma_range * (1 << (format.depth - 8)));
        kernel_ = {};
        CF_TRY(module_.load(bilateral_window_ptx()));
        return module_.find(kernel_for(format, radius), kernel_);
    }

    int filter(std::span<Picture> inputs) override {
        Picture& input = inputs[0];
        if (args_.window.radius == 0)
            return pass(input);
        Picture output;
        CF_TRY(new_output(input, output));
        args_.input = input.image;
        args_.output = output.image;
        const Extent tiles = tiles_over(input.image, tile_columns, tile_rows);
        CF_TRY(device().launch(kernel_, tiles, {warp_size, tile_warps}, args_,
                               area(args_.window.row_bytes, args_.window.chunk_rows)));
        CF_TRY(copy_alpha_plane(input.image, output.image));
        return emit(input, std::move(output));
    }

    const Options& options_;
    Module module_{device()};
    Kernel<Args> kernel_;
    Args args_{};
};

} // namespace
} // namespace cf::bilateral

CF_DEFINE_FILTER(bilateral_cuda, cf::bilateral::BilateralCuda,
                 "Smooth but keep edges with a bilateral filter, using CUDA.",
                 AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
