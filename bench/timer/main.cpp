// SPDX-License-Identifier: LGPL-2.1-or-later
// Times filter graphs. Each line of standard input is a job, with tabs between its fields:
//
//   device
//   copy  COUNT  BYTES
//   memcpy  COUNT  BYTES
//   gpu   COUNT  GRAPH  FILE SIZE FORMAT [FILE SIZE FORMAT ...]
//   first COUNT  GRAPH  FILE SIZE FORMAT [...]
//   cpu   COUNT  THREADS  GRAPH  FILE SIZE FORMAT [...]
//
// Each gets one line of JSON. All share one CUDA context, which is slow to make. A job that fails
// ends the program, because the context may be spoilt.
#include <iomanip>
#include <iostream>
#include <optional>
#include <sstream>

#include "jobs.h"

namespace cf::bench {
namespace {

std::string next_field(std::istream& fields) {
    std::string field;
    if (!std::getline(fields, field, '\t')) {
        throw std::runtime_error("the job has too few fields");
    }
    return field;
}

size_t next_count(std::istream& fields) {
    const long long count = std::stoll(next_field(fields));
    if (count < 1) {
        throw std::runtime_error("a count must be 1 or more");
    }
    return static_cast<size_t>(count);
}

GraphJob next_graph(std::istream& fields, size_t frames) {
    GraphJob job{next_field(fields), {}, frames};
    do {
        job.inputs.push_back({next_field(fields), next_field(fields), next_field(fields)});
    } while (!fields.eof());
    return job;
}

void print(const Figures& figures) {
    const char* separator = "{";
    for (const auto& [name, value] : figures) {
        std::cout << separator << std::quoted(name) << ": " << std::setprecision(12) << value;
        separator = ", ";
    }
    std::cout << '}' << std::endl;
}

void run_jobs() {
    std::optional<Gpu> opened;
    const auto gpu = [&]() -> const Gpu& { return opened ? *opened : opened.emplace(); };
    for (std::string line; std::getline(std::cin, line);) {
        std::istringstream fields(line);
        const std::string kind = next_field(fields);
        if (kind == "device") {
            const std::string name = gpu().name();
            std::cout << "{\"name\": " << std::quoted(name) << '}' << std::endl;
        } else if (kind == "copy") {
            const size_t count = next_count(fields);
            print(time_copy(gpu(), next_count(fields), count));
        } else if (kind == "memcpy") {
            const size_t count = next_count(fields);
            print(time_copy_on_cpu(next_count(fields), count));
        } else if (kind == "gpu") {
            print(time_on_gpu(gpu(), next_graph(fields, next_count(fields))));
        } else if (kind == "first") {
            print(time_first_frames(gpu(), next_graph(fields, next_count(fields))));
        } else if (kind == "cpu") {
            const size_t count = next_count(fields);
            const auto threads = static_cast<int>(next_count(fields));
            print(time_on_cpu(next_graph(fields, count), threads));
        } else {
            throw std::runtime_error("no such job: " + kind);
        }
    }
}

} // namespace
} // namespace cf::bench

int main() {
    try {
        cf::bench::run_jobs();
    } catch (const std::exception& error) {
        std::cerr << "timer: " << error.what() << '\n';
        return 1;
    }
}
