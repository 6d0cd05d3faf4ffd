# SPDX-License-Identifier: LGPL-2.1-or-later
executable('timer',
  'timer/gpu.cpp', 'timer/graph.cpp', 'timer/jobs.cpp', 'timer/main.cpp',
  dependencies: [libav_dep, cpp.find_library('dl', required: false)],
  link_depends: ffmpeg_target[0],
  override_options: as_one_file,
)
