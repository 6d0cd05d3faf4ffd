# SPDX-License-Identifier: LGPL-2.1-or-later
# The CUDA compiler: the first that can turn C++20 into PTX. clang's runs on more GPUs and drivers,
# and may be distributed.

clang_ptx_args = ['--cuda-path=/nonexistent', '--cuda-gpu-arch=sm_60',
                  '-Xclang', '-target-feature', '-Xclang', '+ptx63']
probes = {
  'clang': clang_ptx_args + ['-S', '--cuda-device-only', '-nocudainc', '-nocudalib', '-x', 'cuda'],
  'nvcc': ['-ptx', '-arch=compute_75', '-x', 'cu'],
}
cuda_compiler = 'none'
foreach name : ['clang', 'nvcc']
  if with_video and cuda_compiler == 'none' and get_option('gpu_compiler') in ['auto', name]
    cuda_program = find_program(name, dirs: ['/usr/local/cuda/bin'], required: false)
    if cuda_program.found()
      trial = run_command(cuda_program, probes[name], '-std=c++20', '/dev/null',
                          '-o', meson.current_build_dir() / 'probe.ptx', check: false)
      if trial.returncode() == 0
        cuda_compiler = name
      else
        warning(name, 'cannot compile C++20 to PTX:', trial.stderr())
      endif
    endif
  endif
endforeach
have_cuda = cuda_compiler != 'none'
if with_video and get_option('gpu_compiler') not in ['auto', cuda_compiler]
  error('No working', get_option('gpu_compiler'), 'was found. Install clang 14 or nvcc 12 or',
        'later, or choose another with -Dgpu_compiler=auto.')
endif

if with_video
  nv_headers_dir = meson.project_build_root() / 'nv-codec-headers'
  message('Getting nv-codec-headers')
  result = run_command(fetch, 'nv-codec-headers-' + get_option('nv_codec_headers'),
                       '--unpack', nv_headers_dir, check: false)
  if result.returncode() != 0
    error(result.stderr())
  endif
  ffnvcodec_dep = declare_dependency(compile_args: ['-isystem' + nv_headers_dir / 'include'])
endif
