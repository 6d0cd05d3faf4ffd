// SPDX-License-Identifier: LGPL-2.1-or-later
#include <cstdlib>

#include "bindings/c/catalogue.h"
#include "bindings/c/device.h"
#include "bindings/c/thread_pool.h"

namespace cf::api {
namespace {

Simd widest_simd() {
#if CF_X86
    if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vl"))
        return Simd::avx512;
    if (__builtin_cpu_supports("avx2"))
        return Simd::avx2;
#endif
    return Simd::baseline;
}

class Host final : public Device, private Cpu {
public:
    explicit Host(const Log& log) : Cpu(log) { allowed_simd = widest_simd(); }

private:
    bool is_host() const override { return true; }
    Processor& processor() override { return *this; }
    std::unique_ptr<Runner> runner_for(std::string_view name) override {
        return make_runner<Cpu>(name, *this);
    }

    bool suits(const Image& /*image*/) const override { return true; }
    int copy_strided(Size size, const CopyStrided& pass) override {
        return each(size.width, size.height, pass);
    }
    int lend(size_t bytes, void*& memory) override { return allocate(bytes, memory); }
    int take_back(void* memory) override { return release(memory); }

    int threads() const override { return threads_; }
    void execute(Task task, int jobs) override { run_jobs(task.run, task.shared, jobs); }

    int allocate(size_t bytes, void*& memory) override {
        constexpr size_t cache_line = 64;
        if (posix_memalign(&memory, cache_line, bytes) == 0)
            return 0;
        log().say(Severity::error, "There is no room for %zu bytes. Give smaller images.\n", bytes);
        return out_of_memory;
    }
    int release(void* memory) override {
        std::free(memory);
        return 0;
    }

    int threads_ = usable_threads();
};

} // namespace

std::unique_ptr<Device> open_host(const Log& log) {
    return std::make_unique<Host>(log);
}

} // namespace cf::api
