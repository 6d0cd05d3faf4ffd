// SPDX-License-Identifier: LGPL-2.1-or-later
// Steadies shaky video in one pass. docs/stabilize-method.md has the method.
#pragma once

#include "filters/core/options.h"
#include "filters/stabilize/math/kernels.h"
#include "filters/tracker/tracker.h"

namespace cf::stabilize {

enum class Mode : int { smooth, lock };

struct Params {
    int delay = 45;    // in frames
    double crop = 0.1; // a share of the width and of the height
    Mode mode = Mode::smooth;
    bool stats = false; // read_correction will be called

    // The stages share out the delay. With less of it, they still look as far back.
    Reach reach() const {
        constexpr int by_stage[stages] = {20, 34, 42, 45};
        Reach reach{};
        for (int stage = 0, used = 0, usual = 0; stage < stages; usual = by_stage[stage++]) {
            reach.later[stage] = delay * by_stage[stage] / by_stage[stages - 1] - used;
            reach.earlier[stage] = max(reach.later[stage], by_stage[stage] - usual);
            used += reach.later[stage];
        }
        return reach;
    }

    // How many frames before it can change a frame's result, in `smooth` mode.
    int earlier_frames() const {
        const Reach stage = reach();
        const int for_path =
            stage.earlier[0] + stage.earlier[1] + stage.earlier[2] + stage.earlier[3];
        const int for_crop = stage.earlier[0] + crop_hold + 2 * crop_ramp;
        return max(for_path, for_crop) + trusting_frames + settling_frames + 2;
    }
};

inline constexpr Option options[] = {
    number_option<&Params::delay>("delay", "set how many frames it looks ahead", 0, max_delay)
        .fixed(),
    number_option<&Params::crop>("crop", "set the most that is cut, as a share of each side", 0,
                                 0.5),
    choice_option<&Params::mode>(
        "mode", "set how the view moves",
        {{"smooth", "follow pans", Mode::smooth}, {"lock", "hold the view still", Mode::lock}})
        .fixed(),
    flag_option<&Params::stats>("stats", "export the correction as frame metadata"),
};

inline int check(const Params& /*params*/, const Log& /*log*/) {
    return 0;
}

// How a frame's samples lie in the picture.
struct Sampling {
    float pixel_aspect = 1; // the width over the height
    // Of a chroma sample, in pixels from the first luma sample that it covers. Untagged video has
    // these.
    float chroma_x = 0;
    float chroma_y = 0.5f;
};

// What was done to the picture: a shift in pixels, a turn clockwise in degrees, an enlargement.
struct Correction {
    double x;
    double y;
    double angle;
    double zoom;
};

int render(Cpu& cpu, const Render& job);
int render(Gpu& gpu, const Render& job);
int preload(tracker::Tracker<Gpu>& tracker, const Format& format, Mode mode);

// It holds the delayed frames of one stream.
template <class On>
class Stabilizer {
public:
    explicit Stabilizer(On& on) : on_(on), tracker_(on) {}

    bool can_continue_at(Size size, const Format& format) const {
        return size == size_ && format == format_;
    }

    // Drain it first, unless it can continue and has the same delay and mode.
    int prepare(Size size, const Format& format, const Params& params) {
        if (!can_continue_at(size, format))
            reset();
        size_ = size;
        format_ = format;
        params_ = params;
        constexpr int longest_tracked = 960;
        for (log2_shrink_ = 0; max(size.width, size.height) >> log2_shrink_ > longest_tracked &&
                               min(size.width, size.height) >> log2_shrink_ >= 64;)
            log2_shrink_++;
        CF_TRY(tracker_.prepare(size,
                                {.log2_shrink = log2_shrink_, .ignores_light = true, .pull = 3}));
        for (tracker::Pyramid& pyramid : pyramids_)
            CF_TRY(tracker_.reserve(pyramid));
        for (int i = 0; i < params.delay; i++)
            CF_TRY(frames_[i].reserve(on_, size, format));
        const size_t cells = area(ceil_div(size.width >> log2_shrink_, motion_cell),
                                  ceil_div(size.height >> log2_shrink_, motion_cell));
        CF_TRY(matches_.reserve(on_, cells));
        CF_TRY(trusts_.reserve(on_, cells));
        CF_TRY(fit_.reserve(on_, 1));
        return history_.reserve(on_, 1);
    }

    int held() const { return held_; }
    // Whether the next frame makes an earlier one due, and so goes to `process`, not to `hold`.
    bool is_full() const { return held_ == params_.delay; }

    int hold(const Image& input, const Sampling& sampling) {
        CF_TRY(follow(input, sampling));
        return on_.copy(input, frames_[(first_held_ + held_++) % params_.delay].image());
    }

    int process(const Image& input, const Sampling& sampling, const Image& output) {
        CF_TRY(follow(input, sampling));
        if (params_.delay == 0)
            return render_all(input, output);
        const Image& due = take_oldest();
        CF_TRY(render_all(due, output));
        return on_.copy(input, due);
    }

    // Gives up the oldest frame that is held. Only after the last may a new stream begin.
    int drain(const Image& output) {
        do
            CF_TRY(steer(youngest_ + 1));
        while (oldest_ < params_.delay);
        CF_TRY(render_all(take_oldest(), output));
        if (--held_ == 0)
            reset();
        return 0;
    }

    bool is_draining() const { return youngest_ > 0; }

    // Of the last result. It waits for a GPU.
    int read_correction(Correction& correction) {
        View view;
        CF_TRY(on_.download(&history_.data()->view, &view, sizeof view));
        const Matrix m = inverse(view.mapping);
        const double along = (m[0] + m[4]) / 2, across = (m[3] - m[1]) / 2;
        const Point pixel = spacing();
        // Adding zero keeps a negative one out of the metadata.
        correction = {m[2] / pixel[0] + 0.0, m[5] / pixel[1] + 0.0,
                      __builtin_atan2(across, along) * (180 / 3.141592653589793) + 0.0,
                      __builtin_hypot(along, across)};
        return 0;
    }

    // Drops the frames that are held.
    void reset() {
        held_ = first_held_ = youngest_ = 0;
        oldest_ = -1;
    }

private:
    // From one pixel to the next.
    Point spacing() const {
        const float across = 2 / static_cast<float>(size_.width);
        return {{across, across / sampling_.pixel_aspect}};
    }
    Measures measures() const {
        return {{{1, spacing()[1] * static_cast<float>(size_.height) / 2}},
                spacing() * static_cast<float>(1 << log2_shrink_)};
    }

    const Image& take_oldest() {
        const Image& image = frames_[first_held_].image();
        first_held_ = (first_held_ + 1) % params_.delay;
        return image;
    }

    int follow(const Image& input, const Sampling& sampling) {
        if constexpr (!On::is_cpu)
            CF_TRY(preload(tracker_, format_, params_.mode));
        sampling_ = sampling;
        uint8_t* const own = pyramids_[own_].data();
        uint8_t* const key = pyramids_[1 - own_].data();
        CF_TRY(tracker_.load(input, own));
        if (oldest_ >= 0) {
            MotionGrid grid;
            CF_TRY(tracker_.track(key, {&own, 1}, grid));
            CF_TRY(on_.each(grid.columns, grid.rows,
                            TakeMatches{grid, measures(), matches_.data(), trusts_.data()}));
            CF_TRY(run_teams(on_, 1,
                             FitMotion{matches_.data(), trusts_.data(), grid.columns * grid.rows,
                                       measures(), fit_.data()}));
        }
        CF_TRY(steer(0));
        if (params_.mode == Mode::smooth) {
            own_ = 1 - own_;
            return 0;
        }
        using Chunk = RenewKey::Chunk;
        const auto chunks = static_cast<int>(tracker_.pyramid_bytes() / sizeof(Chunk));
        return on_.each(RenewKey::row_chunks, ceil_div(chunks, RenewKey::row_chunks),
                        RenewKey{history_.data(), reinterpret_cast<const Chunk*>(own),
                                 reinterpret_cast<Chunk*>(key), chunks});
    }

    int steer(int youngest) {
        youngest_ = youngest;
        oldest_ = min(oldest_ + 1, History::length - 1);
        tick_ = (tick_ + 1) % History::length;
        return params_.mode == Mode::lock ? run_steer<true>() : run_steer<false>();
    }

    template <bool locks>
    int run_steer() {
        return run_teams(on_, 1,
                         Steer<locks>{history_.data(), fit_.data(), measures(), params_.reach(),
                                      params_.delay, static_cast<float>(params_.crop), tick_,
                                      youngest_, oldest_});
    }

    int render_all(const Image& from, const Image& to) {
        for (int c = 0; c < 4; c++) {
            if (!format_.owns_plane(c))
                continue;
            Render job{from.data[c],
                       to.data[c],
                       from.pitch[c],
                       to.pitch[c],
                       from.component_width(c),
                       from.component_height(c),
                       format_.step(c),
                       format_};
            job.view = &history_.data()->view;
            const int log2[2] = {format_.log2_w(c), format_.log2_h(c)};
            const float siting[2] = {sampling_.chroma_x, sampling_.chroma_y};
            for (int axis = 0; axis < 2; axis++) {
                job.first[axis] = (0.5f + (log2[axis] ? siting[axis] : 0)) * spacing()[axis] -
                                  measures().extent[axis];
                job.spacing[axis] = spacing()[axis] * static_cast<float>(1 << log2[axis]);
                job.density[axis] = 1 / job.spacing[axis];
            }
            CF_TRY(render(on_, job));
        }
        return 0;
    }

    On& on_;
    Params params_;
    Size size_{};
    Format format_{};
    Sampling sampling_;
    int log2_shrink_ = 0;

    tracker::Tracker<On> tracker_;
    tracker::Pyramid pyramids_[2];
    int own_ = 0; // this frame's; the other is the key frame's
    Buffer<Match> matches_;
    Buffer<Trust> trusts_;
    Buffer<Fit> fit_;
    Buffer<History> history_;
    int tick_ = 0;
    int youngest_ = 0; // ages, as in Steer
    int oldest_ = -1;

    OwnedImage frames_[max_delay];
    int first_held_ = 0;
    int held_ = 0;
};

extern template class Stabilizer<Cpu>;

} // namespace cf::stabilize
