# SPDX-License-Identifier: LGPL-2.1-or-later
subdir('driver')
subdir('embedder')
