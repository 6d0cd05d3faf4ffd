# SPDX-License-Identifier: LGPL-2.1-or-later
"""vid.stab, in the system's ffmpeg, on one thread."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path


def is_installed() -> bool:
    listing = ["ffmpeg", "-v", "quiet", "-filters"]
    return bool(shutil.which("ffmpeg")) and b" vidstabdetect " in subprocess.check_output(listing)


def run(source: Sequence[object], graph: str, output: Sequence[object], folder: Path) -> bytes:
    """The first pass leaves its file in `folder`, where the second finds it."""
    command = ["ffmpeg", "-v", "error", "-filter_threads", 1, *source, "-vf", graph, *output]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    return subprocess.check_output(list(map(str, command)), cwd=folder, env=environment)
