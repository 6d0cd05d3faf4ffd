# SPDX-License-Identifier: LGPL-2.1-or-later
embedder = executable('embedder', 'decoder.cpp', 'gpu.cpp', 'graph.cpp', 'main.cpp', 'meter.cpp',
  dependencies: [libav_dep, dependency('threads'), cpp.find_library('dl', required: false)],
  include_directories: project_inc,
  link_depends: ffmpeg_target[0],
  override_options: ['optimization=0'] + as_one_file,
)
