# SPDX-License-Identifier: LGPL-2.1-or-later
project('clearframe', 'c', 'cpp',
  version: '0.1.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>=0.61',
  default_options: ['cpp_std=c++20', 'warning_level=2', 'buildtype=release'],
)

fs = import('fs')
cc = meson.get_compiler('c')
cpp = meson.get_compiler('cpp')
python = find_program('python3')
foreach name : ['make', 'patch', 'pkg-config', 'tar']
  find_program(name)
endforeach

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
  if cuda_compiler == 'none' and get_option('gpu_compiler') in ['auto', name]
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
if get_option('gpu_compiler') not in ['auto', cuda_compiler]
  error('No working', get_option('gpu_compiler'), 'was found. Install clang 14 or nvcc 12 or',
        'later, or choose another with -Dgpu_compiler=auto.')
endif

# Sources.

fetch = [python, files('build-aux/fetch_source.py')]
fs.read('build-aux/pins.txt') # so that a new pin configures again
nv_headers_dir = meson.current_build_dir() / 'nv-codec-headers'
wanted = {'nv-codec-headers-' + get_option('nv_codec_headers'): ['--unpack', nv_headers_dir]}
if get_option('ffmpeg_source') == ''
  wanted += {'ffmpeg-' + get_option('ffmpeg_version'): []}
endif
fetched = {}
foreach name, args : wanted
  message('Getting', name)
  result = run_command(fetch, name, args, check: false)
  if result.returncode() != 0
    error(result.stderr())
  endif
  fetched += {name: result.stdout().strip()}
endforeach
ffmpeg_source = fetched.get('ffmpeg-' + get_option('ffmpeg_version'),
                            meson.current_source_dir() / get_option('ffmpeg_source'))
if not fs.exists(ffmpeg_source)
  error('-Dffmpeg_source:', ffmpeg_source, 'does not exist. Give a tarball or a source tree.')
endif

# FFmpeg's configuration.

configure_args = ['--cc=' + ' '.join(cc.cmd_array()), '--cxx=' + ' '.join(cpp.cmd_array()),
                  '--disable-doc', '--disable-ffplay', '--enable-ffnvcodec']
if cuda_compiler == 'nvcc'
  configure_args += ['--enable-nonfree', '--enable-cuda-nvcc', '--disable-cuda-llvm',
                     '--nvcc=' + cuda_program.full_path()]
elif cuda_compiler == 'clang'
  configure_args += ['--enable-cuda-llvm', '--nvcc=' + cuda_program.full_path(),
                     '--nvccflags=-O2 ' + ' '.join(clang_ptx_args)]
else
  configure_args += '--disable-cuda-llvm'
endif

libraries = []
if get_option('ffmpeg_size') == 'small'
  foreach line : fs.read('build-aux/small-ffmpeg.args').split('\n')
    if line.startswith('--')
      configure_args += line.strip()
    endif
  endforeach
else
  if host_machine.cpu_family().startswith('x86') and not find_program('nasm', required: false).found()
    error('A full FFmpeg needs nasm. Install it, or use -Dffmpeg_size=small.')
  endif
  optional = {
    'x264': 'libx264', 'x265': 'libx265', 'dav1d': 'libdav1d', 'vpx': 'libvpx', 'opus': 'libopus',
    'gnutls': 'gnutls', 'srt': 'libsrt', 'zimg': 'libzimg',
    'freetype2': 'libfreetype', 'harfbuzz': 'libharfbuzz', 'fontconfig': 'libfontconfig',
  }
  foreach package, name : optional
    if dependency(package, method: 'pkg-config', required: false).found()
      libraries += name
      configure_args += '--enable-' + name
    endif
  endforeach
  if 'libx264' in libraries or 'libx265' in libraries
    configure_args += '--enable-gpl'
  endif
endif

if get_option('stock_bilateral')
  configure_args += '--disable-filter=bilateral_cuda'
endif

if get_option('b_sanitize') != 'none'
  sanitize = '-fsanitize=' + get_option('b_sanitize')
  compile = sanitize + ' -fno-sanitize-recover=all -fno-omit-frame-pointer -g1'
  configure_args += ['--extra-cflags=' + compile, '--extra-cxxflags=' + compile,
                     '--extra-ldflags=' + sanitize, '--optflags=-O1']
endif
if get_option('debug') or get_option('b_sanitize') != 'none'
  configure_args += '--disable-stripping'
endif
if not get_option('debug')
  configure_args += '--disable-debug'
endif

# Everything is installed here, so that neither programs nor libraries shadow the system's FFmpeg.
private_dir = 'lib/clearframe'

# FFmpeg's make knows what is stale, so it is always asked.
ffmpeg_target = custom_target('ffmpeg-programs',
  output: ['ffmpeg', 'ffprobe'],
  command: [python, files('build-aux/build_ffmpeg.py'), ffmpeg_source, meson.current_build_dir(),
            '--', configure_args, get_option('ffmpeg_args')],
  build_always_stale: true,
  build_by_default: true,
  console: true,
  install: true,
  install_dir: private_dir / 'bin',
)

# Installing.

install_data('tools/dehaze', 'tools/dehaze-fleet', install_dir: private_dir / 'bin')
install_subdir('tools/clearframe', install_dir: private_dir / 'bin',
               exclude_directories: ['__pycache__', 'fleet/__pycache__'])
meson.add_install_script(python, files('build-aux/install_libraries.py'),
                         meson.current_build_dir(), private_dir)

doc_dir = get_option('datadir') / 'doc/clearframe'
install_data('README.md', 'CHANGELOG.md', 'LICENSE', install_dir: doc_dir)
install_subdir('docs', install_dir: doc_dir)
install_subdir('examples', install_dir: doc_dir)

commands = {'dehaze': 'dehaze', 'dehaze-fleet': 'dehaze-fleet',
            'clearframe-ffmpeg': 'ffmpeg', 'clearframe-ffprobe': 'ffprobe'}
if get_option('install_as_ffmpeg')
  commands += {'ffmpeg': 'ffmpeg', 'ffprobe': 'ffprobe'}
endif
# Relative links let the prefix be moved, or copied to another host.
prefix_from_bin = get_option('bindir') == 'bin' ? '..' : get_option('prefix')
foreach name, program : commands
  install_symlink(name, pointing_to: prefix_from_bin / private_dir / 'bin' / program,
                  install_dir: get_option('bindir'))
endforeach

# For tests/ and bench/.

ffmpeg_src_dir = meson.current_build_dir() / 'ffmpeg-src'
ffmpeg_build_dir = meson.current_build_dir() / 'ffmpeg-build'
project_inc = include_directories('.')
ffnvcodec_dep = declare_dependency(
  compile_args: ['-isystem' + nv_headers_dir / 'include'],
)
# The static libav*. A program also says `link_depends: ffmpeg_target[0]`, to follow their changes.
libav_dep = declare_dependency(
  sources: ffmpeg_target,
  compile_args: ['-isystem' + ffmpeg_build_dir, '-isystem' + ffmpeg_src_dir],
  link_args: ['@' + ffmpeg_build_dir / 'link.args'],
  dependencies: ffnvcodec_dep,
)

# Not has_header, whose "no" Meson would remember after Boost is installed.
have_boost = run_command(cpp.cmd_array(), get_option('cpp_args'), '-E', '-x', 'c++', '/dev/null',
                         '-include', 'boost/context/fiber.hpp', check: false).returncode() == 0
have_tests = get_option('tests').require(
  have_boost, error_message: 'The tests need Boost.Context. Run tools/setup --tests.').allowed()
if have_tests
  foreach folder : ['tests', 'bench']
    if fs.exists(folder / 'meson.build')
      subdir(folder)
    endif
  endforeach
endif

without_cuda = (get_option('gpu_compiler') == 'none'
  ? 'CPU filters only: the _cuda filters are left out by -Dgpu_compiler=none'
  : 'CPU filters only: the _cuda filters are left out, since they need clang or nvcc')
summary({
  'FFmpeg': '@0@ (@1@)'.format(ffmpeg_source, get_option('ffmpeg_size')),
  'Libraries': libraries.length() > 0 ? ' '.join(libraries) : 'none',
  'Filters': have_cuda ? 'CPU and CUDA, with ' + cuda_compiler : without_cuda,
  'Test driver and benchmark': have_tests,
}, bool_yn: true)
