# SPDX-License-Identifier: LGPL-2.1-or-later
# The algorithms with no FFmpeg, for the bindings. The Makefile builds them into libavfilter.

# The same arithmetic as there, so that both give the same bytes.
algorithm_args = ['-ftree-vectorize', '-fno-math-errno', '-fno-trapping-math', '-fopenmp-simd',
                  '-ffp-contract=off', '-fno-rtti', '-Wno-missing-field-initializers']
algorithm_settings = {
  'cpp_args': algorithm_args,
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
if have_cuda
  gpu_algorithms = static_library('gpu_algorithms', gpu_sources, embedded_ptx,
                                  dependencies: ffnvcodec_dep, kwargs: algorithm_settings)
endif
