// SPDX-License-Identifier: LGPL-2.1-or-later
// The threads that all filters on the host share.
#pragma once

namespace cf::api {

// CLEARFRAME_THREADS, or the cores that this process may use.
int usable_threads();

// Calls run(shared, job) for each job, and returns when all have ended. The caller takes part.
void run_jobs(void (*run)(const void* shared, int job), const void* shared, int jobs);

} // namespace cf::api
