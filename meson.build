# SPDX-License-Identifier: LGPL-2.1-or-later
project('clearframe', 'c', 'cpp',
  version: '0.2.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>=0.61',
  default_options: ['cpp_std=c++20', 'warning_level=2', 'buildtype=release'],
)

fs = import('fs')
cc = meson.get_compiler('c')
cpp = meson.get_compiler('cpp')
python = find_program('python3')
project_inc = include_directories('.')

with_video = not get_option('pictures_only')
standalone = get_option('standalone')
runtime_link_args = standalone ? ['-static-libstdc++', '-static-libgcc'] : []

# A trap is half the code of a message, and needs no data that each process must relocate.
sanitized = get_option('b_sanitize') != 'none'
trap_arg = '-fsanitize-undefined-trap-on-error'
sanitizer_args = [trap_arg]
# Registers are allocated sooner this way.
sanitizer_args += cpp.get_id() == 'gcc' and cc.get_id() == 'gcc' ? ['-fira-region=one'] : []
add_project_arguments(sanitized ? sanitizer_args : [], language: ['c', 'cpp'])
# Or each process would load a runtime that it never calls, and search its 6 MB for leaks.
add_project_link_arguments(sanitized ? trap_arg : [], language: ['c', 'cpp'])

# The Python package, with the programs inside it, so that none shadows the system's FFmpeg.
if get_option('wheel')
  home_dir = import('python').find_installation(pure: false).get_install_dir() / 'clearframe'
  library_dir = home_dir / 'lib'
else
  home_dir = 'lib/clearframe'
  library_dir = get_option('libdir')
endif

find_sources = [python, files('build-aux/find_sources.py')]
fetch = [python, files('build-aux/fetch_source.py')]
fs.read('build-aux/pins.txt') # so that a new pin configures again

subdir('build-aux/cuda_compiler')
if with_video
  subdir('build-aux')
endif
built_for_ffmpeg = []
subdir('cuda')
if get_option('library')
  subdir('filters')
  subdir('bindings/c')
  subdir('bindings/frei0r')
  # Hosts take a folder of plugins, so it gets one to itself.
  frei0r_folder = custom_target('frei0r-folder',
    input: frei0r_plugin,
    output: 'frei0r.stamp',
    command: ['install', '-D', '--target-directory=frei0r', '@INPUT@'],
    capture: true,
    build_by_default: true,
  )
endif
subdir('bindings/python/clearframe')
if with_video
  # FFmpeg's make knows what is stale, so it is always asked.
  ffmpeg_target = custom_target('ffmpeg-programs',
    output: ['ffmpeg', 'ffprobe'],
    command: [build_ffmpeg, get_option('library') ? '--with-library' : [], ffmpeg_settings],
    depends: [ffmpeg_configured, built_for_ffmpeg],
    build_always_stale: true,
    build_by_default: true,
    console: true,
    install: true,
    install_dir: home_dir / 'bin',
  )
endif
subdir('tools')

if not get_option('wheel')
  doc_dir = get_option('datadir') / 'doc/clearframe'
  install_data('README.md', 'CHANGELOG.md', 'LICENSE', install_dir: doc_dir)
  install_subdir('docs', install_dir: doc_dir)
  install_subdir('examples', install_dir: doc_dir)
  if with_video and not standalone
    meson.add_install_script(python, files('build-aux/install_libraries.py'),
                             meson.current_build_dir(), home_dir)
  endif
endif

# Not has_header, whose "no" Meson would remember after Boost is installed.
have_boost = run_command(cpp.cmd_array(), get_option('cpp_args'), '-E', '-x', 'c++', '/dev/null',
                         '-include', 'boost/context/fiber.hpp', check: false).returncode() == 0
have_tests = with_video and get_option('tests').require(
  have_boost, error_message: 'The tests need Boost.Context. Run tools/setup --tests.').allowed()
if have_tests
  # The static libav*. A program also says `link_depends: ffmpeg_target[0]`, to follow their changes.
  libav_dep = declare_dependency(
    sources: ffmpeg_target,
    compile_args: ['-isystem' + meson.current_build_dir() / 'ffmpeg-build',
                   '-isystem' + meson.current_build_dir() / 'ffmpeg-src'],
    link_args: ['@' + meson.current_build_dir() / 'ffmpeg-build/link.args'],
    dependencies: ffnvcodec_dep,
  )
  # These programs' files are small beside the standard headers that each would read.
  as_one_file = ['unity=on', 'unity_size=100']
  subdir('tests')
  if not sanitized
    subdir('bench')
  endif
endif

without_cuda = (get_option('gpu_compiler') == 'none'
  ? 'CPU filters only: the _cuda filters are left out by -Dgpu_compiler=none'
  : 'CPU filters only: the _cuda filters are left out, since they need clang or nvcc')
if not with_video
  without_cuda = 'on the CPU, in the library alone'
endif
summary({
  'Filters': have_cuda ? 'CPU and CUDA, with ' + cuda_compiler : without_cuda,
  'Test driver and benchmark': have_tests,
}, bool_yn: true)
