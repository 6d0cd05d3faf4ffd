# SPDX-License-Identifier: LGPL-2.1-or-later
subdir('driver')
subdir('embedder')
alias_target('filter-tests', ffmpeg_target, host_driver, embedder)
