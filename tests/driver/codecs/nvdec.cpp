// SPDX-License-Identifier: LGPL-2.1-or-later
// Stands in for libnvcuvid. It decodes nothing: FFmpeg maps pictures in the order in which they are
// shown, so each mapping takes the next one from the file $CF_DRIVER_PICTURES. There, a picture is
// its width and height as 32-bit numbers, and then its planes in the layout of the surface.
#include <algorithm>
#include <mutex>
#include <vector>

#include "device_memory.h"
#include "record.h"

#include <ffnvcodec/dynlink_nvcuvid.h>

namespace cf::emulated {
namespace {

constexpr auto failure = static_cast<CUresult>(999);

struct Decoder {
    CUVIDDECODECREATEINFO info;

    [[nodiscard]] size_t sample_bytes() const { return info.bitDepthMinus8 > 0 ? 2 : 1; }
    [[nodiscard]] size_t pitch() const {
        return (info.ulTargetWidth * sample_bytes() + 511) / 512 * 512;
    }
    [[nodiscard]] int chroma_planes() const {
        return info.ChromaFormat == cudaVideoChromaFormat_444 ? 2 : 1;
    }
    [[nodiscard]] size_t chroma_rows(size_t rows) const {
        return info.ChromaFormat == cudaVideoChromaFormat_420 ? rows / 2 : rows;
    }
    [[nodiscard]] size_t surface_rows() const {
        return info.ulTargetHeight + chroma_planes() * chroma_rows(info.ulTargetHeight);
    }
};

bool fill_with_next_picture(const Decoder& decoder, uint8_t* surface) {
    static std::mutex lock;
    static std::ifstream pictures(environment_text("CF_DRIVER_PICTURES"), std::ios::binary);
    const std::scoped_lock locked(lock);
    uint32_t size[2] = {};
    pictures.read(reinterpret_cast<char*>(size), sizeof size);
    const size_t bytes = size[0] * decoder.sample_bytes();
    for (int plane = 0; plane <= decoder.chroma_planes(); plane++) {
        const auto rows_of = [&](size_t rows) { return plane ? decoder.chroma_rows(rows) : rows; };
        std::vector<uint8_t> samples(bytes * rows_of(size[1]));
        if (!pictures.read(reinterpret_cast<char*>(samples.data()),
                           static_cast<std::streamsize>(samples.size())) ||
            !copy_rows({CU_MEMORYTYPE_HOST, samples.data(), bytes},
                       {CU_MEMORYTYPE_DEVICE, surface, decoder.pitch()}, bytes, rows_of(size[1]))) {
            return false;
        }
        surface += decoder.pitch() * rows_of(decoder.info.ulTargetHeight);
    }
    return true;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
CF_EXPORT CUresult cuvidGetDecoderCaps(CUVIDDECODECAPS* caps) {
    const bool has_422 = NVDECAPI_MAJOR_VERSION >= 13;
    caps->bIsSupported = !environment_text("CF_DRIVER_PICTURES").empty() &&
                         caps->eChromaFormat != cudaVideoChromaFormat_Monochrome &&
                         (has_422 || caps->eChromaFormat != cudaVideoChromaFormat_422);
    caps->nMinWidth = caps->nMinHeight = 48;
    caps->nMaxWidth = caps->nMaxHeight = 8192;
    caps->nMaxMBCount = 8192 * 8192 / 256;
    return CUDA_SUCCESS;
}

CF_EXPORT CUresult cuvidCreateDecoder(CUvideodecoder* handle, CUVIDDECODECREATEINFO* info) {
    record("nvdec", {{"width", info->ulWidth}, {"height", info->ulHeight}});
    *handle = new Decoder{*info};
    return CUDA_SUCCESS;
}

CF_EXPORT CUresult cuvidDestroyDecoder(CUvideodecoder handle) {
    delete static_cast<Decoder*>(handle);
    return CUDA_SUCCESS;
}

CF_EXPORT CUresult cuvidDecodePicture(CUvideodecoder handle, CUVIDPICPARAMS* picture) {
    const auto surfaces = static_cast<int>(static_cast<Decoder*>(handle)->info.ulNumDecodeSurfaces);
    return picture->CurrPicIdx < surfaces ? CUDA_SUCCESS : failure;
}

CF_EXPORT CUresult cuvidMapVideoFrame64(CUvideodecoder handle, int /*index*/, CUdeviceptr* surface,
                                        unsigned* pitch, CUVIDPROCPARAMS* /*options*/) {
    const Decoder& decoder = *static_cast<Decoder*>(handle);
    *pitch = static_cast<unsigned>(decoder.pitch());
    if (cuMemAlloc_v2(surface, decoder.pitch() * decoder.surface_rows()) != CUDA_SUCCESS) {
        return failure;
    }
    if (!fill_with_next_picture(decoder, reinterpret_cast<uint8_t*>(*surface))) {
        cuMemFree_v2(*surface);
        return failure;
    }
    return CUDA_SUCCESS;
}

CF_EXPORT CUresult cuvidUnmapVideoFrame64(CUvideodecoder /*handle*/, CUdeviceptr surface) {
    return cuMemFree_v2(surface);
}

// FFmpeg's loader insists on these, which only its *_cuvid decoders call.
#define CF_UNSUPPORTED(function)                                                                   \
    CF_EXPORT CUresult function() {                                                                \
        return failure;                                                                            \
    }
CF_UNSUPPORTED(cuvidCreateVideoParser)
CF_UNSUPPORTED(cuvidCreateVideoSource)
CF_UNSUPPORTED(cuvidCreateVideoSourceW)
CF_UNSUPPORTED(cuvidCtxLock)
CF_UNSUPPORTED(cuvidCtxLockCreate)
CF_UNSUPPORTED(cuvidCtxLockDestroy)
CF_UNSUPPORTED(cuvidCtxUnlock)
CF_UNSUPPORTED(cuvidDestroyVideoParser)
CF_UNSUPPORTED(cuvidDestroyVideoSource)
CF_UNSUPPORTED(cuvidGetDecodeStatus)
CF_UNSUPPORTED(cuvidGetSourceAudioFormat)
CF_UNSUPPORTED(cuvidGetSourceVideoFormat)
CF_UNSUPPORTED(cuvidGetVideoSourceState)
CF_UNSUPPORTED(cuvidParseVideoData)
CF_UNSUPPORTED(cuvidReconfigureDecoder)
CF_UNSUPPORTED(cuvidSetVideoSourceState)
// NOLINTEND(readability-identifier-naming)

} // namespace cf::emulated
