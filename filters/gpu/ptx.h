// SPDX-License-Identifier: LGPL-2.1-or-later
// Makes a module of one kernel. The driver compiles all of a module at its first load, and a file
// of kernels holds dozens of variants, of which a stream launches one.
#pragma once

#include <cstdlib>
#include <memory>

#include "filters/core/kernel.h"

namespace cf {

struct Free {
    void operator()(void* memory) const { std::free(memory); }
};
template <class T>
using Malloced = std::unique_ptr<T, Free>;

struct EntryName {
    explicit EntryName(const KernelName& name);

    char text[96];
};

// The text of a PTX file less all its other kernels. Null if there is no memory for it.
Malloced<char> isolate_entry(const char* ptx, const EntryName& name);

} // namespace cf
