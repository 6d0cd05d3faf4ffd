// SPDX-License-Identifier: LGPL-2.1-or-later
// What each fit says of the camera: a step along its path, a cut, or that it has not moved.
#pragma once

#include "filters/stabilize/math/fit.h"

namespace cf::stabilize {

struct Step {
    Matrix motion; // from the frame before
    float agreeing;
    unsigned shot; // changes at a cut
    unsigned run;  // changes there, and wherever else the motion is not known
};

// A camera that has stood still for so many frames is trusted to do so for so many more, while
// something large comes between it and the background.
constexpr int settling_frames = 8;
constexpr int trusting_frames = 90;

struct Camera {
    Step last;
    // Frames are compared with a key frame: the one before, or in `lock` an older one, since the
    // errors of single steps would add up.
    Matrix from_key;
    int key_age;
    float key_trust; // of the first comparison with it
    bool renews_key;

    float still_share;
    int still_frames;
    int trusted_frames;
    bool is_hidden;

    static CF_INLINE Camera at_start() {
        return {{identity(), 1, 0, 0}, identity(),      0,    0, true, 1,
                settling_frames,       trusting_frames, false};
    }

    CF_INLINE void advance(const Fit& fit, const Measures& measures, bool locks) {
        const bool is_lost = fit.is_blind || !(fit.agreeing >= 0.2f) || !is_plausible(fit.motion);
        const bool was_hidden = is_hidden;
        notice_hiding(fit, is_lost, measures.pixels_moved(fit.motion));

        const bool stays = is_lost || is_hidden;
        last.motion = stays ? identity() : normalised(product(fit.motion, inverse(from_key)));
        last.agreeing = fit.agreeing;
        last.shot += is_lost && !fit.is_blind;
        last.run += is_lost || (was_hidden && trusted_frames == 0);

        constexpr int oldest_key = 250;
        const Point strayed = farthest_move(fit.motion, measures.extent);
        key_trust = key_age == 0 ? fit.trust : key_trust;
        // What covers the key's background matches nothing there, so only a new key shows it come.
        const bool is_fixed = locks && trusted_frames > 0;
        renews_key = !locks || stays || fit.agreeing < 0.6f ||
                     (is_fixed && fit.trust < 0.75f * key_trust) ||
                     max(strayed[0], strayed[1]) > 0.12f || key_age == oldest_key;
        // Or the errors of a fixed camera's keys would add up to a move.
        if (is_fixed && renews_key &&
            measures.pixels_moved(stays ? from_key : fit.motion) <= least_motion)
            last.motion = normalised(inverse(from_key));
        from_key = renews_key ? identity() : fit.motion;
        key_age = renews_key ? 0 : key_age + 1;
    }

private:
    // It keeps all the arithmetic of the path finite.
    static CF_INLINE bool is_plausible(const Matrix& motion) {
        bool is_near = true;
        CF_UNROLL
        for (int i = 0; i < 9; i++)
            is_near &= abs(motion[i] - identity()[i]) < (i == 2 || i == 5 ? 1 : 0.25f);
        return is_near;
    }

    // What passes before a fixed camera covers the background by degrees. When the camera itself
    // starts to move, everything does at once.
    CF_INLINE void notice_hiding(const Fit& fit, bool is_lost, float pixels_moved) {
        if (is_lost) {
            trusted_frames = max(trusted_frames - 1, 0);
            return;
        }
        const bool sees_background = fit.still_share > 0.08f;
        const bool is_sudden = still_share - fit.still_share > 0.5f;
        still_share = fit.still_share;
        still_frames = still_share > 0.75f ? min(still_frames + 1, settling_frames) : 0;
        trusted_frames =
            still_frames == settling_frames ? trusting_frames : max(trusted_frames - 1, 0);
        if (is_sudden || !(sees_background || (is_hidden && pixels_moved > 1)))
            trusted_frames = 0;
        is_hidden = trusted_frames > 0 && pixels_moved > least_motion;
    }
};

} // namespace cf::stabilize
