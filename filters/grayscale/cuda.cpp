// grayscale_cuda: one launch a frame.
#include "filters/avfilter/cuda_filter.h"
#include "filters/grayscale/grayscale.h"

CF_DECLARE_PTX(grayscale_convert)

namespace cf::grayscale {
namespace {

class CudaWorker {
public:
    explicit CudaWorker(const CudaFilter& filter) : device_(filter.device()) {}

    int prepare(const Geometry& /*picture*/) {
        CF_TRY(module_.load(grayscale_convert_ptx()));
        CF_TRY(module_.find("grayscale_plain", plain_));
        return module_.find("grayscale_any", any_);
    }

    int convert(const Job& job) const {
        const int pixels = job.is_plain() ? plain_pixels : any_pixels;
        return device_.launch(job.is_plain() ? plain_ : any_,
                              tiles_over(job.input, block_columns * pixels, block_rows),
                              {block_columns, block_rows}, job);
    }

private:
    const Device& device_;
    Module module_{device_};
    Kernel<Job> plain_, any_;
};

} // namespace

using GrayscaleCuda = Grayscale<CudaFilter, CudaWorker>;

} // namespace cf::grayscale

CF_DEFINE_FILTER(grayscale_cuda, cf::grayscale::GrayscaleCuda,
                 "Convert between colour and gray, using CUDA.",
                 AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL);
