# SPDX-License-Identifier: LGPL-2.1-or-later
# Such as dehaze/apply.cu.
kernel_files = run_command(find_sources, '*/*.cu', meson.current_source_dir(),
                           check: true).stdout().split()

# The library's kernels, which FFmpeg takes too. Without them it compiles its own, with the same
# flags: see filters/Makefile.
ptx_files = []
embedded_ptx = []
foreach file : have_cuda and get_option('library') ? kernel_files : []
  name = file.replace('.cu', '').underscorify()
  compute = name.contains('_sm') ? name.split('_sm')[-1].to_int() : 60
  flags = ['-ptx', '-arch=compute_@0@'.format(compute < 75 ? 75 : compute)]
  if cuda_compiler == 'clang'
    flags = ['@' + meson.current_source_dir() / 'clang.args', f'--cuda-gpu-arch=sm_@compute@']
    flags += compute < 75 ? [] : ['-Xclang', '-target-feature', '-Xclang', '+ptx70']
  endif
  ptx = custom_target(name + '.ptx',
    input: file,
    output: name + '.ptx',
    depfile: name + '.dep',
    depend_files: 'clang.args',
    command: [cuda_program, flags, '-std=c++20', '-O3', '-I' + meson.project_source_root(),
              '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'],
  )
  ptx_files += ptx
  embedded_ptx += custom_target(name + '.ptx.c',
    input: ptx,
    output: name + '.ptx.c',
    command: [python, files('../build-aux/embed_ptx.py'), '@INPUT@', '@OUTPUT@'],
  )
endforeach
