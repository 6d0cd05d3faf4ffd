// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filters/avfilter/cuda_filter.h"

extern "C" {
#include "libavutil/hwcontext_cuda_internal.h"

#include "filters/avfilter/cuda_expand.h"
}

namespace cf {
namespace {

AVHWFramesContext& frames_of(const AVBufferRef& pool) {
    return *reinterpret_cast<AVHWFramesContext*>(pool.data);
}

AVCUDADeviceContext& hardware_of(const AVBufferRef& pool) {
    return *static_cast<AVCUDADeviceContext*>(frames_of(pool).device_ctx->hwctx);
}

// Any format is let through negotiation, whose own error would not say what to do.
AVFilterFormats* cuda_then_any_format() {
    AVFilterFormats* list = ff_make_formats_list_singleton(AV_PIX_FMT_CUDA);
    for (const AVPixFmtDescriptor* next = nullptr; list && (next = av_pix_fmt_desc_next(next));) {
        const AVPixelFormat format = av_pix_fmt_desc_get_id(next);
        if (format != AV_PIX_FMT_CUDA && ff_add_format(&list, format) < 0)
            return nullptr;
    }
    return list;
}

int allocate_from(AVBufferRef* pool, const Geometry& geometry, FramePtr& frame) {
    FramePtr fresh(av_frame_alloc());
    if (!fresh)
        return AVERROR(ENOMEM);
    CF_TRY(av_hwframe_get_buffer(pool, fresh.get(), 0));
    fresh->width = geometry.width;
    frame = std::move(fresh);
    return 0;
}

} // namespace

int FilterGpu::load(const Wanted& wanted) {
    char* text = nullptr;
    CF_TRY(ff_cf_expand_ptx(log().reader, wanted.file.data, *wanted.file.size, &text));
    const std::unique_ptr<char, AvDeleter> owner(text);
    return load_from_text(text, wanted);
}

int CudaFilter::query_formats(AVFilterFormatsConfig** inputs,
                              AVFilterFormatsConfig** outputs) const {
    for (unsigned i = 0; i < context()->nb_inputs; i++)
        CF_TRY(ff_formats_ref(cuda_then_any_format(), &inputs[i]->formats));
    return ff_formats_ref(cuda_then_any_format(), &outputs[0]->formats);
}

int CudaFilter::require_own_device(int input, const AVBufferRef& pool) const {
    if (gpu_.uses(hardware_of(pool).cuda_ctx, hardware_of(pool).stream))
        return 0;
    return refuse("The input '%s' is on another CUDA device or context. Put all inputs on one: "
                  "make it with -init_hw_device, name it in -hwaccel_device and -filter_hw_device, "
                  "and upload with hwupload (each hwupload_cuda makes its own).\n",
                  context()->input_pads[input].name);
}

int CudaFilter::open_input(int input, AVPixelFormat& pixel_format) {
    AVFilterLink* link = context()->inputs[input];
    const AVBufferRef* pool = ff_filter_link(link)->hw_frames_ctx;
    if (link->format != AV_PIX_FMT_CUDA || !pool)
        return refuse("%s takes CUDA frames, but got %s. Decode with -hwaccel cuda "
                      "-hwaccel_output_format cuda, or put hwupload_cuda before it.\n",
                      context()->filter->name,
                      av_get_pix_fmt_name(static_cast<AVPixelFormat>(link->format)));

    pixel_format = frames_of(*pool).sw_format;
    const std::optional<Format> format = describe_format(pixel_format);
    if (!format || !accepts(*format))
        return refuse("%s does not take %s frames. It takes %s: convert with format=... before "
                      "the upload, or with scale_cuda=format=... after it.\n",
                      context()->filter->name, av_get_pix_fmt_name(pixel_format),
                      accepted_formats());

    if (!gpu_.is_open()) {
        device_.reset(av_buffer_ref(frames_of(*pool).device_ref));
        if (!device_)
            return AVERROR(ENOMEM);
        const AVCUDADeviceContext& hardware = hardware_of(*pool);
        CF_TRY(gpu_.open(*hardware.internal->cuda_dl, hardware.cuda_ctx, hardware.stream));
    }
    aligned_copies_[input].reset();
    return require_own_device(input, *pool);
}

int CudaFilter::make_pool(const Geometry& geometry, BufferRef& pool) const {
    pool.reset(av_hwframe_ctx_alloc(device_.get()));
    if (!pool)
        return AVERROR(ENOMEM);
    AVHWFramesContext& frames = frames_of(*pool);
    frames.format = AV_PIX_FMT_CUDA;
    frames.sw_format = geometry.pixel_format;
    frames.width = align_up(geometry.width, gpu_row_pixels);
    frames.height = geometry.height;
    return av_hwframe_ctx_init(pool.get());
}

int CudaFilter::open_output() {
    AVFilterLink* link = context()->outputs[0];
    if (link->format != AV_PIX_FMT_CUDA)
        return refuse("%s gives CUDA frames, but what follows it wants them in system memory. "
                      "Put hwdownload,format=%s after it, or encode with NVENC.\n",
                      context()->filter->name, av_get_pix_fmt_name(output_geometry().pixel_format));
    CF_TRY(make_pool(output_geometry(), output_pool_));
    return av_buffer_replace(&ff_filter_link(link)->hw_frames_ctx, output_pool_.get());
}

// A pool frees its memory with its last frame, and cuMemFree need not wait for queued kernels.
int CudaFilter::hold_pool(int input, const AVBufferRef& pool) {
    BufferRef& held = input_pools_[input];
    if (held && held->data == pool.data)
        return 0;
    if (held)
        CF_TRY(gpu_.wait());
    held.reset(av_buffer_ref(&pool));
    return held ? 0 : AVERROR(ENOMEM);
}

int CudaFilter::admit(int input, Picture& picture) {
    const AVFrame& frame = *picture.frame;
    if (!frame.hw_frames_ctx)
        return refuse("A CUDA frame came without hw_frames_ctx. Take frames from a pool.\n");
    CF_TRY(require_own_device(input, *frame.hw_frames_ctx));
    CF_TRY(hold_pool(input, *frame.hw_frames_ctx));
    // vflip takes CUDA frames, but misplaces their chroma.
    if (frame.linesize[0] < 0)
        return refuse("A CUDA frame came upside down. Put vflip before the upload, or after the "
                      "download.\n");
    if (suits_kernels(picture.image, static_cast<int>(frame.crop_left)))
        return 0;

    // One copy of the rare misaligned frame spares every kernel a second, scalar path.
    FramePtr& aligned = aligned_copies_[input];
    if (!aligned) {
        BufferRef pool;
        CF_TRY(make_pool(input_geometry(input), pool));
        CF_TRY(allocate_from(pool.get(), input_geometry(input), aligned));
    }
    const Image source = picture.image;
    picture.image = crop(describe_frame(*aligned), 0, 0, source.width, source.height);
    return gpu_.copy(source, picture.image);
}

int CudaFilter::allocate_output(FramePtr& frame) {
    return allocate_from(output_pool_.get(), output_geometry(), frame);
}

// A copy, since hwdownload insists that all frames of a link come from one pool.
int CudaFilter::pass(Picture& input) {
    Picture output;
    CF_TRY(new_output(input, output));
    CF_TRY(gpu_.copy(input.image, output.image));
    return emit(input, std::move(output));
}

int CudaFilter::wait_idle() {
    if (!gpu_.is_open())
        return 0;
    CF_TRY(gpu_.push());
    const int status = gpu_.wait();
    return min(status, gpu_.pop());
}

} // namespace cf
