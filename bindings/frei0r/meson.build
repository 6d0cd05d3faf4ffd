# SPDX-License-Identifier: LGPL-2.1-or-later
# It holds the API itself, so it is one file that can be copied anywhere.
frei0r_plugin = shared_module('clearframe_dehaze', 'plugin.cpp', no_cuda,
  name_prefix: '',
  link_with: cpu_algorithms,
  link_args: [shared_link_args,
              '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  install_dir: home_dir / 'lib/frei0r-1',
  kwargs: shared_settings,
)
