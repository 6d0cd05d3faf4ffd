// SPDX-License-Identifier: LGPL-2.1-or-later
// From the camera's steps to each frame's view: the mapping from the steady picture to the input.
#pragma once

#include "filters/stabilize/math/camera.h"

namespace cf::stabilize {

constexpr int max_delay = 120;
constexpr int stages = 4;
// The crop is the most that was needed over so many frames, smoothed over so many each way.
constexpr int crop_hold = 90;
constexpr int crop_ramp = 12;

// How many frames each stage looks at, on each side.
struct Reach {
    int earlier[stages];
    int later[stages];
};

struct View {
    Matrix mapping;
    float crop; // at 0, the frame passes through
};

// All that is kept of the last frames, in rings.
struct History {
    static constexpr int length = 512;

    Camera camera;
    Step steps[length];
    Matrix views[stages][length];
    float needs[length]; // of crop
    Matrix locked_view;
    View view;
};

// Keeps the corners of the cropped view within `share` of the margin. What is not a shift may take
// `turn` of that.
CF_INLINE Matrix confined(const Matrix& any_view, Point extent, float crop, float share,
                          float turn) {
    const Matrix view = normalised(any_view);
    const Point inner = extent * (1 - crop), room = extent * (crop * share);
    Point shift{{view[2], view[5]}};
    Matrix rest = product(translation(shift * -1), view) - identity();

    constexpr float most_stretch = 0.011f; // each axis gains or loses this
    const float stretch = (rest[0] - rest[4]) / 2, shear = (rest[1] + rest[3]) / 2;
    const float surplus = saturate(
        1 - most_stretch * fast_reciprocal_sqrt(stretch * stretch + shear * shear + 1e-12f));
    rest = rest - Matrix{{stretch, shear, 0, shear, -stretch}} * surplus;

    const Point moved = farthest_move(identity() + rest, inner);
    rest = identity() + rest * min(1.0f, turn * min(room[0] / (moved[0] + 1e-12f),
                                                    room[1] / (moved[1] + 1e-12f)));
    CF_UNROLL
    for (int i = 0; i < 8; i++) {
        const int axis = i % 2;
        const Point at = corner(inner, i / 2);
        const float move = move_of(rest, at)[axis];
        shift[axis] = at[axis] > 0 ? min(shift[axis], room[axis] - move)
                                   : max(shift[axis], -room[axis] - move);
    }
    return product(translation(shift), rest);
}

// Like Hann's window: 1 at 0, and 0 just past `reach`.
class Bell {
public:
    CF_INLINE explicit Bell(int reach) : step_(1 / static_cast<float>(reach + 1)) {}

    CF_INLINE float operator()(float offset) const {
        const float x = offset * step_;
        return (1 - x * x) * (1 - x * x);
    }

private:
    float step_;
};

// A team's job for each tick: a frame has come, or the stream has ended and one is let go. Each
// stage finishes the one frame whose later neighbours it now has. Frames are named by their age.
template <bool locks>
struct Steer {
    struct Workspace {
        float needs[crop_hold + 3 * crop_ramp + 1];
    };

    History* history;
    const Fit* fit;
    Measures measures;
    Reach reach;
    int delay;
    float crop;
    int tick;     // modulo the rings' length
    int youngest; // above 0 once the stream has ended
    int oldest;   // that the rings hold

    CF_INLINE int slot(int age) const { return (tick - age) & (History::length - 1); }
    CF_INLINE const Step& step(int age) const { return history->steps[slot(age)]; }
    CF_INLINE bool exists(int age) const { return age >= youngest && age <= oldest; }

    // How many frames on each side, up to a limit, belong to this one's run.
    template <class Team>
    CF_INLINE Vector<int, 2> span_of(const Team& team, int age, int earlier, int later) const {
        const Point counts = team.template sum<Point>(earlier + later + 1, [&](int i, Point& sums) {
            const int other = age + earlier - i;
            if (exists(other) && step(other).run == step(age).run)
                sums = sums + Point{{other > age ? 1.0f : 0.0f, other < age ? 1.0f : 0.0f}};
        });
        return {{static_cast<int>(counts[0]), static_cast<int>(counts[1])}};
    }

    // How far this frame lies from a line through the path that the stages before have left. That
    // is a weighted sum of steps, so the path itself, which grows without end, is never formed.
    template <class Team>
    CF_INLINE Matrix wobble(const Team& team, int stage, int age) const {
        const auto [earlier, later] =
            span_of(team, age, reach.earlier[stage], reach.later[stage]).value;
        const int steps = earlier + later, before = earlier;
        const Bell rising(reach.earlier[stage]), falling(reach.later[stage]);
        // The ninth entry of a logarithm is 0, so that place sums how well the steps' cells agree.
        constexpr int agreeing = 8;
        Matrix d = team.template sum<Matrix>(steps < 2 ? 0 : steps, [&](int i, Matrix& sum) {
            Vector<float, 3> all{}, part{}; // the window's moments, and those up to this step
            CF_UNROLL_BY(4)
            for (int n = 0; n <= steps; n++) {
                const auto x = static_cast<float>(n - before);
                all = all + Vector<float, 3>{{1, x, x * x}} * (n < before ? rising : falling)(x);
                part = n == i ? all : part;
            }
            const float share =
                (part[0] * all[2] - part[1] * all[1]) / (all[0] * all[2] - all[1] * all[1]);
            const int to = age + before - i - 1;
            Matrix motion = step(to).motion;
            if (stage > 0) {
                const Matrix* const views = history->views[stage - 1];
                motion = product(inverse(views[slot(to)]), product(motion, views[slot(to + 1)]));
            }
            sum = sum + logarithm(motion) * (i < before ? share : share - 1);
            sum[agreeing] += step(to).agreeing;
        });
        const float agreement = d[agreeing] / (static_cast<float>(steps) + 1e-3f);
        d[agreeing] = 0;
        // Where things move by their depth, as from a car, no plane fits, and only the fit's shift
        // and turn are the camera's.
        const float turn = (d[3] - d[1]) / 2;
        const Matrix rigid{{0, -turn, d[2], turn, 0, d[5]}};
        return rigid + (d - rigid) * saturate((agreement - 0.65f) / 0.2f);
    }

    // As a share of the sides; nothing for a wobble that nobody would see.
    CF_INLINE float need_of(const Matrix& view) const {
        const Point moved = farthest_move(view, measures.extent);
        const float need = min(1.3f * max(moved[0], moved[1] / measures.extent[1]), crop);
        return measures.pixels_moved(view) > 1 ? need : 0;
    }

    template <class Team>
    CF_INLINE void smooth(const Team& team) const {
        CF_NO_UNROLL
        for (int stage = 0, age = 0; stage < stages; stage++) {
            age += reach.later[stage];
            if (!exists(age))
                continue;
            const Matrix change = exponential(wobble(team, stage, age));
            team.each(1, [&](int) {
                const Matrix so_far = stage > 0 ? history->views[stage - 1][slot(age)] : identity();
                // The wide stages leave some margin for the fine ones.
                const float share = min(0.6f + 0.2f * static_cast<float>(stage), 1.0f);
                const Matrix view =
                    confined(product(so_far, change), measures.extent, crop, share, 0.5f);
                history->views[stage][slot(age)] = view;
                if (stage == 0)
                    history->needs[slot(age)] = need_of(view);
            });
        }
    }

    // The first stage, in `lock`: a shot starts at its mean, and then only the margin moves it.
    template <class Team>
    CF_INLINE void lock(const Team& team) const {
        team.each(1, [&](int) {
            if (!exists(0))
                return;
            // Where the camera points, as seen from its shot's first frame. It says when to crop.
            const bool begins = oldest == 0 || step(0).shot != step(1).shot;
            const Matrix pose =
                begins ? identity()
                       : normalised(product(step(0).motion, history->views[0][slot(1)]));
            const bool has_moved =
                !begins && (history->needs[slot(1)] > 0 || measures.pixels_moved(pose) > 0.5f);
            history->views[0][slot(0)] = has_moved ? identity() : pose;
            history->needs[slot(0)] = has_moved ? crop : 0;
        });
        if (!exists(delay))
            return;
        const bool begins = oldest == delay || step(delay).shot != step(delay + 1).shot;
        const int later = begins ? span_of(team, delay, 0, delay)[1] : 0;
        const Matrix from_mean = team.template sum<Matrix>(later, [&](int i, Matrix& sum) {
            sum = sum + logarithm(step(delay - 1 - i).motion) *
                            (static_cast<float>(i - later) / static_cast<float>(later + 1));
        });
        team.each(1, [&](int) {
            const Matrix view =
                begins ? exponential(from_mean) : product(step(delay).motion, history->locked_view);
            history->locked_view = confined(view, measures.extent, crop, 1, 0.75f);
        });
    }

    // Of the frame that is due: the most that its shot needs round it, smoothed.
    template <class Team>
    CF_INLINE float crop_due(const Team& team, Workspace& shared) const {
        const int ahead = min(delay - (locks ? 0 : reach.later[0]), 2 * crop_ramp);
        const int ramp_ahead = ahead / 2, first = delay - ahead;
        constexpr int taps = 2 * crop_ramp + 1;
        const int held = crop_hold + ahead - ramp_ahead + 1;
        team.each(taps + held - 1, [&](int i) {
            const bool counts = exists(first + i) && step(first + i).shot == step(delay).shot;
            shared.needs[i] = counts ? history->needs[slot(first + i)] : -1;
        });
        const Point sums = team.template sum<Point>(taps, [&](int tap, Point& into) {
            float most = -1;
            for (int i = tap; i < tap + held; i++)
                most = max(most, shared.needs[i]);
            // A tap from before the shot has no say.
            const int age = delay - ramp_ahead + tap;
            if (age <= delay || (exists(age) && step(age).shot == step(delay).shot))
                into =
                    into + Point{{most, 1}} * Bell(crop_ramp)(static_cast<float>(tap - crop_ramp));
        });
        return min(sums[0] / sums[1], crop);
    }

    template <class Team>
    CF_INLINE void run(const Team& team, Workspace& shared, int /*index*/) const {
        team.each(youngest == 0 ? 1 : 0, [&](int) {
            Camera camera = oldest == 0 ? Camera::at_start() : history->camera;
            if (oldest > 0)
                camera.advance(*fit, measures, locks);
            history->camera = camera;
            history->steps[slot(0)] = camera.last;
        });
        if constexpr (locks)
            lock(team);
        else
            smooth(team);
        if (!exists(delay))
            return;
        const float due = crop_due(team, shared);
        team.each(1, [&](int) {
            const Matrix& steady =
                locks ? history->locked_view : history->views[stages - 1][slot(delay)];
            const Matrix zoom{{1 - due, 0, 0, 0, 1 - due, 0, 0, 0, 1}};
            history->view = {due > 0 ? product(confined(steady, measures.extent, due, 1, 1), zoom)
                                     : identity(),
                             due};
        });
    }
};

// A pass over the words of a pyramid.
struct RenewKey {
    struct alignas(16) Chunk {
        uint64_t words[2];
    };
    static constexpr int row_chunks = 32;

    const History* history;
    const Chunk* own;
    Chunk* key;
    int chunks;

    CF_INLINE void operator()(int x, int y) const {
        if (const int i = y * row_chunks + x; i < chunks && history->camera.renews_key)
            key[i] = own[i];
    }
};

} // namespace cf::stabilize
