// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

namespace cf::emulated {

// While it lives, a touch of a guard page names the kernel and the thread before the process dies.
class CrashReport {
public:
    explicit CrashReport(const char* kernel_name);
    ~CrashReport();
    CrashReport(const CrashReport&) = delete;
    CrashReport& operator=(const CrashReport&) = delete;
};

} // namespace cf::emulated
