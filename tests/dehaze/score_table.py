# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs bench/score and reads its table."""

import subprocess
import sys

from harness import CHECKOUT

SCORE = CHECKOUT / "bench/score"


def run_score(build_dir, *args):
    command = [sys.executable, SCORE, "--build-dir", build_dir, *args]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def score(build_dir, *args):
    """PSNR and SSIM by the name of the row, and then of the column."""
    done = run_score(build_dir, *args)
    assert done.returncode == 0, done.stderr
    heads, _, *rows = (line[2:-2].split(" | ") for line in done.stdout.splitlines())
    return {
        name: {
            head: tuple(map(float, cell.split("/")))
            for head, cell in zip(heads[2:], cells, strict=True)
        }
        for name, _, *cells in rows
    }
