// SPDX-License-Identifier: LGPL-2.1-or-later
// The threads of a block as the team of filters/core/team.h.
#pragma once

#include "cuda/common/entry.h"
#include "cuda/common/reduce.h"
#include "filters/core/team.h"

namespace cf {

struct BlockTeam {
    template <class Step>
    CF_DEVICE void each(int count, const Step& step) const {
        sync_block(); // others may still be reading what this overwrites
        CF_NO_UNROLL
        for (int i = thread_x(); i < count; i += team_threads)
            step(i);
        sync_block();
    }

    template <class Sums, class Add>
    CF_DEVICE Sums sum(int count, const Add& add) const {
        constexpr int warps = team_threads / warp_size;
        CF_SHARED Sums of_warp[warps];
        CF_SHARED Sums total;
        Sums sums{};
        CF_NO_UNROLL
        for (int i = thread_x(); i < count; i += team_threads)
            add(i, sums);
        sums = reduce_warp(sums, [](const Sums& a, const Sums& b) { return a + b; });
        if (lane() == 0)
            of_warp[thread_x() / warp_size] = sums;
        each(words_in<Sums>, [&](int i) {
            float sum = 0;
            for (const Sums& part : of_warp)
                sum += part[i];
            total[i] = sum;
        });
        return total;
    }

    CF_DEVICE void increase(int& counter, int amount) const {
#if CF_GPU
        asm volatile("red.add.s32 [%0], %1;" ::"l"(&counter), "r"(amount) : "memory");
#else
        counter += amount;
#endif
    }
};

} // namespace cf

// A block for each run of the job.
#define CF_TEAM_KERNEL(name)                                                                       \
    CF_KERNEL(name, team_threads) {                                                                \
        CF_SHARED CF_ARGS_OF(name)::Workspace workspace;                                           \
        args.run(BlockTeam{}, workspace, block_x());                                               \
    }
