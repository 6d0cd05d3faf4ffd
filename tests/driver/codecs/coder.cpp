// SPDX-License-Identifier: LGPL-2.1-or-later
#include "coder.h"

#include <sanitizer/lsan_interface.h>
#include <x264.h>
#include <x265.h>

namespace cf::emulated {
namespace {

int pitch_of(const CoderSettings& settings, int plane) {
    const int samples = settings.width >> (plane == 0 ? 0 : settings.sampling.log2_chroma_w);
    return samples * (settings.sampling.depth > 8 ? 2 : 1);
}

template <class T>
T by_chroma(const Sampling& sampling, T for_420, T for_422, T for_444) {
    return sampling.log2_chroma_h == 1 ? for_420 : sampling.log2_chroma_w == 1 ? for_422 : for_444;
}

class H264 final : public Coder {
public:
    explicit H264(const CoderSettings& settings) : settings_(settings) {
        x264_param_default_preset(&params_, "ultrafast", "zerolatency");
        params_.i_width = settings.width;
        params_.i_height = settings.height;
        params_.i_csp = by_chroma(settings.sampling, X264_CSP_I420, X264_CSP_I422, X264_CSP_I444);
        params_.i_threads = 1;
        params_.i_log_level = X264_LOG_ERROR;
        params_.vui.b_fullrange = settings.full_range ? 1 : 0;
        params_.vui.i_colorprim = settings.colour[0];
        params_.vui.i_transfer = settings.colour[1];
        params_.vui.i_colmatrix = settings.colour[2];
        for (const auto& [name, value] : settings.options) {
            x264_param_parse(&params_, name.c_str(), value.c_str());
        }
        encoder.reset(x264_encoder_open(&params_));
    }

    Bytes parameter_sets() override {
        x264_nal_t* units = nullptr;
        int count = 0;
        x264_encoder_headers(encoder.get(), &units, &count);
        return {units[0].p_payload, units[1].p_payload + units[1].i_payload};
    }

    Packet encode(std::array<Bytes, 3>& planes, bool force_key) override {
        x264_picture_t input;
        x264_picture_t output;
        x264_picture_init(&input);
        input.i_type = force_key ? X264_TYPE_IDR : X264_TYPE_AUTO;
        input.i_pts = frames_++;
        input.img.i_csp = params_.i_csp;
        input.img.i_plane = 3;
        for (int p = 0; p < 3; p++) {
            input.img.plane[p] = planes.at(p).data();
            input.img.i_stride[p] = pitch_of(settings_, p);
        }
        x264_nal_t* units = nullptr;
        int count = 0;
        const int size = x264_encoder_encode(encoder.get(), &units, &count, &input, &output);
        return size > 0
                   ? Packet{{units->p_payload, units->p_payload + size}, output.b_keyframe != 0}
                   : Packet{};
    }

    std::unique_ptr<x264_t, void (*)(x264_t*)> encoder{nullptr, x264_encoder_close};

private:
    CoderSettings settings_;
    x264_param_t params_{};
    int frames_ = 0;
};

class Hevc final : public Coder {
public:
    explicit Hevc(const CoderSettings& settings)
        : settings_(settings), api_(x265_api_get(settings.sampling.depth)),
          params_(api_->param_alloc(), api_->param_free), encoder(nullptr, api_->encoder_close) {
        api_->param_default_preset(params_.get(), "ultrafast", "zerolatency");
        params_->sourceWidth = settings.width;
        params_->sourceHeight = settings.height;
        params_->internalCsp =
            by_chroma(settings.sampling, X265_CSP_I420, X265_CSP_I422, X265_CSP_I444);
        params_->logLevel = X265_LOG_ERROR;
        params_->bRepeatHeaders = 1;
        params_->vui.bEnableVideoSignalTypePresentFlag = 1;
        params_->vui.bEnableColorDescriptionPresentFlag = 1;
        params_->vui.bEnableVideoFullRangeFlag = settings.full_range ? 1 : 0;
        params_->vui.colorPrimaries = settings.colour[0];
        params_->vui.transferCharacteristics = settings.colour[1];
        params_->vui.matrixCoeffs = settings.colour[2];
        params_->bEmitInfoSEI = params_->bOpenGOP = 0;
        for (const auto& [name, value] : settings.options) {
            api_->param_parse(params_.get(), name.c_str(), value.c_str());
        }
#ifdef __SANITIZE_ADDRESS__
        // x265 never frees some of what it takes here.
        const __lsan::ScopedDisabler not_our_leaks;
#endif
        encoder.reset(api_->encoder_open(params_.get()));
    }

    Bytes parameter_sets() override {
        x265_nal* units = nullptr;
        uint32_t count = 0;
        api_->encoder_headers(encoder.get(), &units, &count);
        return joined(units, count);
    }

    Packet encode(std::array<Bytes, 3>& planes, bool force_key) override {
        x265_picture input;
        api_->picture_init(params_.get(), &input);
        input.sliceType = force_key ? X265_TYPE_IDR : X265_TYPE_AUTO;
        input.pts = frames_++;
        for (int p = 0; p < 3; p++) {
            input.planes[p] = planes.at(p).data();
            input.stride[p] = pitch_of(settings_, p);
        }
        x265_nal* units = nullptr;
        uint32_t count = 0;
        api_->encoder_encode(encoder.get(), &units, &count, &input, nullptr);
        return {joined(units, count), count > 0 && units[0].type == NAL_UNIT_VPS};
    }

private:
    static Bytes joined(const x265_nal* units, uint32_t count) {
        Bytes bytes;
        for (uint32_t i = 0; i < count; i++) {
            bytes.insert(bytes.end(), units[i].payload, units[i].payload + units[i].sizeBytes);
        }
        return bytes;
    }

    CoderSettings settings_;
    const x265_api* api_;
    std::unique_ptr<x265_param, void (*)(x265_param*)> params_;
    int frames_ = 0;

public:
    std::unique_ptr<x265_encoder, void (*)(x265_encoder*)> encoder;
};

template <class T>
std::unique_ptr<Coder> open(const CoderSettings& settings) {
    auto coder = std::make_unique<T>(settings);
    return coder->encoder ? std::move(coder) : nullptr;
}

} // namespace

std::unique_ptr<Coder> open_h264(const CoderSettings& settings) {
    return settings.sampling.depth == 8 ? open<H264>(settings) : nullptr;
}

std::unique_ptr<Coder> open_hevc(const CoderSettings& settings) {
    return open<Hevc>(settings);
}

} // namespace cf::emulated
