# SPDX-License-Identifier: LGPL-2.1-or-later
# Static, so that the programs also run on a GPU machine that has no Boost.
driver_deps = [dependency('boost', modules: ['context'], static: true), dependency('threads')]
driver_args = ['-fno-strict-aliasing', '-ffp-contract=off']
driver_options = ['optimization=' + (sanitized ? 'g' : '1')]

# Most of a kernel's time would go to the sanitizers' checks of this.
scheduler = static_library('scheduler', 'grid.cpp', 'poison.cpp',
  cpp_args: [driver_args, '-fno-sanitize=all'],
  dependencies: driver_deps,
  gnu_symbol_visibility: 'hidden',
  override_options: ['optimization=2'],
  pic: true,
)

driver_core = static_library('driver_core',
  'api_context.cpp', 'api_device.cpp', 'api_errors.cpp', 'api_launch.cpp', 'api_memory.cpp',
  'api_stream.cpp', 'api_unsupported.cpp', 'crash_report.cpp', 'driver.cpp', 'fibre.cpp',
  'guarded_buffer.cpp', 'ptx.cpp',
  cpp_args: driver_args,
  dependencies: driver_deps,
  gnu_symbol_visibility: 'hidden',
  link_whole: scheduler,
  override_options: driver_options + as_one_file,
  pic: true,
)

with_kernels = declare_dependency(
  compile_args: [driver_args, '-fdata-sections'],
  link_args: '-Wl,-T,' + meson.current_source_dir() / 'shared_memory.ld',
  dependencies: driver_deps,
)

host_kernels = []
foreach file : kernel_files
  host_kernels += configure_file(
    input: 'kernels.cpp.in',
    output: file.replace('/', '_') + '.cpp',
    configuration: {'SOURCE': 'cuda' / file},
  )
endforeach

host_driver = shared_library('cuda', host_kernels,
  soversion: '1',
  cpp_args: ['-Wno-unknown-pragmas', '-Wno-missing-field-initializers'],
  dependencies: with_kernels,
  gnu_symbol_visibility: 'hidden',
  include_directories: project_inc,
  # FFmpeg unloads the driver with each device, but leaks are counted at exit.
  link_args: '-Wl,-z,nodelete',
  link_whole: driver_core,
  override_options: driver_options,
)

stand_in = {
  'soversion': '1',
  'gnu_symbol_visibility': 'hidden',
  'link_with': host_driver,
  'override_options': ['optimization=0'],
}
shared_library('nvcuvid', 'codecs/nvdec.cpp', dependencies: ffnvcodec_dep, kwargs: stand_in)
shared_library('nvidia-encode', 'codecs/coder.cpp', 'codecs/nvenc.cpp', 'codecs/nvenc_session.cpp',
  dependencies: [ffnvcodec_dep, dependency('x264', disabler: true, required: false),
                 dependency('x265', disabler: true, required: false)],
  kwargs: stand_in,
)

executable('planted_faults', 'planted_faults.cpp',
  dependencies: with_kernels,
  link_with: driver_core,
  override_options: ['optimization=g'],
)
