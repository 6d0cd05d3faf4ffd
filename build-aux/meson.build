# SPDX-License-Identifier: LGPL-2.1-or-later
# FFmpeg's source and configuration.

foreach name : ['make', 'patch', 'pkg-config', 'tar']
  find_program(name)
endforeach

ffmpeg_source = meson.project_source_root() / get_option('ffmpeg_source')
if get_option('ffmpeg_source') == ''
  message('Getting FFmpeg')
  result = run_command(fetch, 'ffmpeg-' + get_option('ffmpeg_version'), check: false)
  if result.returncode() != 0
    error(result.stderr())
  endif
  ffmpeg_source = result.stdout().strip()
elif not fs.exists(ffmpeg_source)
  error('-Dffmpeg_source:', ffmpeg_source, 'does not exist. Give a tarball or a source tree.')
endif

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
  foreach line : fs.read('small-ffmpeg.args').split('\n')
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
    if package == 'gnutls' and standalone
      package = 'openssl'
      name = 'openssl'
    endif
    if dependency(package, method: 'pkg-config', required: standalone).found()
      libraries += name
      configure_args += '--enable-' + name
    endif
  endforeach
  if 'libx264' in libraries or 'libx265' in libraries
    configure_args += '--enable-gpl'
  endif
endif

if standalone
  # OpenSSL's licence goes with version 3 of the GPL only.
  configure_args += ['--disable-autodetect', '--pkg-config-flags=--static', '--enable-version3',
                     '--enable-zlib', '--enable-iconv', '--enable-cuda', '--enable-cuvid',
                     '--enable-nvdec', '--enable-nvenc', '--extra-ldflags=-static-libgcc',
                     '--extra-libs=-lpthread -lm']
endif

if get_option('stock_bilateral')
  configure_args += '--disable-filter=bilateral_cuda'
endif

if sanitized
  sanitize = '-fsanitize=' + get_option('b_sanitize')
  compile = ' '.join([sanitize, '-fno-omit-frame-pointer'] + sanitizer_args)
  # -Og runs as fast as -O1 here, but keeps calls of libstdc++ that are never reached.
  configure_args += ['--extra-cflags=' + compile, '--extra-cxxflags=' + compile,
                     f'--extra-ldflags=@sanitize@ @trap_arg@',
                     '--optflags=-Og', '--extra-libs=-lstdc++']
endif
if get_option('debug') or sanitized
  configure_args += '--disable-stripping'
endif
if not get_option('debug')
  configure_args += '--disable-debug'
endif

build_ffmpeg = [python, files('build_ffmpeg.py')]
ffmpeg_settings = [ffmpeg_source, meson.project_build_root(), '--', configure_args,
                   get_option('ffmpeg_args')]
# It is long and takes one core, so it is the first target, and runs beside the compilers.
ffmpeg_configured = custom_target('ffmpeg-configuration',
  output: 'configured.stamp',
  command: [build_ffmpeg, '--configure-only', ffmpeg_settings],
  capture: true,
)

summary({
  'FFmpeg': '@0@ (@1@)'.format(ffmpeg_source, get_option('ffmpeg_size')),
  'Libraries': libraries.length() > 0 ? ' '.join(libraries) : 'none',
})
