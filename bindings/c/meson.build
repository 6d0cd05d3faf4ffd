# SPDX-License-Identifier: LGPL-2.1-or-later
# The API on the host. The library and the frei0r plugin each add a way to a GPU, or none.
host_api = static_library('host_api',
  'api.cpp', 'filter.cpp', 'host.cpp', 'images.cpp', 'message.cpp', 'options.cpp', 'thread_pool.cpp',
  kwargs: algorithm_settings + {
    'cpp_args': [algorithm_args, '-DCF_VERSION="@0@"'.format(meson.project_version())],
  },
)
no_cuda = files('no_cuda.cpp')
shared_settings = {
  'cpp_args': algorithm_args,
  'include_directories': project_inc,
  'gnu_symbol_visibility': 'inlineshidden',
  'link_whole': host_api,
  'install': true,
}
# The pool's threads outlive a dlclose.
shared_link_args = ['-pthread', '-Wl,-z,nodelete', runtime_link_args]

libclearframe = shared_library('clearframe', have_cuda ? 'cuda.cpp' : no_cuda,
  soversion: '0',
  dependencies: have_cuda ? [ffnvcodec_dep, cpp.find_library('dl', required: false)] : [],
  link_with: have_cuda ? [gpu_algorithms, cpu_algorithms] : cpu_algorithms,
  link_args: [shared_link_args,
              '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  install_dir: library_dir,
  kwargs: shared_settings,
)

if get_option('wheel')
  install_data('clearframe.h', install_dir: home_dir / 'include')
else
  install_headers('clearframe.h')
  # Relative to itself, so that the prefix can be moved.
  up = []
  foreach part : (library_dir / 'pkgconfig').split('/')
    up += '..'
  endforeach
  configure_file(input: 'clearframe.pc.in', output: 'clearframe.pc',
    configuration: {
      'UP': '/'.join(up),
      'LIBDIR': library_dir,
      'INCLUDEDIR': get_option('includedir'),
      'VERSION': meson.project_version(),
    },
    install_dir: library_dir / 'pkgconfig',
  )
endif
