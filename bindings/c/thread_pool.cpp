// SPDX-License-Identifier: LGPL-2.1-or-later
#include "bindings/c/thread_pool.h"

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <mutex>

#include <pthread.h>
#include <sched.h>

namespace cf::api {
namespace {

struct Batch {
    void (*run)(const void* shared, int job);
    const void* shared;
    int jobs;
    int started = 0;
    int ended = 0;
    Batch* next = nullptr;
};

class Pool {
public:
    void run(Batch& batch) {
        std::unique_lock lock(mutex_);
        grow_to(batch.jobs - 1);
        batch.next = waiting_;
        waiting_ = &batch;
        has_work_.notify_all();
        while (batch.started < batch.jobs)
            run_one(batch, lock);
        has_ended_.wait(lock, [&] { return batch.ended == batch.jobs; });
    }

private:
    // If the system refuses a thread, the others do its share.
    void grow_to(int count) {
        const auto serve = [](void* pool) -> void* { static_cast<Pool*>(pool)->serve(); };
        for (pthread_t thread;
             threads_ < count && pthread_create(&thread, nullptr, serve, this) == 0; threads_++)
            pthread_detach(thread);
    }

    [[noreturn]] void serve() {
        for (std::unique_lock lock(mutex_);;) {
            has_work_.wait(lock, [&] { return waiting_ != nullptr; });
            run_one(*waiting_, lock);
        }
    }

    void run_one(Batch& batch, std::unique_lock<std::mutex>& lock) {
        const int job = batch.started++;
        if (batch.started == batch.jobs) {
            Batch** link = &waiting_;
            while (*link != &batch)
                link = &(*link)->next;
            *link = batch.next;
        }
        lock.unlock();
        batch.run(batch.shared, job);
        lock.lock();
        if (++batch.ended == batch.jobs)
            has_ended_.notify_all();
    }

    std::mutex mutex_;
    std::condition_variable has_work_, has_ended_;
    Batch* waiting_ = nullptr; // those with jobs that no thread has started
    int threads_ = 0;
};

// It is never destroyed, since its threads outlive main. A forked child has none, and starts anew.
Pool& pool() {
    static Pool* current = [] {
        pthread_atfork(nullptr, nullptr, [] { current = new Pool; });
        return new Pool;
    }();
    return *current;
}

} // namespace

int usable_threads() {
    constexpr long most = 64;
    const char* const given = std::getenv("CLEARFRAME_THREADS");
    long count = given ? std::strtol(given, nullptr, 10) : 0;
    if (cpu_set_t cores; count <= 0 && sched_getaffinity(0, sizeof cores, &cores) == 0)
        count = CPU_COUNT(&cores);
    return static_cast<int>(std::clamp(count, 1L, most));
}

void run_jobs(void (*run)(const void* shared, int job), const void* shared, int jobs) {
    Batch batch{run, shared, jobs};
    if (jobs > 1)
        pool().run(batch);
    else if (jobs == 1)
        run(shared, 0);
}

} // namespace cf::api
