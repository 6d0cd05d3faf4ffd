// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "filters/core/team.h"
#include "filters/stabilize/math/render.h"

namespace cf::stabilize {

constexpr int render_columns = 64;
constexpr int render_thread_rows = 4;
constexpr int rows_per_thread = 4;

CF_DECLARE_PASS(stabilize_path, stabilize_take_matches, TakeMatches);
CF_DECLARE_TEAM_JOB(stabilize_path, stabilize_fit, FitMotion);
CF_DECLARE_TEAM_JOB(stabilize_path, stabilize_smooth, Steer<false>);
CF_DECLARE_TEAM_JOB(stabilize_path, stabilize_lock, Steer<true>);
CF_DECLARE_PASS(stabilize_path, stabilize_renew_key, RenewKey);
CF_DECLARE_KERNEL(stabilize_render, stabilize_render_8, Kernel<Render>);
CF_DECLARE_KERNEL(stabilize_render, stabilize_render_16, Kernel<Render>);
CF_DECLARE_KERNEL(stabilize_render, stabilize_render_float, Kernel<Render>);

} // namespace cf::stabilize
