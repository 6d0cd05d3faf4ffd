# SPDX-License-Identifier: LGPL-2.1-or-later
"""For Meson, which has no wildcards: print the files below a folder that match a pattern."""

import sys
from pathlib import Path

pattern, folder = sys.argv[1:]
print(*sorted(path.relative_to(folder) for path in Path(folder).glob(pattern)))
