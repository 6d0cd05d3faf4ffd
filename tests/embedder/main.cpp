// SPDX-License-Identifier: LGPL-2.1-or-later
// An application that embeds libavfilter, for what the ffmpeg program cannot do: frames in its own
// surfaces, a stream of its own, and many graphs on several threads. harness/embedder.py runs it.
//
// It reads inN.raw for input N, may write outN.raw for graph N, and prints:
//   frames COUNT         that a graph gave, when it ends
//   memory HOST DEVICE   bytes in use, after each `probe` frames
#include <atomic>
#include <cstdio>
#include <future>

#include "graph.h"
#include "meter.h"

namespace cf::embedder {
namespace {

void run_graphs(const Arguments& arguments, Gpu* gpu, std::atomic<int>& started) {
    std::vector<Decoder> decoders;
    for (int input = 0; input < arguments.number("inputs"); ++input) {
        decoders.emplace_back(arguments, "in" + std::to_string(input) + ".raw", gpu);
    }
    const int frames = arguments.number("frames");
    const int probe = arguments.number("probe");
    for (int built = 0, sent = 0; built < arguments.number("graphs"); ++built) {
        const std::string path = "out" + std::to_string(started++) + ".raw";
        Graph graph(arguments, decoders, arguments.number("write") != 0 ? path : "");
        int received = 0;
        for (int index = 0; index <= frames; ++index) {
            for (size_t input = 0; input < decoders.size(); ++input) {
                graph.send(input, index < frames ? decoders[input].decode(index) : nullptr);
            }
            received += graph.receive_all();
            if (probe != 0 && index < frames && ++sent % probe == 0) {
                std::printf("memory %zu %zu\n", used_host_bytes(), used_device_bytes());
            }
        }
        std::printf("frames %d\n", received);
    }
}

void run(const Arguments& arguments) {
    const auto gpu = arguments.text("backend") == "cuda" ? std::make_unique<Gpu>() : nullptr;
    std::atomic<int> started = 0;
    std::vector<std::future<void>> threads(arguments.number("threads"));
    for (auto& thread : threads) {
        thread = std::async(std::launch::async, [&] { run_graphs(arguments, gpu.get(), started); });
    }
    for (auto& thread : threads) {
        thread.get();
    }
}

} // namespace
} // namespace cf::embedder

int main(int count, char** words) {
    try {
        cf::embedder::run(cf::embedder::Arguments({words + 1, words + count}));
    } catch (const std::exception& error) {
        (void)std::fprintf(stderr, "embedder: %s\n", error.what());
        return 1;
    }
}
