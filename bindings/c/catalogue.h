// SPDX-License-Identifier: LGPL-2.1-or-later
// The algorithms, by name.
#pragma once

#include <memory>
#include <string_view>

#include "bindings/c/runners/bilateral.h"
#include "bindings/c/runners/blockmatch.h"
#include "bindings/c/runners/dehaze.h"
#include "bindings/c/runners/denoise.h"
#include "bindings/c/runners/gaussgrad.h"
#include "bindings/c/runners/grayscale.h"
#include "bindings/c/runners/guided.h"
#include "bindings/c/runners/stabilize.h"

// The name, the runner, and whether it has a CPU twin.
#define CF_ALGORITHMS(X)                                                                           \
    X(bilateral, BilateralRunner, false)                                                           \
    X(blockmatch, BlockmatchRunner, true)                                                          \
    X(dehaze, DehazeRunner, true)                                                                  \
    X(denoise, DenoiseRunner, true)                                                                \
    X(gaussgrad, GaussgradRunner, true)                                                            \
    X(grayscale, GrayscaleRunner, true)                                                            \
    X(guided, GuidedRunner, false)                                                                 \
    X(stabilize, StabilizeRunner, true)

namespace cf::api {

#define CF_SPELL(family, Class, has_twin) " " #family
constexpr const char* algorithm_names = CF_ALGORITHMS(CF_SPELL);
#undef CF_SPELL

// Empty for an unknown name.
inline std::span<const Option> options_of(std::string_view name) {
#define CF_FIND(family, Class, has_twin)                                                           \
    if (name == #family)                                                                           \
        return family::options;
    CF_ALGORITHMS(CF_FIND)
#undef CF_FIND
    return {};
}

// Null if the algorithm cannot run there.
template <class On>
std::unique_ptr<Runner> make_runner(std::string_view name, On& on) {
#define CF_MAKE(family, Class, has_twin)                                                           \
    if constexpr ((has_twin) || !On::is_cpu)                                                       \
        if (name == #family)                                                                       \
            return std::make_unique<Class<On>>(on); /* NOLINT(bugprone-macro-parentheses) */
    CF_ALGORITHMS(CF_MAKE)
#undef CF_MAKE
    return nullptr;
}

} // namespace cf::api
