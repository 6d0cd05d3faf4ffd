// SPDX-License-Identifier: LGPL-2.1-or-later
#include "driver.h"

#include <cstdio>
#include <fstream>
#include <string_view>

namespace cf::emulated {
namespace {

// Apart from the statuses that ffmpeg and the sanitizers use.
constexpr int fault_exit_status = 86;

Driver& instance() {
    static Driver driver;
    return driver;
}

void say(const std::string& message) {
    (void)std::fprintf(stderr, "host-run driver: %s\n", message.c_str());
}

} // namespace

Status Driver::call(const char* function, const Body& body) {
    return instance().run(function, body, false);
}

Status Driver::release(const char* function, const Body& body) {
    return instance().run(function, body, true);
}

Status Driver::run(const char* function, const Body& body, bool releases) {
    const std::scoped_lock locked(lock_);
    ++calls_;
    ++calls_by_function_[function];
    if (const std::string_view name = function;
        name.starts_with("cuMemcpy") || name.starts_with("cuMemset") || name == "cuLaunchKernel") {
        last_work_call_ = calls_;
    }
    const bool fails = should_fail(function);
    try {
        if (!fails || releases) {
            body(*this);
        }
        return fails ? settings.fail_status : Status::success;
    } catch (const Refusal& refusal) {
        say(std::string(function) + ": " + refusal.reason);
        return refusal.status;
    } catch (const Fault& fault) {
        ++faults_;
        say(std::string("fault: ") + function + ": " + fault.reason);
        return fault.status;
    }
}

bool Driver::should_fail(const char* function) {
    if (!std::string_view(function).starts_with(settings.fail_function) ||
        ++candidates_for_failure_ != settings.fail_call) {
        return false;
    }
    failed_function_ = function;
    say(failed_function_ + ": failing on request");
    return true;
}

Context& Driver::current_context() {
    if (!context_stack().empty()) {
        return contexts.at(context_stack().back());
    }
    // FFmpeg's clean-up code carries on after a push that failed.
    if (failed_function_.starts_with("cuCtxPushCurrent")) {
        throw Refusal{Status::invalid_context, "no context is current"};
    }
    throw Fault{Status::invalid_context, "no context is current"};
}

Context& Driver::healthy_context() {
    Context& context = current_context();
    if (context.sticky_error != Status::success) {
        throw Refusal{context.sticky_error, "an earlier kernel failed"};
    }
    return context;
}

void Driver::check_device(int device) const {
    if (!initialized) {
        throw Fault{Status::not_initialized, "cuInit was not called"};
    }
    if (device < 0 || device >= settings.device_count) {
        throw Refusal{Status::invalid_device, "there is no device " + std::to_string(device)};
    }
}

void Driver::check_stream(const Stream* stream) {
    const Context& context = healthy_context();
    if (stream == nullptr) {
        ++default_stream_calls_;
    } else if (streams.at(stream).context != &context) {
        throw Fault{Status::invalid_handle, "the stream belongs to another context"};
    }
}

void Driver::note_launch(uint64_t kernel_threads) {
    kernel_threads_ += kernel_threads;
    threads_with_queued_work_.insert(std::this_thread::get_id());
}

void Driver::note_load(size_t kernels, size_t ptx_bytes) {
    loaded_kernels_ += kernels;
    loaded_bytes_ += ptx_bytes;
}

void Driver::note_wait() {
    ++syncs_;
    threads_with_queued_work_.erase(std::this_thread::get_id());
}

void Driver::note_release() {
    early_releases_ += threads_with_queued_work_.count(std::this_thread::get_id());
}

void Driver::check_canaries(const std::string& kernel_name) const {
    for (const auto& [start, allocation] : allocations) {
        if (!allocation->buffer.canaries_intact()) {
            throw Fault{Status::illegal_address,
                        kernel_name + " wrote outside a buffer of " +
                            std::to_string(allocation->buffer.bytes().size()) + " bytes"};
        }
    }
}

size_t Driver::report_leaks() const {
    size_t pushes = 0;
    for (const auto& [thread, stack] : context_stacks_) {
        pushes += stack.size();
    }
    const std::map<std::string, size_t> left{{"buffers", allocations.size()},
                                             {"contexts", contexts.size()},
                                             {"context pushes", pushes},
                                             {"events", events.size()},
                                             {"modules", links.size() + modules.size()},
                                             {"streams", streams.size()}};
    size_t leaks = 0;
    for (const auto& [kind, count] : left) {
        if (count > 0) {
            say("fault: leaked " + kind + ": " + std::to_string(count));
        }
        leaks += count;
    }
    return leaks;
}

void Driver::write_report(size_t leaks) {
    std::ofstream report(settings.report_path);
    report << "calls " << calls_ << "\nallocations "
           << calls_by_function_["cuMemAlloc_v2"] + calls_by_function_["cuMemAllocPitch_v2"]
           << "\nlaunches " << calls_by_function_["cuLaunchKernel"] << "\nkernel_threads "
           << kernel_threads_ << "\nlast_work_call " << last_work_call_ << "\nsyncs " << syncs_
           << "\nloaded_kernels " << loaded_kernels_ << "\nloaded_bytes " << loaded_bytes_
           << "\nearly_releases " << early_releases_ << "\ndefault_stream_calls "
           << default_stream_calls_ << "\npeak_bytes " << peak_bytes << "\nleaks " << leaks
           << "\nfaults " << faults_ << "\nfailed_on_request " << (failed_function_.empty() ? 0 : 1)
           << '\n';
    for (const auto& [function, count] : calls_by_function_) {
        report << function << ' ' << count << '\n';
    }
}

Driver::~Driver() {
    const size_t leaks = report_leaks();
    if (!settings.report_path.empty()) {
        write_report(leaks);
    }
    if (leaks > 0 || faults_ > 0) {
        (void)std::fflush(nullptr);
        std::_Exit(fault_exit_status);
    }
}

} // namespace cf::emulated
