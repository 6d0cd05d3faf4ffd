// SPDX-License-Identifier: LGPL-2.1-or-later
#include "crash_report.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "emulated_device.h"

namespace cf::emulated {
namespace {

const char* running_kernel;
struct sigaction previous_action;

// Returning repeats the access, which then reaches the previous handler or kills the process.
void report(int /*signal*/, siginfo_t* info, void* /*context*/) {
    dprintf(
        STDERR_FILENO,
        "host-run driver: fault: %s, block (%u, %u, %u), thread (%u, %u, %u): illegal address %p\n",
        running_kernel, blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z,
        info->si_addr);
    sigaction(SIGSEGV, &previous_action, nullptr);
}

} // namespace

CrashReport::CrashReport(const char* kernel_name) {
    running_kernel = kernel_name;
    struct sigaction action {};
    action.sa_sigaction = report;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &previous_action);
}

CrashReport::~CrashReport() {
    sigaction(SIGSEGV, &previous_action, nullptr);
}

} // namespace cf::emulated
