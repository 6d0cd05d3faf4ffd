// SPDX-License-Identifier: LGPL-2.1-or-later
// A small job with steps that depend on each other, written once for a thread block
// (cuda/common/block_team.h) and for one CPU thread. It has a Workspace, which its team shares, and
// run(team, workspace, index). All that lies outside the team's calls, every member does alike.
#pragma once

#include "filters/core/kernel.h"

namespace cf {

constexpr int team_threads = 512;

struct Solo {
    // Calls step(i) for each i below `count`. What it writes, the team can then read.
    template <class Step>
    CF_INLINE void each(int count, const Step& step) const {
        for (int i = 0; i < count; i++)
            step(i);
    }

    // Calls add(i, sums) for each i below `count`. Sums is a Vector of floats.
    template <class Sums, class Add>
    CF_INLINE Sums sum(int count, const Add& add) const {
        constexpr int batch = 64; // keeps rounding as small as in a block's tree of sums
        Sums total{};
        for (int first = 0; first < count; first += batch) {
            Sums sums{};
            for (int i = first; i < min(first + batch, count); i++)
                add(i, sums);
            total = total + sums;
        }
        return total;
    }

    CF_INLINE void increase(int& counter, int amount) const { counter += amount; }
};

// Runs a job `count` times, on a Cpu or a Gpu.
template <class On, class Job>
int run_teams(On& on, int count, const Job& job) {
    if constexpr (On::is_cpu) {
        on.parallel(count, [&](const auto& stripe) {
            typename Job::Workspace workspace;
            for (int index = stripe.begin; index < stripe.end; index++)
                job.run(Solo{}, workspace, index);
        });
        return 0;
    } else {
        return on.launch(kernel_for(job), {count}, {team_threads}, job);
    }
}

} // namespace cf

#define CF_DECLARE_TEAM_JOB(file, name, Job)                                                       \
    CF_DECLARE_KERNEL(file, name, Kernel<Job>);                                                    \
    inline const auto& kernel_for(const Job& /*job*/) {                                            \
        return kernel::name;                                                                       \
    }                                                                                              \
    static_assert(true)
