// SPDX-License-Identifier: LGPL-2.1-or-later
// Runs one named scenario on the driver, sound or with a planted fault, and prints what it saw.
// test_driver.py holds what each must lead to.
#include <array>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "api.h"
#include "emulated_device.h"

namespace cf::emulated {
namespace {

constexpr unsigned threads = 96;
constexpr size_t buffer_size = threads * sizeof(uint32_t);

struct Args {
    uint32_t* out;
    int n;
};

CF_ENTRY(store_at, Args, threads) {
    args.out[args.n] = 1;
}

CF_ENTRY(load_at, Args, threads) {
    args.out[0] = args.out[args.n];
}

CF_ENTRY(store_block_index, Args, threads) {
    if (threadIdx.x == 0) {
        args.out[1 + args.out[0]++] = blockIdx.x;
    }
}

CF_ENTRY(mirror, Args, threads) {
    CF_SHARED std::array<uint32_t, threads> values;
    values[threadIdx.x] = threadIdx.x;
    if (args.n != 0) {
        sync_block();
    }
    args.out[threadIdx.x] = values[threads - 1 - threadIdx.x];
}

CF_ENTRY(sum_each_warp, Args, threads) {
    uint32_t sum = threadIdx.x;
    for (unsigned step = 16; step > 0; step /= 2) {
        sum += shuffle_bits(sum, static_cast<int>(threadIdx.x ^ step));
    }
    args.out[threadIdx.x] = sum;
}

CF_ENTRY(shuffle_after_returns, Args, threads) {
    if (threadIdx.x % 4 == 3) {
        return;
    }
    sync_block();
    args.out[threadIdx.x] = shuffle_bits(threadIdx.x, 1);
}

CF_ENTRY(shuffle_a_pair, Args, threads) {
    if (threadIdx.x % 32 != 5) {
        const std::array<uint32_t, 2> pair{threadIdx.x, 1000};
        const auto next = shuffle(pair, static_cast<int>(threadIdx.x) + 1);
        args.out[threadIdx.x] = next[0] + next[1];
    }
}

CF_ENTRY(index_own_array, Args, threads) {
    std::array<uint32_t, 4> own{};
    sync_block();
    args.out[0] = own[args.n];
}

CF_ENTRY(diverge, Args, threads) {
    if (threadIdx.x != 5) {
        shuffle_bits(0, 0);
    } else if (args.n == 0) {
        sync_block();
    } else {
        sync_warp();
    }
}

CF_ENTRY(index_shared_array, Args, threads) {
    CF_SHARED std::array<uint32_t, threads> values;
    args.out[threadIdx.x] = values[threadIdx.x + args.n];
    values[threadIdx.x] = 0;
}

CF_ENTRY(swap_dynamic_shared, Args, threads) {
    auto* shared = static_cast<uint32_t*>(dynamic_shared());
    args.out[blockIdx.x] = shared[0];
    shared[args.n] = 0;
}

CF_ENTRY(misalign, Args, threads) {
    require_aligned(args.out + args.n, 16);
}

CF_ENTRY(absent_from_ptx, Args, threads) {}

CF_ENTRY(other_size_on_device, int, threads) {}

std::string module_text() {
    std::string text = ".version 7.0\n.target sm_61\n.shared .align 4 .b8 tile[1024];\n";
    for (const std::string name :
         {"store_at", "load_at", "store_block_index", "mirror", "sum_each_warp",
          "shuffle_after_returns", "shuffle_a_pair", "index_own_array", "index_shared_array",
          "diverge", "swap_dynamic_shared", "misalign", "other_size_on_device", "stock"}) {
        text += ".visible .entry " + name + "(.param .align 8 .b8 args[16]) {";
        text += name == "mirror" ? "mov.u32 %r1, tile; }\n" : "}\n";
    }
    return text;
}

bool succeeded(Status status) {
    const char* name = nullptr;
    cuGetErrorName(status, &name);
    if (status != Status::success) {
        std::printf("%s\n", name);
    }
    return status == Status::success;
}

struct Shape {
    unsigned blocks = 1;
    unsigned block_threads = threads;
    unsigned shared_size = 0;
};

using Words = std::array<uint32_t, threads>;

// A context with the module and one buffer.
class Gpu {
public:
    explicit Gpu(int device) {
        cuInit(0);
        cuCtxCreate_v2(&context_, 0, device);
        succeeded(cuModuleLoadData(&module_, module_text().c_str()));
        succeeded(cuMemAlloc_v2(&buffer_, buffer_size));
    }
    ~Gpu() {
        if (buffer_ != nullptr) {
            cuMemFree_v2(buffer_);
        }
        if (module_ != nullptr) {
            cuModuleUnload(module_);
        }
        cuCtxDestroy_v2(context_);
    }
    Gpu(const Gpu&) = delete;
    Gpu& operator=(const Gpu&) = delete;

    [[nodiscard]] void* buffer() const { return buffer_; }

    void launch(const char* name, int n = 0, Shape shape = {}) const {
        Function* function = nullptr;
        Args args{static_cast<uint32_t*>(buffer_), n};
        void* parameter = &args;
        if (succeeded(cuModuleGetFunction(&function, module_, name))) {
            succeeded(cuLaunchKernel(function, shape.blocks, 1, 1, shape.block_threads, 1, 1,
                                     shape.shared_size, nullptr, &parameter, nullptr));
        }
    }

    [[nodiscard]] Words words() const {
        Words words{};
        succeeded(cuMemcpyDtoH_v2(words.data(), buffer_, buffer_size));
        return words;
    }

    void print() const {
        for (const uint32_t word : words()) {
            std::printf("%u ", word);
        }
    }

private:
    Context* context_ = nullptr;
    Module* module_ = nullptr;
    void* buffer_ = nullptr;
};

void launch_from_many_threads(const Gpu& gpu) {
    gpu.launch("mirror", 1);
    const Words expected = gpu.words();
    std::array<int, 4> matches{};
    std::vector<std::jthread> workers;
    workers.reserve(matches.size());
    for (int& count : matches) {
        workers.emplace_back([&] {
            const Gpu own(1);
            for (int i = 0; i < 50; ++i) {
                own.launch("mirror", 1, {.blocks = 20});
                count += own.words() == expected ? 1 : 0;
            }
        });
    }
    workers.clear();
    std::printf("%d", matches[0] + matches[1] + matches[2] + matches[3]);
}

using Scenario = std::function<void(const Gpu&)>;

Scenario launching(const char* name, int n = 0, Shape shape = {}) {
    return [=](const Gpu& gpu) {
        gpu.launch(name, n, shape);
        gpu.print();
    };
}

std::map<std::string, Scenario> scenarios() {
    constexpr unsigned max_shared = 48 << 10;
    return {
        {"nothing", [](const Gpu&) {}},
        {"fresh_memory", [](const Gpu& gpu) { gpu.print(); }},
        {"barrier", launching("mirror", 1, {.shared_size = max_shared - 1024})},
        {"missing_barrier", launching("mirror", 0)},
        {"shuffle", launching("sum_each_warp")},
        {"early_returns", launching("shuffle_after_returns")},
        {"fresh_static_shared", launching("index_shared_array")},
        {"read_past_shared_array", launching("index_shared_array", 1)},
        {"fresh_dynamic_shared", launching("swap_dynamic_shared", 0, {threads, 1, 4})},
        {"block_order",
         [](const Gpu& gpu) {
             cuMemsetD8Async(gpu.buffer(), 0, buffer_size, nullptr);
             launching("store_block_index", 0, {.blocks = threads - 1})(gpu);
         }},
        {"host_threads", launch_from_many_threads},
        {"write_past_end", launching("store_at", threads)},
        {"write_before_start", launching("store_at", -1)},
        {"read_past_end", launching("load_at", 128)},
        {"write_past_dynamic_shared", launching("swap_dynamic_shared", 1, {.shared_size = 4})},
        {"shuffle_a_pair", launching("shuffle_a_pair")},
        {"read_past_own_array", launching("index_own_array", 4)},
        {"barrier_against_shuffle", launching("diverge", 0)},
        {"warp_barrier_against_shuffle", launching("diverge", 1)},
        {"misaligned", launching("misalign", 1)},
        {"too_much_shared", launching("mirror", 1, {.shared_size = max_shared - 1023})},
        {"too_many_threads", launching("mirror", 1, {.block_threads = threads + 1})},
        {"empty_grid", launching("mirror", 1, {.blocks = 0})},
        {"absent_from_ptx", launching("absent_from_ptx")},
        {"other_size_on_device", launching("other_size_on_device")},
        {"stock_kernel", launching("stock")},
        {"copy_past_end",
         [](const Gpu& gpu) {
             succeeded(cuMemsetD8Async(gpu.buffer(), 0, buffer_size + 1, nullptr));
         }},
        {"copy_on_other_device",
         [](const Gpu& gpu) {
             const Gpu other(1);
             succeeded(cuMemcpyDtoD_v2(other.buffer(), gpu.buffer(), 4));
         }},
        {"launch_in_other_context",
         [](const Gpu& gpu) {
             const Gpu other(0);
             gpu.launch("mirror", 1);
         }},
        {"no_context",
         [](const Gpu& gpu) { std::jthread([&] { gpu.launch("mirror", 1); }).join(); }},
        {"double_free", [](const Gpu& gpu) { cuMemFree_v2(gpu.buffer()); }},
        {"host_leak", [](const Gpu&) { std::jthread([] { std::puts(strdup("lost")); }).join(); }},
        {"leak",
         [](const Gpu&) {
             void* leaked = nullptr;
             cuMemAlloc_v2(&leaked, 1);
         }},
    };
}

} // namespace
} // namespace cf::emulated

int main(int argc, char** argv) {
    const auto scenarios = cf::emulated::scenarios();
    const auto scenario = scenarios.find(argc == 2 ? argv[1] : "");
    if (scenario == scenarios.end()) {
        (void)std::fputs("usage: planted_faults SCENARIO\n", stderr);
        return 2;
    }
    scenario->second(cf::emulated::Gpu(0));
}
