// SPDX-License-Identifier: LGPL-2.1-or-later
// The driver's state, and the frame that every entry point runs in.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "emulated_device.h"
#include "error.h"
#include "guarded_buffer.h"
#include "ptx.h"
#include "settings.h"

namespace cf::emulated {

struct Context {
    int device;
    int references = 1;
    Status sticky_error = Status::success; // after a kernel fails, a context only reports that
};

struct Allocation {
    int device;
    GuardedBuffer buffer;
};

// Its image is the PTX itself.
struct Link {
    std::string ptx;
};

struct Module {
    const Context* context;
    Ptx ptx;
};

struct Function {
    const Module* module;
    const Kernel* kernel;
    Ptx::Entry entry;
};

struct Stream {
    const Context* context;
};

struct Event {
    std::chrono::steady_clock::time_point recorded;
};

// Owns the objects of one kind, so that a stale handle is caught and what is left can be counted.
template <typename T>
class Handles {
public:
    T* add(T object) {
        auto owned = std::make_unique<T>(std::move(object));
        T* handle = owned.get();
        live_.emplace(handle, std::move(owned));
        return handle;
    }

    T& at(const T* handle) const {
        const auto found = live_.find(handle);
        if (found == live_.end()) {
            throw Fault{Status::invalid_handle, "the handle was never made, or is destroyed"};
        }
        return *found->second;
    }

    void remove(const T* handle) { live_.erase(&at(handle)); }

    template <typename Predicate>
    void remove_if(Predicate matches) {
        std::erase_if(live_, [&](const auto& entry) { return matches(*entry.second); });
    }

    [[nodiscard]] size_t size() const { return live_.size(); }

private:
    std::map<const T*, std::unique_ptr<T>> live_;
};

class Driver {
public:
    Driver() = default;
    // Runs at exit: writes the report, and fails the process after a fault or a leak.
    ~Driver();
    Driver(const Driver&) = delete;
    Driver& operator=(const Driver&) = delete;

    using Body = std::function<void(Driver&)>;

    // Runs an entry point under the lock: counts it, fails it on request, and catches its errors.
    static Status call(const char* function, const Body& body);
    // The same, but a requested failure still releases the object: no caller could mend that leak.
    static Status release(const char* function, const Body& body);

    std::vector<Context*>& context_stack() { return context_stacks_[std::this_thread::get_id()]; }
    // Threads come and go, and what is left of them would count as the program's own growth.
    void pop_context() {
        context_stack().pop_back();
        std::erase_if(context_stacks_, [](const auto& entry) { return entry.second.empty(); });
    }
    // The current context, even if a kernel has failed in it.
    Context& current_context();
    Context& healthy_context();
    void check_device(int device) const;
    void check_stream(const Stream* stream);
    void check_canaries(const std::string& kernel_name) const;

    // Work here is done at once. On a GPU it stays queued until the thread waits for it.
    void note_launch(uint64_t kernel_threads);
    void note_load(size_t kernels, size_t ptx_bytes);
    void note_wait();
    void note_release();

    const Settings settings{};
    bool initialized = false;
    Handles<Context> contexts;
    Handles<Link> links;
    Handles<Module> modules;
    Handles<Function> functions;
    Handles<Stream> streams;
    Handles<Event> events;
    std::map<int, Context*> primary_contexts;
    std::map<int, unsigned> primary_flags;
    std::map<const std::byte*, std::unique_ptr<Allocation>> allocations;
    std::map<int, size_t> bytes_in_use;
    size_t peak_bytes = 0;

private:
    Status run(const char* function, const Body& body, bool releases);
    bool should_fail(const char* function);
    [[nodiscard]] size_t report_leaks() const;
    void write_report(size_t leaks);

    std::mutex lock_;
    std::map<std::thread::id, std::vector<Context*>> context_stacks_;
    std::map<std::string, uint64_t> calls_by_function_;
    std::set<std::thread::id> threads_with_queued_work_;
    uint64_t calls_ = 0;
    uint64_t kernel_threads_ = 0;
    uint64_t last_work_call_ = 0;
    uint64_t loaded_kernels_ = 0;
    uint64_t loaded_bytes_ = 0;
    uint64_t syncs_ = 0;
    uint64_t early_releases_ = 0;
    uint64_t default_stream_calls_ = 0;
    uint64_t candidates_for_failure_ = 0;
    uint64_t faults_ = 0;
    std::string failed_function_;
};

} // namespace cf::emulated
