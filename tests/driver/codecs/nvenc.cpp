// SPDX-License-Identifier: LGPL-2.1-or-later
// Stands in for libnvidia-encode: the entry points that FFmpeg calls.
#include <algorithm>

#include "nvenc_session.h"
#include "record.h"

namespace cf::emulated {
namespace {

Session& session(void* handle) {
    return *static_cast<Session*>(handle);
}

int capability(NV_ENC_CAPS asked) {
    switch (asked) {
    case NV_ENC_CAPS_WIDTH_MAX:
    case NV_ENC_CAPS_HEIGHT_MAX:
        return 4096;
    case NV_ENC_CAPS_SUPPORT_FIELD_ENCODING:
    case NV_ENC_CAPS_NUM_MAX_BFRAMES:
    case NV_ENC_CAPS_SUPPORT_BFRAME_REF_MODE:
        return 0;
    default:
        return 1;
    }
}

void add_session_calls(NV_ENCODE_API_FUNCTION_LIST& api) {
    api.nvEncOpenEncodeSessionEx = [](auto* /*params*/, void** handle) {
        if (!environment_number("CF_DRIVER_NVENC", true)) {
            return NV_ENC_ERR_UNSUPPORTED_DEVICE;
        }
        *handle = new Session;
        return NV_ENC_SUCCESS;
    };
    api.nvEncDestroyEncoder = [](void* handle) {
        delete &session(handle);
        return NV_ENC_SUCCESS;
    };
    api.nvEncGetLastErrorString = [](void*) { return "the stand-in refuses it"; };
    api.nvEncGetEncodeGUIDCount = [](void*, uint32_t* count) {
        *count = 2;
        return NV_ENC_SUCCESS;
    };
    api.nvEncGetEncodeGUIDs = [](void*, GUID* codecs, uint32_t, uint32_t*) {
        codecs[0] = NV_ENC_CODEC_H264_GUID;
        codecs[1] = NV_ENC_CODEC_HEVC_GUID;
        return NV_ENC_SUCCESS;
    };
    api.nvEncGetEncodeCaps = [](void*, GUID, NV_ENC_CAPS_PARAM* asked, int* value) {
        *value = capability(asked->capsToQuery);
        return NV_ENC_SUCCESS;
    };
    api.nvEncGetEncodePresetConfigEx = [](void*, GUID, GUID, NV_ENC_TUNING_INFO, auto* preset) {
        preset->presetCfg.gopLength = 250;
        preset->presetCfg.frameIntervalP = 1;
        preset->presetCfg.rcParams.rateControlMode = NV_ENC_PARAMS_RC_VBR;
        return NV_ENC_SUCCESS;
    };
    api.nvEncInitializeEncoder = [](void* handle, NV_ENC_INITIALIZE_PARAMS* params) {
        return session(handle).initialise(*params);
    };
    api.nvEncGetSequenceParams = [](void* handle, NV_ENC_SEQUENCE_PARAM_PAYLOAD* payload) {
        const Bytes sets = session(handle).parameter_sets();
        std::copy(sets.begin(), sets.end(), static_cast<uint8_t*>(payload->spsppsBuffer));
        *payload->outSPSPPSPayloadSize = static_cast<uint32_t>(sets.size());
        return NV_ENC_SUCCESS;
    };
    api.nvEncEncodePicture = [](void* handle, NV_ENC_PIC_PARAMS* picture) {
        return session(handle).encode(*picture);
    };
}

void add_buffer_calls(NV_ENCODE_API_FUNCTION_LIST& api) {
    api.nvEncRegisterResource = [](void* handle, NV_ENC_REGISTER_RESOURCE* resource) {
        resource->registeredResource = &session(handle).surfaces.emplace_back(
            Surface{resource->bufferFormat, resource->width, resource->height, resource->pitch,
                    static_cast<uint8_t*>(resource->resourceToRegister), Bytes{}});
        return NV_ENC_SUCCESS;
    };
    api.nvEncMapInputResource = [](void*, NV_ENC_MAP_INPUT_RESOURCE* map) {
        map->mappedResource = map->registeredResource;
        map->mappedBufferFmt = static_cast<Surface*>(map->registeredResource)->format;
        return NV_ENC_SUCCESS;
    };
    api.nvEncCreateInputBuffer = [](void* handle, NV_ENC_CREATE_INPUT_BUFFER* buffer) {
        const uint32_t pitch = 4 * buffer->width;
        Surface& surface = session(handle).surfaces.emplace_back(
            Surface{buffer->bufferFmt, buffer->width, buffer->height, pitch, nullptr,
                    Bytes(size_t{3} * pitch * buffer->height)});
        surface.start = surface.host.data();
        buffer->inputBuffer = &surface;
        return NV_ENC_SUCCESS;
    };
    api.nvEncLockInputBuffer = [](void*, NV_ENC_LOCK_INPUT_BUFFER* lock) {
        lock->bufferDataPtr = static_cast<Surface*>(lock->inputBuffer)->start;
        lock->pitch = static_cast<Surface*>(lock->inputBuffer)->pitch;
        return NV_ENC_SUCCESS;
    };
    api.nvEncCreateBitstreamBuffer = [](void* handle, NV_ENC_CREATE_BITSTREAM_BUFFER* buffer) {
        buffer->bitstreamBuffer = &session(handle).bitstreams.emplace_back();
        return NV_ENC_SUCCESS;
    };
    api.nvEncLockBitstream = [](void*, NV_ENC_LOCK_BITSTREAM* lock) {
        Bitstream& bitstream = *static_cast<Bitstream*>(lock->outputBitstream);
        lock->bitstreamBufferPtr = bitstream.packet.bytes.data();
        lock->bitstreamSizeInBytes = static_cast<uint32_t>(bitstream.packet.bytes.size());
        lock->pictureType = bitstream.packet.is_key ? NV_ENC_PIC_TYPE_IDR : NV_ENC_PIC_TYPE_P;
        lock->outputTimeStamp = bitstream.timestamp;
        lock->outputDuration = bitstream.duration;
        return NV_ENC_SUCCESS;
    };
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
CF_EXPORT NVENCSTATUS NvEncodeAPIGetMaxSupportedVersion(uint32_t* version) {
    *version = NVENCAPI_MAJOR_VERSION << 4 | NVENCAPI_MINOR_VERSION;
    return NV_ENC_SUCCESS;
}

CF_EXPORT NVENCSTATUS NvEncodeAPICreateInstance(NV_ENCODE_API_FUNCTION_LIST* api) {
    add_session_calls(*api);
    add_buffer_calls(*api);
    // The session frees its buffers when it ends.
    const auto nothing = [](auto...) { return NV_ENC_SUCCESS; };
    api->nvEncDestroyBitstreamBuffer = api->nvEncDestroyInputBuffer = nothing;
    api->nvEncUnlockBitstream = api->nvEncUnlockInputBuffer = nothing;
    api->nvEncUnmapInputResource = api->nvEncUnregisterResource = nothing;
    api->nvEncSetIOCudaStreams = nothing;
    api->nvEncReconfigureEncoder = nothing;
    return NV_ENC_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)

} // namespace cf::emulated
