# SPDX-License-Identifier: LGPL-2.1-or-later
# A wheel's commands come from pyproject.toml.
if get_option('wheel')
  subdir_done()
endif

install_data('clearframe', 'dehaze', 'dehaze-fleet', install_dir: home_dir / 'bin')

commands = {'clearframe': 'clearframe', 'dehaze': 'dehaze', 'dehaze-fleet': 'dehaze-fleet',
            'clearframe-ffmpeg': 'ffmpeg', 'clearframe-ffprobe': 'ffprobe'}
if get_option('install_as_ffmpeg')
  commands += {'ffmpeg': 'ffmpeg', 'ffprobe': 'ffprobe'}
endif
# Relative links let the prefix be moved, or copied to another host.
prefix_from_bin = get_option('bindir') == 'bin' ? '..' : get_option('prefix')
foreach name, program : commands
  install_symlink(name, pointing_to: prefix_from_bin / home_dir / 'bin' / program,
                  install_dir: get_option('bindir'))
endforeach
