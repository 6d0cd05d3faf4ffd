# SPDX-License-Identifier: LGPL-2.1-or-later
# The algorithms with no FFmpeg, for the bindings. libavfilter takes these objects too.

algorithm_args = ['-ftree-vectorize', fs.read('compiler.args').split()]
algorithm_settings = {
  'cpp_args': [algorithm_args, '-fno-exceptions', '-fno-threadsafe-statics'],
  'override_options': ['optimization=' + (sanitized ? 'g' : '3'), 'b_lto=false'],
  'include_directories': project_inc,
  'gnu_symbol_visibility': 'inlineshidden',
  'build_by_default': false,
  'pic': true,
}

cpu_sources = []
gpu_sources = []
foreach file : run_command(find_sources, '*/*.cpp', meson.current_source_dir(),
                           check: true).stdout().split()
  if file.startswith('avfilter/') or file.contains('/vf_')
    continue
  elif file.startswith('gpu/') or file.contains('/cuda')
    gpu_sources += file
  else
    cpu_sources += file
  endif
endforeach

cpu_algorithms = static_library('cpu_algorithms', cpu_sources, kwargs: algorithm_settings)
built_for_ffmpeg += cpu_algorithms
if have_cuda
  gpu_algorithms = static_library('gpu_algorithms', gpu_sources, embedded_ptx,
                                  dependencies: ffnvcodec_dep, kwargs: algorithm_settings)
  built_for_ffmpeg += [gpu_algorithms, ptx_files]
endif
