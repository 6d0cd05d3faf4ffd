// SPDX-License-Identifier: LGPL-2.1-or-later
#include "jobs.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>

#include "graph.h"

namespace cf::bench {
namespace {

using Clock = std::chrono::steady_clock;

// Long enough for an idle GPU to raise its clock.
constexpr double warm_up_ms = 100;
constexpr size_t cpu_rotation = 8;

double milliseconds_since(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values.at(values.size() / 2);
}

// How many buffers of this size fill the L2 cache four times. The cap is for tiny frames.
size_t rotation(const Gpu& gpu, size_t bytes) {
    return std::clamp<size_t>(4 * gpu.cache_bytes() / bytes + 1, 2, 1024);
}

Frame software_frame(const RawVideo& video) {
    Frame frame = empty_frame();
    frame->format = av_get_pix_fmt(video.format.c_str());
    check(av_parse_video_size(&frame->width, &frame->height, video.size.c_str()), "parse the size");
    check(av_frame_get_buffer(frame.get(), 0), "make a frame of " + video.format);
    return frame;
}

size_t packed_size(const AVFrame& frame) {
    return static_cast<size_t>(av_image_get_buffer_size(static_cast<AVPixelFormat>(frame.format),
                                                        frame.width, frame.height, 1));
}

// Up to `limit` frames from the start of the file.
std::vector<Frame> read_frames(const RawVideo& video, size_t limit) {
    std::ifstream file(video.path, std::ios::binary);
    std::vector<uint8_t> packed(packed_size(*software_frame(video)));
    std::vector<Frame> frames;
    while (frames.size() < limit && file.read(reinterpret_cast<char*>(packed.data()),
                                              static_cast<std::streamsize>(packed.size()))) {
        AVFrame& frame = *frames.emplace_back(software_frame(video));
        const auto format = static_cast<AVPixelFormat>(frame.format);
        std::array<uint8_t*, 4> planes{};
        std::array<int, 4> pitches{};
        check(av_image_fill_arrays(planes.data(), pitches.data(), packed.data(), format,
                                   frame.width, frame.height, 1),
              "find the planes");
        av_image_copy2(frame.data, frame.linesize, planes.data(), pitches.data(), format,
                       frame.width, frame.height);
    }
    if (frames.empty()) {
        throw std::runtime_error("cannot read a whole frame from " + video.path);
    }
    return frames;
}

// A filter may delay frames, and does less work until the first comes out.
void step_until_output(Graph& graph) {
    constexpr int longest_delay = 200;
    for (int steps = 0; !graph.has_output(); ++steps) {
        if (steps > longest_delay) {
            throw std::runtime_error("the graph gave no frame");
        }
        graph.step();
    }
}

Figures time_steps(const Gpu& gpu, const std::function<void()>& step, size_t buffers,
                   size_t count) {
    const auto mean_ms = [&](size_t steps) {
        const auto start = Clock::now();
        for (size_t i = 0; i < steps; ++i) {
            step();
        }
        gpu.wait();
        return milliseconds_since(start) / static_cast<double>(steps);
    };
    // The first round fills the pools.
    mean_ms(buffers + 2);
    for (const auto start = Clock::now(); milliseconds_since(start) < warm_up_ms;) {
        mean_ms(buffers);
    }
    return {{"ms", median(gpu.time_each(step, count))}, {"wall_ms", mean_ms(count)}};
}

Figures time_by_clock(const std::function<void()>& step, size_t warm_up_steps, size_t count) {
    for (size_t i = 0; i < warm_up_steps; ++i) {
        step();
    }
    std::vector<double> times(count);
    for (double& time : times) {
        const auto start = Clock::now();
        step();
        time = milliseconds_since(start);
    }
    return {{"ms", median(times)}};
}

} // namespace

Figures time_on_gpu(const Gpu& gpu, const GraphJob& job) {
    const size_t buffers = rotation(gpu, packed_size(*software_frame(job.inputs.at(0))));
    std::vector<std::vector<Frame>> inputs;
    for (const RawVideo& video : job.inputs) {
        inputs.push_back(gpu.upload(read_frames(video, buffers), buffers));
    }
    Graph graph(job.graph, std::move(inputs), 1);
    step_until_output(graph);
    Figures figures = time_steps(
        gpu, [&] { graph.step(); }, buffers, job.frames);
    figures["rotation"] = static_cast<double>(buffers);

    const auto free_before = static_cast<double>(gpu.free_bytes());
    graph.free_filters();
    figures["scratch_bytes"] = static_cast<double>(gpu.free_bytes()) - free_before;
    return figures;
}

Figures time_first_frames(const Gpu& gpu, const GraphJob& job) {
    std::vector<std::vector<Frame>> inputs;
    for (const RawVideo& video : job.inputs) {
        inputs.push_back(gpu.upload(read_frames(video, 1), 2));
    }
    gpu.wait();
    const auto start = Clock::now();
    Graph graph(job.graph, std::move(inputs), 1);
    for (size_t i = 0; i < job.frames; ++i) {
        graph.step();
    }
    step_until_output(graph);
    gpu.wait();
    return {{"ms", milliseconds_since(start)}};
}

Figures time_copy(const Gpu& gpu, size_t bytes, size_t count) {
    const size_t pairs = rotation(gpu, bytes);
    std::vector<std::shared_ptr<void>> buffers(2 * pairs);
    std::generate(buffers.begin(), buffers.end(), [&] { return gpu.allocate(bytes); });
    size_t next = 0;
    const auto step = [&] {
        gpu.copy(buffers[pairs + next].get(), buffers[next].get(), bytes);
        next = (next + 1) % pairs;
    };
    return time_steps(gpu, step, pairs, count);
}

Figures time_on_cpu(const GraphJob& job, int threads) {
    std::vector<std::vector<Frame>> inputs;
    for (const RawVideo& video : job.inputs) {
        inputs.push_back(read_frames(video, cpu_rotation));
    }
    const size_t warm_up_steps = inputs.at(0).size() + 2;
    Graph graph(job.graph, std::move(inputs), threads);
    step_until_output(graph);
    return time_by_clock([&] { graph.step(); }, warm_up_steps, job.frames);
}

Figures time_copy_on_cpu(size_t bytes, size_t count) {
    const std::vector<uint8_t> source(bytes, 1);
    std::array destinations{source, source};
    const auto step = [&] {
        std::memcpy(destinations[0].data(), source.data(), bytes);
        destinations[0].swap(destinations[1]);
    };
    return time_by_clock(step, destinations.size(), count);
}

} // namespace cf::bench
