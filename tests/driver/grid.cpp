// SPDX-License-Identifier: LGPL-2.1-or-later
// Runs a launch block by block, and a block warp by warp.
//
// One fibre runs thread after thread until one of them has to wait. Only then does the next thread
// get a fibre of its own, so a kernel that never waits costs a function call a thread. Each warp
// runs as far ahead of the others as barriers allow, and the order of blocks, warps and lanes keeps
// changing, so that a missing barrier changes the result.
#include "grid.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <deque>
#include <numeric>
#include <optional>
#include <random>
#include <vector>

#include "crash_report.h"
#include "error.h"
#include "fibre.h"
#include "poison.h"

namespace cf::emulated {
namespace {

constexpr size_t warp_size = 32;
constexpr uint32_t absent_lane_value = 0x7FC5A5A5;

// Each mask has a bit a lane.
struct Warp {
    uint32_t live = 0;
    uint32_t started = 0;
    std::array<Place, warp_size> places{};
    std::array<Dim3, warp_size> indices{};
};

class Scheduler {
public:
    void run(const Launch& launch);

    // These are called by kernel threads.
    Handover stop_lane(uint32_t wait);
    [[noreturn]] void fail(Status status, const std::string& reason);
    [[nodiscard]] void* dynamic_shared() const { return dynamic_shared_; }

private:
    using Values = std::array<std::byte, warp_size * Shuffles::largest_value>;

    void run_block();
    void run_warp();
    void release_shuffle(size_t size);
    bool take_next_lane();
    [[nodiscard]] bool lane_has_started() const { return (warp_->started & lane_bit()) != 0; }
    static uint32_t lane_bit() { return 1U << shuffles.own_lane; }
    Place lane_place();
    Place idle_fibre();
    [[noreturn]] void abandon(Fault fault);
    [[noreturn]] static void run_threads(Arrival arrival);

    Launch launch_{};
    std::vector<Warp> warps_;
    Warp* warp_ = nullptr;
    // Of this pass over the warp: the lanes yet to run, and what the others wait for.
    uint32_t pending_ = 0;
    uint32_t common_wait_ = for_nothing;
    bool waits_differ_ = false;
    bool backwards_ = false;
    alignas(64) std::array<Values, 2> values_{};
    void* dynamic_shared_ = nullptr;
    std::optional<Fault> fault_;
    Place home_ = nullptr;
    std::deque<Fibre> fibres_;
    std::vector<Place> idle_fibres_;
    std::minstd_rand random_; // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must repeat
};

// Never destroyed: unmapping a thousand stacks would take longer than most tests.
Scheduler& scheduler = *new Scheduler; // NOLINT(cert-err58-cpp)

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
    shuffles = {values_[0].data(), values_[1].data(), 0};
    const size_t threads = volume(launch.block);
    warps_.resize((threads + warp_size - 1) / warp_size);
    for (size_t i = 0; i < threads; ++i) {
        warps_[i / warp_size].indices[i % warp_size] = position(i, launch.block);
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
    for (Warp& warp : warps_) {
        warp.live = ~0U;
        warp.started = 0;
    }
    warps_.back().live >>= warps_.size() * warp_size - volume(launch_.block);
    for (bool at_barrier = true; at_barrier;) {
        at_barrier = false;
        for (size_t i = 0; i < warps_.size(); ++i) {
            warp_ = &warps_[backwards_ ? warps_.size() - 1 - i : i];
            run_warp();
            at_barrier |= warp_->live != 0;
        }
    }
}

// Runs the warp until each of its lanes has returned or is at the block's barrier.
void Scheduler::run_warp() {
    do {
        pending_ = warp_->live;
        common_wait_ = for_nothing;
        waits_differ_ = false;
        if (take_next_lane()) {
            hand_over({lane_place(), &home_});
        }
        if (fault_) {
            abandon(*fault_);
        }
        if (waits_differ_) {
            abandon({Status::launch_failed,
                     "deadlock: the lanes of a warp wait at different barriers or shuffles"});
        }
        if (common_wait_ > for_shuffle) {
            release_shuffle(common_wait_ - for_shuffle);
        }
    } while (common_wait_ >= for_warp);
}

void Scheduler::release_shuffle(size_t size) {
    std::swap(shuffles.offered, shuffles.released);
    for (uint32_t absent = ~warp_->live; absent != 0; absent &= absent - 1) {
        auto* const value = shuffles.released + std::countr_zero(absent) * size;
        std::fill_n(reinterpret_cast<uint32_t*>(value), size / 4, absent_lane_value);
    }
}

inline bool Scheduler::take_next_lane() {
    if (pending_ == 0) {
        return false;
    }
    const size_t lane = backwards_ ? std::bit_width(pending_) - 1 : std::countr_zero(pending_);
    pending_ &= ~(1U << lane);
    shuffles.own_lane = lane;
    threadIdx = warp_->indices[lane];
    // A block's stacks do not fit the cache.
    const auto* const soon =
        static_cast<const char*>(warp_->places[(lane + (backwards_ ? -2 : 2)) % warp_size]);
    __builtin_prefetch(soon);
    __builtin_prefetch(soon + 64);
    return true;
}

inline Place Scheduler::lane_place() {
    return lane_has_started() ? warp_->places[shuffles.own_lane] : idle_fibre();
}

__attribute__((noinline)) Place Scheduler::idle_fibre() {
    if (idle_fibres_.empty()) {
        return fibres_.emplace_back(run_threads, fibres_.size()).start();
    }
    const Place place = idle_fibres_.back();
    idle_fibres_.pop_back();
    return place;
}

void Scheduler::run_threads(Arrival arrival) {
    note(arrival);
    Scheduler& self = scheduler;
    for (;;) {
        self.warp_->started |= lane_bit();
        self.launch_.kernel->run_thread(self.launch_.args);
        self.warp_->live &= ~lane_bit();
        if (!self.take_next_lane()) {
            hand_over({self.home_, &self.idle_fibres_.emplace_back()});
        } else if (self.lane_has_started()) {
            hand_over({self.lane_place(), &self.idle_fibres_.emplace_back()});
        }
    }
}

// Each lane hands over to the next, and the last to run_warp.
inline Handover Scheduler::stop_lane(uint32_t wait) {
    waits_differ_ |= common_wait_ != for_nothing && common_wait_ != wait;
    common_wait_ = wait;
    Place* const own = &warp_->places[shuffles.own_lane];
    return {take_next_lane() ? lane_place() : home_, own};
}

// An exception cannot leave a fibre, so run_warp throws it instead.
void Scheduler::fail(Status status, const std::string& reason) {
    fault_ = Fault{status, reason};
    hand_over({home_, &warp_->places[shuffles.own_lane]});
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

Handover stop_lane(uint32_t wait) {
    return scheduler.stop_lane(wait);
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

void* dynamic_shared() {
    return emulated::scheduler.dynamic_shared();
}

} // namespace cf
