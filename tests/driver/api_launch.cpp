// SPDX-License-Identifier: LGPL-2.1-or-later
// Entry points: modules and launches. A PTX entry is run by the host kernel of the same name.
#include <array>
#include <cstring>

#include "api.h"
#include "driver.h"
#include "grid.h"

namespace cf::emulated {
namespace {

constexpr size_t max_shared_size = size_t{48} << 10;
constexpr size_t max_args_size = 4096;
constexpr size_t max_block_threads = 1024;
constexpr Dim3 max_block{1024, 1024, 64};
constexpr Dim3 max_grid{0x7FFFFFFF, 65535, 65535};
// Stands for any of FFmpeg's own in a dry run.
constexpr Kernel stock_kernel{"a stock kernel", nullptr, 0, max_block_threads};

std::multimap<std::string, Kernel>& host_kernels() {
    static std::multimap<std::string, Kernel> kernels;
    return kernels;
}

// CUDA 10.0 brought PTX 6.3, and CUDA 11.0, 12.0 and 13.0 brought 7.0, 8.0 and 9.0.
int newest_ptx_version(int cuda_version) {
    const int major = cuda_version / 1000;
    const int minor = cuda_version % 1000 / 10;
    return major > 10 ? (major - 4) * 10 + minor : 63 - (10 - major) * 3 + minor;
}

bool fits(Dim3 size, Dim3 limit) {
    return size.x > 0 && size.y > 0 && size.z > 0 && size.x <= limit.x && size.y <= limit.y &&
           size.z <= limit.z;
}

void check_limits(const Launch& launch, size_t static_shared_size) {
    const auto require = [&](bool holds, const char* otherwise) {
        if (!holds) {
            throw Fault{Status::invalid_value, std::string(launch.kernel->name) + ": " + otherwise};
        }
    };
    const size_t threads = size_t{launch.block.x} * launch.block.y * launch.block.z;
    require(fits(launch.grid, max_grid), "the grid is empty or too large");
    require(fits(launch.block, max_block) && threads <= max_block_threads,
            "the block is empty or too large");
    require(threads <= launch.kernel->max_threads,
            "the block has more threads than the kernel's bound");
    require(static_shared_size + launch.dynamic_shared_size <= max_shared_size,
            "more than 48 KiB of shared memory");
    require(launch.kernel->args_size <= max_args_size, "more than 4 KiB of arguments");
}

void run_checked(Driver& driver, Launch launch) {
    alignas(64) std::array<std::byte, max_args_size> args; // NOLINT(*-member-init)
    std::memcpy(args.data(), launch.args, launch.kernel->args_size);
    launch.args = args.data();
    try {
        run_grid(launch);
        driver.check_canaries(launch.kernel->name);
    } catch (const Fault& fault) {
        driver.current_context().sticky_error = fault.status;
        throw;
    }
}

void launch_kernel(Driver& driver, const LaunchConfig& config, Function* function,
                   void** parameters, void** extra) {
    driver.check_stream(static_cast<Stream*>(config.stream));
    const Function& loaded = driver.functions.at(function);
    if (loaded.module->context != &driver.current_context()) {
        throw Fault{Status::invalid_handle, "the kernel belongs to another context"};
    }
    if (parameters == nullptr || extra != nullptr) {
        throw Fault{Status::not_supported, "pass the argument struct as the one kernel parameter"};
    }
    const auto [grid_x, grid_y, grid_z] = config.grid;
    const auto [block_x, block_y, block_z] = config.block;
    const Launch launch{loaded.kernel,
                        {grid_x, grid_y, grid_z},
                        {block_x, block_y, block_z},
                        config.shared_size,
                        parameters[0]};
    check_limits(launch, loaded.entry.static_shared_size);
    driver.note_launch(uint64_t{grid_x} * grid_y * grid_z * block_x * block_y * block_z);
    if (!driver.settings.dry_run) {
        run_checked(driver, launch);
    }
}

} // namespace

bool register_kernel(const Kernel& kernel) noexcept {
    host_kernels().emplace(kernel.name, kernel);
    return true;
}

Status cuLinkCreate(unsigned /*option_count*/, void* /*options*/, void* /*values*/, Link** link) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.healthy_context();
        *link = driver.links.add({});
    });
}

Status cuLinkAddData(Link* link, int /*type*/, const char* data, size_t size) {
    return Driver::call(__func__,
                        [&](Driver& driver) { driver.links.at(link).ptx.append(data, size); });
}

Status cuLinkComplete(Link* link, const void** image, size_t* size) {
    return Driver::call(__func__, [&](Driver& driver) {
        *image = driver.links.at(link).ptx.data();
        *size = driver.links.at(link).ptx.size();
    });
}

Status cuLinkDestroy(Link* link) {
    return Driver::release(__func__, [&](Driver& driver) { driver.links.remove(link); });
}

Status cuModuleLoadData(Module** module, const void* image) {
    return Driver::call(__func__, [&](Driver& driver) {
        const Context& context = driver.healthy_context();
        Ptx ptx = parse_ptx(static_cast<const char*>(image));
        if (ptx.version > newest_ptx_version(driver.settings.cuda_version)) {
            throw Refusal{Status::unsupported_ptx_version, "the PTX is newer than the driver"};
        }
        if (ptx.target > driver.settings.compute_capability) {
            throw Refusal{Status::invalid_ptx, "the PTX is for a newer GPU"};
        }
        driver.note_load(ptx.entries.size(), std::strlen(static_cast<const char*>(image)));
        *module = driver.modules.add({&context, std::move(ptx)});
    });
}

Status cuModuleUnload(Module* module) {
    return Driver::release(__func__, [&](Driver& driver) {
        driver.note_release();
        const Context* owner = driver.modules.at(module).context;
        driver.functions.remove_if(
            [&](const Function& function) { return function.module == module; });
        driver.modules.remove(module);
        if (owner != &driver.current_context()) {
            throw Fault{Status::invalid_context, "the module belongs to another context"};
        }
    });
}

Status cuModuleGetFunction(Function** function, Module* module, const char* name) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.healthy_context();
        const auto& entries = driver.modules.at(module).ptx.entries;
        const auto entry = entries.find(name);
        const std::string kernel_name = name;
        if (entry == entries.end()) {
            throw Fault{Status::not_found, kernel_name + " is not an entry of the loaded PTX"};
        }
        if (!host_kernels().contains(name) && driver.settings.dry_run) {
            *function = driver.functions.add({module, &stock_kernel, {}});
            return;
        }
        if (!host_kernels().contains(name)) {
            throw Refusal{Status::not_found,
                          kernel_name + " has no host build. Stock filters need a real GPU; a new "
                                        "file in cuda/ needs meson setup --reconfigure"};
        }
        if (host_kernels().count(name) > 1) {
            throw Fault{Status::not_supported, "two .cu files define " + kernel_name};
        }
        const Kernel& kernel = host_kernels().find(name)->second;
        if (kernel.args_size != entry->second.args_size) {
            throw Fault{Status::invalid_value,
                        kernel_name + ": the arguments differ in size between host and device"};
        }
        *function = driver.functions.add({module, &kernel, entry->second});
    });
}

Status cuLaunchKernel(Function* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_size,
                      Stream* stream, void** parameters, void** extra) {
    return Driver::call(__func__, [&](Driver& driver) {
        const LaunchConfig config{
            {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_size, stream, nullptr, 0};
        launch_kernel(driver, config, function, parameters, extra);
    });
}

Status cuLaunchKernelEx(const LaunchConfig* config, Function* function, void** parameters,
                        void** extra) {
    return Driver::call("cuLaunchKernel", [&](Driver& driver) {
        for (const auto& attribute : std::span(config->attributes, config->attribute_count)) {
            if (attribute.id != LaunchAttribute::programmatic_stream_serialization) {
                throw Fault{Status::not_supported, "an unknown launch attribute"};
            }
            if (attribute.value[0] != 0 && !driver.functions.at(function).entry.may_start_early) {
                throw Fault{Status::invalid_value, "the kernel would race with the one before it"};
            }
        }
        launch_kernel(driver, *config, function, parameters, extra);
    });
}

} // namespace cf::emulated
