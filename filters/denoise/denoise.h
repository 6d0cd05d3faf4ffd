// SPDX-License-Identifier: LGPL-2.1-or-later
// Removes noise by merging each frame with earlier ones. docs/denoise-method.md has the method.
#pragma once

#include <algorithm>
#include <array>

#include "filters/core/options.h"
#include "filters/denoise/math/kernels.h"
#include "filters/tracker/tracker.h"

namespace cf::denoise {

constexpr int measured = -1;

struct Params {
    double strength = 1;
    double sigma = measured; // in 8-bit codes
    double chroma = 1;
    int temporal = 4;   // in frames
    bool stats = false; // read_sigma will be called
};

inline constexpr Option options[] = {
    number_option<&Params::strength>("strength", "scale the noise level that is removed", 0, 4),
    number_option<&Params::sigma>("sigma", "set the noise's standard deviation, in 8-bit codes",
                                  measured, 100)
        .naming({{"auto", "measure it in each frame", measured}}),
    number_option<&Params::chroma>("chroma", "scale it further for the colour planes", 0, 4),
    number_option<&Params::temporal>("temporal", "set how many earlier frames are merged", 0,
                                     max_temporal),
    flag_option<&Params::stats>("stats", "export the noise level as frame metadata"),
};

inline int check(const Params& params, const Log& log) {
    if (params.sigma < 0 && params.sigma != measured)
        return log.refuse("sigma is %g, but must be auto, or 0 or more.\n", params.sigma);
    return 0;
}

int reserve_merge(Cpu& cpu, StripeScratch& scratch);
int run_merge(Cpu& cpu, const Merge& merge, StripeScratch& scratch);
int run_merge(Gpu& gpu, const Merge& merge, StripeScratch& scratch);
int preload(tracker::Tracker<Gpu>& tracker);

// It keeps the earlier frames of one stream.
template <class On>
class Denoiser {
public:
    explicit Denoiser(On& on) : on_(on), tracker_(on) {}

    // Only another size or format ends the history.
    int prepare(Size size, const Format& format, const Params& params) {
        if (size != size_ || format != format_)
            reset();
        size_ = size;
        format_ = format;
        params_ = params;
        recorded_ = min(recorded_, params.temporal);
        places_ = places_for({.width = size.width, .height = size.height, .format = format});
        CF_TRY(tracker_.prepare({places_.of[0].width, places_.of[0].height},
                                {.takes_median = true, .others = params.temporal}));
        return reserve();
    }

    bool changes_nothing() const { return params_.strength == 0 || params_.sigma == 0; }

    // On the CPU, the output may be the input.
    int process(const Image& input, const Image& output) {
        if constexpr (!On::is_cpu)
            CF_TRY(preload(tracker_));
        const int earlier = recorded_;
        CF_TRY(record(input));
        if (!changes_nothing() || params_.stats) {
            CF_TRY(align(earlier));
            CF_TRY(decide(earlier));
        }
        if (changes_nothing())
            return on_.copy(input, output);
        CF_TRY(clean(earlier, input, output));
        return on_.copy_alpha_plane(input, output);
    }

    // Of the last frame, with `stats`: luma's, or the mean of R, G and B's. It waits for a GPU.
    int read_sigma(double& sigma) {
        Treatment found[max_planes];
        CF_TRY(on_.download(treatments_.data(), found, places_.count * sizeof(Treatment)));
        double variance = found[0].reported;
        if (format_.model == Model::rgb)
            variance += 2.0 / 3 * found[1].reported + 8.0 / 9 * found[2].reported;
        sigma = __builtin_sqrt(variance);
        return 0;
    }

    // The next frame begins a new stream.
    void reset() { recorded_ = 0; }

private:
    struct Frame {
        Buffer<uint16_t> planes;
        tracker::Pyramid pyramid;
    };

    // The oldest frame is spent once it is aligned, and then takes the result.
    int slots() const { return max(params_.temporal, 1) + 1; }
    Frame& frame(int age) { return frames_[by_age_[age]]; }

    int reserve() {
        const size_t samples = places_.samples();
        for (int age = 0; age < slots(); age++) {
            CF_TRY(frame(age).planes.reserve(on_, samples));
            if (params_.temporal > 0)
                CF_TRY(tracker_.reserve(frame(age).pyramid));
        }
        for (int age = 0; age <= params_.temporal; age++) {
            CF_TRY(full_[age].reserve(on_, samples));
            CF_TRY(half_[age].reserve(on_, samples / 4));
        }
        CF_TRY(half_results_.reserve(on_, samples / 2));
        CF_TRY(correction_.reserve(on_, samples / 16));
        CF_TRY(probes_.reserve(on_, (1 + params_.temporal) * max_planes * most_probes));
        CF_TRY(likeness_.reserve(on_, max_temporal * max_planes));
        CF_TRY(noise_.reserve(on_, max_planes));
        if constexpr (On::is_cpu)
            CF_TRY(reserve_merge(on_, scratch_));
        return treatments_.reserve(on_, max_planes);
    }

    int record(const Image& input) {
        std::rotate(by_age_, by_age_ + slots() - 1, by_age_ + slots());
        recorded_ = min(recorded_ + 1, params_.temporal);
        const Place& luma = places_.of[0];
        uint16_t* const planes = frame(0).planes.data();
        CF_TRY(on_.each(luma.width / quad, luma.height, Unpack{input, places_, planes}));
        if (params_.temporal == 0)
            return 0;
        const Image image{.data = {reinterpret_cast<uint8_t*>(planes)},
                          .pitch = {luma.width * 2},
                          .width = luma.width,
                          .height = luma.height,
                          .format = {.sample_bytes = 2, .depth = 16, .pixel_samples = 1}};
        return tracker_.load(image, frame(0).pyramid.data());
    }

    Stack stack_of(const Buffer<uint16_t>* buffers) const {
        Stack stack{};
        for (int age = 0; age <= params_.temporal; age++)
            stack.frames[age] = buffers[age].data();
        return stack;
    }
    Stack full_stack() {
        Stack stack = stack_of(full_);
        stack.frames[0] = frame(0).planes.data();
        return stack;
    }

    int align(int earlier) {
        Warp warp{.full = full_stack(), .half = stack_of(half_)};
        uint8_t* pyramids[1 + max_temporal];
        for (int age = 0; age <= earlier; age++) {
            warp.sources.frames[age] = frame(age).planes.data();
            pyramids[age] = frame(age).pyramid.data();
        }
        if (earlier > 0)
            CF_TRY(
                tracker_.track(pyramids[0], {pyramids + 1, pyramids + 1 + earlier}, warp.motion));
        for (int c = 0; c < places_.count; c++) {
            warp.place = places_.of[c];
            warp.log2_w = format_.log2_w(c);
            warp.log2_h = format_.log2_h(c);
            CF_TRY(
                on_.each(warp.place.width / quad, warp.place.height / quad * (1 + earlier), warp));
        }
        return 0;
    }

    int decide(int earlier) {
        const Probes probes{places_, probes_.data()};
        const bool measures = params_.sigma == measured;
        CF_TRY(on_.each(max(Probes::count_in(places_.of[0]), 1), places_.count * (1 + earlier),
                        TakeProbes{probes, full_stack()}));
        if (earlier > 0)
            CF_TRY(run_teams(on_, places_.count * earlier, Compare{probes, likeness_.data()}));
        if (measures)
            CF_TRY(run_teams(on_, places_.count,
                             MeasureNoise{probes, likeness_.data(), earlier, noise_.data()}));

        // What independent noise in R, G and B leaves in each plane.
        constexpr double of_rgb[max_planes] = {1.0 / 3, 1.0 / 2, 3.0 / 8};
        Decide decision{.noise = measures ? noise_.data() : nullptr,
                        .likeness = likeness_.data(),
                        .earlier = earlier,
                        .treatments = treatments_.data()};
        for (int c = 0; c < max_planes; c++) {
            const double share = format_.model == Model::rgb ? of_rgb[c] : 1;
            decision.given[c] = static_cast<float>(params_.sigma * params_.sigma * share);
            decision.strength[c] =
                static_cast<float>(params_.strength * (c > 0 ? params_.chroma : 1));
        }
        return on_.each(places_.count, 1, decision);
    }

    // Into `results`, at full and half size.
    int merge(int earlier, bool is_second, const std::array<uint16_t*, 2>& results) {
        const Stack stacks[2] = {full_stack(), stack_of(half_)};
        uint16_t* const pilots[2] = {full_[0].data(), half_results_.data()};
        Merge merge{.count = 2 * places_.count, .earlier = earlier, .is_second = is_second};
        for (int i = 0; i < merge.count; i++) {
            const int plane = i % places_.count, halvings = i / places_.count;
            const Place place = places_.of[plane].shrunk(1 << halvings);
            Sheet& sheet =
                merge.sheets[i] = {place.width, place.height, is_second ? second_shift : 0,
                                   halvings > 0, treatments_.data() + plane};
            for (int age = 0; age <= earlier; age++)
                sheet.sources[age] = place.row(stacks[halvings].frames[age], 0);
            sheet.sources[Sheet::pilot] = place.row(pilots[halvings], 0);
            sheet.destination = place.row(is_second ? results[halvings] : pilots[halvings], 0);
        }
        return run_merge(on_, merge, scratch_);
    }

    int clean(int earlier, const Image& input, const Image& output) {
        uint16_t* const result = frame(slots() - 1).planes.data();
        uint16_t* const half_result = half_results_.data() + places_.samples() / 4;
        for (const bool is_second : {false, true})
            CF_TRY(merge(earlier, is_second, {result, half_result}));
        const Place& luma = places_.of[0];
        CF_TRY(on_.each(
            luma.width / quad, luma.height / quad,
            CompareSizes{places_, treatments_.data(), result, half_result, correction_.data()}));
        return on_.each(luma.width / quad, luma.height,
                        Pack{input, output, places_, treatments_.data(), frame(0).planes.data(),
                             result, correction_.data()});
    }

    On& on_;
    Params params_;
    Size size_{};
    Format format_{};
    Places places_{};
    tracker::Tracker<On> tracker_;

    Frame frames_[1 + max_temporal];
    int by_age_[1 + max_temporal] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    int recorded_ = 0; // earlier frames that the next one may use

    Buffer<uint16_t> full_[1 + max_temporal]; // the pilot, then the aligned frames
    Buffer<uint16_t> half_[1 + max_temporal];
    Buffer<uint16_t> half_results_; // the pilot and the result
    Buffer<float> correction_;
    Buffer<Probe> probes_;
    Buffer<Likeness> likeness_;
    Buffer<Noise> noise_;
    Buffer<Treatment> treatments_;
    StripeScratch scratch_;
};

extern template class Denoiser<Cpu>;

} // namespace cf::denoise
