// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nvenc_session.h"

#include <cstring>

#include "record.h"

namespace cf::emulated {
namespace {

int depth_of(const NV_ENC_CONFIG_HEVC& config) {
#if NVENCAPI_MAJOR_VERSION >= 13
    return config.outputBitDepth;
#else
    return 8 + config.pixelBitDepthMinus8;
#endif
}

bool has_hdr10([[maybe_unused]] const NV_ENC_PIC_PARAMS_HEVC& picture) {
#if NVENCAPI_MAJOR_VERSION >= 13
    return picture.pMasteringDisplay != nullptr && picture.pMaxCll != nullptr;
#else
    return false;
#endif
}

// Takes every `step`th sample, and moves deep ones from the high bits to the low.
Bytes samples_of(const Bytes& rows, int depth, size_t step, size_t first) {
    const size_t bytes = depth > 8 ? 2 : 1;
    Bytes plane(rows.size() / step);
    for (size_t i = 0; i < plane.size() / bytes; i++) {
        uint16_t sample = 0;
        std::memcpy(&sample, &rows[(i * step + first) * bytes], bytes);
        sample >>= 8 * bytes - depth;
        std::memcpy(&plane[i * bytes], &sample, bytes);
    }
    return plane;
}

// As the hardware does, it finds all planes from the first one's address, the pitch and the height.
bool read_planes(const Surface& surface, const CoderSettings& to, std::array<Bytes, 3>& planes) {
    const auto [depth, log2_w, log2_h] = to.sampling;
    const bool swaps = surface.format == NV_ENC_BUFFER_FORMAT_YV12;
    const bool interleaved = log2_w == 1 && !swaps;
    uint8_t* start = surface.start;
    for (int p = 0; p < (interleaved ? 2 : 3); p++) {
        const int half = swaps && p > 0 ? 1 : 0;
        const size_t bytes = static_cast<size_t>(to.width >> half) * (depth > 8 ? 2 : 1);
        const size_t rows = to.height >> (p > 0 ? log2_h : 0);
        const size_t pitch = surface.pitch >> half;
        Bytes read(bytes * rows);
        const CUmemorytype type = surface.host.empty() ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
        if (!copy_rows({type, start, pitch}, {CU_MEMORYTYPE_HOST, read.data(), bytes}, bytes,
                       rows)) {
            return false;
        }
        start += pitch * (surface.height >> (p > 0 ? log2_h : 0));
        if (interleaved && p == 1) {
            planes[1] = samples_of(read, depth, 2, 0);
            planes[2] = samples_of(read, depth, 2, 1);
        } else {
            planes.at(half == 1 ? 3 - p : p) = samples_of(read, depth, 1, 0);
        }
    }
    return true;
}

} // namespace

NVENCSTATUS Session::initialise(const NV_ENC_INITIALIZE_PARAMS& params) {
    is_hevc_ = std::memcmp(&params.encodeGUID, &NV_ENC_CODEC_HEVC_GUID, sizeof(GUID)) == 0;
    const NV_ENC_CONFIG_H264& h264 = params.encodeConfig->encodeCodecConfig.h264Config;
    const NV_ENC_CONFIG_HEVC& hevc = params.encodeConfig->encodeCodecConfig.hevcConfig;
    const NV_ENC_RC_PARAMS& rate = params.encodeConfig->rcParams;
    const auto& vui = is_hevc_ ? hevc.hevcVUIParameters : h264.h264VUIParameters;
    const unsigned chroma = is_hevc_ ? hevc.chromaFormatIDC : h264.chromaFormatIDC;
    const auto text = [](auto number) { return std::to_string(number); };
    settings_ = {
        static_cast<int>(params.encodeWidth),
        static_cast<int>(params.encodeHeight),
        {is_hevc_ ? depth_of(hevc) : 8, chroma < 3 ? 1 : 0, chroma < 2 ? 1 : 0},
        {{"qp", "6"}, {"fps", text(params.frameRateNum) + "/" + text(params.frameRateDen)}},
        vui.videoFullRangeFlag != 0};
    if (vui.colourDescriptionPresentFlag != 0) {
        settings_.colour = {vui.colourPrimaries, vui.transferCharacteristics, vui.colourMatrix};
    }
    record("nvenc", {{"hevc", is_hevc_},
                     {"width", params.encodeWidth},
                     {"height", params.encodeHeight},
                     {"depth", settings_.sampling.depth},
                     {"chroma", chroma},
                     {"quality", rate.targetQuality},
                     {"mean_rate", rate.averageBitRate},
                     {"peak_rate", rate.maxBitRate},
                     {"high_tier", is_hevc_ && hevc.tier == NV_ENC_TIER_HEVC_HIGH}});
    if (params.encodeWidth < (is_hevc_ ? 129U : 145U) ||
        params.encodeHeight < (is_hevc_ ? 33U : 49U)) {
        return NV_ENC_ERR_INVALID_PARAM;
    }
    coder_ = is_hevc_ ? open_hevc(settings_) : open_h264(settings_);
    return coder_ ? NV_ENC_SUCCESS : NV_ENC_ERR_INVALID_PARAM;
}

NVENCSTATUS Session::encode(const NV_ENC_PIC_PARAMS& picture) {
    if ((picture.encodePicFlags & NV_ENC_PIC_FLAG_EOS) != 0) {
        return NV_ENC_SUCCESS;
    }
    const Surface& surface = *static_cast<const Surface*>(picture.inputBuffer);
    record("picture", {{"on_gpu", surface.host.empty()},
                       {"width", surface.width},
                       {"height", surface.height},
                       {"hdr10", is_hevc_ && has_hdr10(picture.codecPicParams.hevcPicParams)}});
    std::array<Bytes, 3> planes;
    if (static_cast<int>(surface.width) < settings_.width ||
        static_cast<int>(surface.height) < settings_.height ||
        !read_planes(surface, settings_, planes)) {
        return NV_ENC_ERR_INVALID_PARAM;
    }
    const bool force_key = (picture.encodePicFlags & NV_ENC_PIC_FLAG_FORCEIDR) != 0;
    *static_cast<Bitstream*>(picture.outputBitstream) = {
        coder_->encode(planes, force_key), picture.inputTimeStamp, picture.inputDuration};
    return NV_ENC_SUCCESS;
}

} // namespace cf::emulated
