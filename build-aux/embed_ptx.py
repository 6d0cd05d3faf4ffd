# SPDX-License-Identifier: LGPL-2.1-or-later
"""Turn FAMILY_STEM.ptx into C, under the names that filters/core/kernel.h declares."""

import json
import sys
from pathlib import Path

ptx, source = map(Path, sys.argv[1:])
name = f"ff_cf_{ptx.stem}_ptx"
source.write_text(
    f"const unsigned char {name}_data[] = {json.dumps(ptx.read_text())};\n"
    f"const unsigned {name}_len = sizeof {name}_data - 1;\n"
)
