// SPDX-License-Identifier: LGPL-2.1-or-later
// Runs a launch block by block, and a block warp by warp.
//
// One fibre runs thread after thread until one of them has to wait. Only then does the next thread
// get a fibre of its own, so a kernel that never waits costs a function call a thread. Each warp
// runs as far ahead of the others as barriers allow, and the order of blocks, warps and lanes keeps
// changing, so that a missing barrier changes the result.
#include "grid.h"

#include <link.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <deque>
#include <numeric>
#include <optional>
#include <random>
#include <vector>

#include "crash_report.h"
#include "error.h"
#include "fibre.h"

namespace cf::emulated {
namespace {

constexpr size_t warp_size = 32;
constexpr uint32_t absent_lane_value = 0x7FC5A5A5;

enum class State : uint8_t { unstarted, ready, at_barrier, at_sync_warp, at_shuffle, done };

struct Thread {
    Dim3 index{};
    State state = State::unstarted;
    uint32_t offered = 0;
    Fibre* fibre = nullptr;
};

class Scheduler {
public:
    void run(const Launch& launch);

    // These are called by kernel threads.
    void wait(State state, uint32_t offered);
    [[noreturn]] void fail(Status status, const std::string& reason);
    [[nodiscard]] uint32_t shuffled(int lane) const {
        return shuffled_[static_cast<size_t>(lane) % warp_size];
    }
    [[nodiscard]] void* dynamic_shared() const { return dynamic_shared_; }

private:
    void run_block();
    void run_warp();
    bool release_warp();
    Thread* next_lane();
    Fibre& next_fibre();
    [[noreturn]] void abandon(Fault fault);
    [[noreturn]] static void run_threads();

    Launch launch_{};
    std::vector<Thread> threads_;
    std::span<Thread> warp_;
    size_t lanes_visited_ = 0;
    Thread* current_ = nullptr;
    bool backwards_ = false;
    std::array<uint32_t, warp_size> shuffled_{};
    void* dynamic_shared_ = nullptr;
    std::optional<Fault> fault_;
    Fibre home_;
    std::deque<Fibre> fibres_;
    std::vector<Fibre*> idle_fibres_;
    std::minstd_rand random_; // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must repeat
};

// Never destroyed: unmapping a thousand stacks would take longer than most tests.
Scheduler& scheduler = *new Scheduler; // NOLINT(cert-err58-cpp)

// CF_SHARED variables are this library's only thread-local storage, so its whole segment can go.
void poison_static_shared() {
#ifndef CF_ADDRESS_SANITIZER
    CF_SHARED std::byte anchor;
    dl_iterate_phdr(
        [](dl_phdr_info* library, size_t, void* inside) {
            auto* start = static_cast<std::byte*>(library->dlpi_tls_data);
            for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
                if (segment.p_type == PT_TLS && start != nullptr && inside >= start &&
                    inside < start + segment.p_memsz) {
                    poison({start, segment.p_memsz});
                }
            }
            return 0;
        },
        &anchor);
#endif
}

size_t volume(Dim3 size) {
    return size_t{size.x} * size.y * size.z;
}

Dim3 position(size_t linear, Dim3 size) {
    return {static_cast<unsigned>(linear % size.x), static_cast<unsigned>(linear / size.x % size.y),
            static_cast<unsigned>(linear / size.x / size.y)};
}

void Scheduler::run(const Launch& launch) {
    const CrashReport crash_report(launch.kernel->name);
    const GuardedBuffer shared(launch.dynamic_shared_size, 16);
    launch_ = launch;
    dynamic_shared_ = shared.bytes().data();
    gridDim = launch.grid;
    blockDim = launch.block;
    threads_.resize(volume(launch.block));
    for (size_t i = 0; i < threads_.size(); ++i) {
        threads_[i].index = position(i, launch.block);
    }
    std::vector<size_t> blocks(volume(launch.grid));
    std::iota(blocks.begin(), blocks.end(), 0);
    std::shuffle(blocks.begin(), blocks.end(), random_);

    poison_static_shared();
    for (const size_t block : blocks) {
        blockIdx = position(block, launch.grid);
        backwards_ = !backwards_;
        poison(shared.bytes());
        run_block();
    }
    if (!shared.canaries_intact()) {
        abandon({Status::illegal_address, "wrote outside its dynamic shared memory"});
    }
}

void Scheduler::run_block() {
    for (Thread& thread : threads_) {
        thread.state = State::unstarted;
    }
    const size_t warps = (threads_.size() + warp_size - 1) / warp_size;
    for (bool at_barrier = true; at_barrier;) {
        for (size_t i = 0; i < warps; ++i) {
            const size_t first = (backwards_ ? warps - 1 - i : i) * warp_size;
            warp_ =
                std::span(threads_).subspan(first, std::min(warp_size, threads_.size() - first));
            run_warp();
        }
        at_barrier = false;
        for (Thread& thread : threads_) {
            if (thread.state == State::at_barrier) {
                thread.state = State::ready;
                at_barrier = true;
            }
        }
    }
}

// Runs the warp until each of its lanes has returned or is at the block's barrier.
void Scheduler::run_warp() {
    do {
        lanes_visited_ = 0;
        if (Fibre& first = next_fibre(); &first != &home_) {
            home_.switch_to(first);
        }
        if (fault_) {
            abandon(*fault_);
        }
    } while (release_warp());
}

Thread* Scheduler::next_lane() {
    while (lanes_visited_ < warp_.size()) {
        const size_t i = lanes_visited_++;
        Thread& thread = warp_[backwards_ ? warp_.size() - 1 - i : i];
        if (thread.state != State::done) {
            return &thread;
        }
    }
    return nullptr;
}

// Completes the warp-wide operation that the lanes wait at, if there is one.
bool Scheduler::release_warp() {
    State common = State::done;
    for (const Thread& thread : warp_) {
        if (thread.state == State::done) {
            continue;
        }
        if (common != State::done && thread.state != common) {
            abandon({Status::launch_failed,
                     "deadlock: the lanes of a warp wait at different barriers or shuffles"});
        }
        common = thread.state;
    }
    if (common == State::done || common == State::at_barrier) {
        return false;
    }
    shuffled_.fill(absent_lane_value);
    for (size_t lane = 0; lane < warp_.size(); ++lane) {
        if (Thread& thread = warp_[lane]; thread.state != State::done) {
            shuffled_[lane] = thread.offered;
            thread.state = State::ready;
        }
    }
    return true;
}

// Each lane hands over to the next, and the last to run_warp.
Fibre& Scheduler::next_fibre() {
    current_ = next_lane();
    if (current_ == nullptr) {
        return home_;
    }
    if (current_->state == State::unstarted) {
        if (idle_fibres_.empty()) {
            idle_fibres_.push_back(&fibres_.emplace_back(run_threads, fibres_.size()));
        }
        current_->fibre = idle_fibres_.back();
        idle_fibres_.pop_back();
    }
    threadIdx = current_->index;
    return *current_->fibre;
}

void Scheduler::run_threads() {
    Scheduler& self = scheduler;
    Fibre& own = *self.current_->fibre;
    for (;;) {
        self.launch_.kernel->run_thread(self.launch_.args);
        self.current_->state = State::done;
        self.idle_fibres_.push_back(&own);
        if (Fibre& next = self.next_fibre(); &next != &own) {
            own.switch_to(next);
        }
    }
}

__attribute__((always_inline)) inline void Scheduler::wait(State state, uint32_t offered) {
    current_->state = state;
    current_->offered = offered;
    Fibre& own = *current_->fibre;
    own.switch_to(next_fibre());
}

// An exception cannot leave a fibre, so run_warp throws it instead.
void Scheduler::fail(Status status, const std::string& reason) {
    fault_ = Fault{status, reason};
    current_->fibre->switch_to(home_);
    std::abort();
}

// Waiting threads are dropped with their stacks: kernels hold nothing that needs destroying.
void Scheduler::abandon(Fault fault) {
    fault_.reset();
    idle_fibres_.clear();
    fibres_.clear();
    fault.reason = std::string(launch_.kernel->name) + ", block (" + std::to_string(blockIdx.x) +
                   ", " + std::to_string(blockIdx.y) + ", " + std::to_string(blockIdx.z) +
                   "): " + fault.reason;
    throw Fault(std::move(fault));
}

} // namespace

void run_grid(const Launch& launch) {
    scheduler.run(launch);
}

void fail_misaligned(const void* address, size_t alignment) {
    // Static, because this stack is never unwound.
    static std::string reason;
    reason = "an access of " + std::to_string(alignment) + " bytes is misaligned by " +
             std::to_string(reinterpret_cast<uintptr_t>(address) % alignment);
    scheduler.fail(Status::misaligned_address, reason);
}

} // namespace cf::emulated

namespace cf {

using emulated::scheduler;
using emulated::State;

void sync_block() {
    scheduler.wait(State::at_barrier, 0);
}

void sync_warp() {
    scheduler.wait(State::at_sync_warp, 0);
}

uint32_t shuffle_bits(uint32_t value, int source_lane) {
    scheduler.wait(State::at_shuffle, value);
    return scheduler.shuffled(source_lane);
}

void* dynamic_shared() {
    return scheduler.dynamic_shared();
}

} // namespace cf
