# SPDX-License-Identifier: LGPL-2.1-or-later
"""Print a table of quality on real clips: ours with no options, beside each peer at its best."""

import argparse
import sys
from pathlib import Path

from benchmark import vidstab

from . import noise, shake
from .clips import Reel


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/versus", description=__doc__)
    parser.add_argument("filter", choices=["denoise", "stabilize"])
    parser.add_argument("clips", nargs="+", type=Path, help="clean ones, or shaky ones")
    parser.add_argument("--build-dir", type=Path, default=Path(__file__).parents[2] / "build")
    args = parser.parse_args()
    if missing := [path for path in args.clips if not path.is_file()]:
        parser.error(f"{missing[0]} is not a file")
    if args.filter == "stabilize" and not vidstab.is_installed():
        sys.exit("The peer needs an ffmpeg with vid.stab on PATH, such as Debian's.")
    table = noise if args.filter == "denoise" else shake
    print(f"| {' | '.join(table.COLUMNS)} |\n{'|---' * len(table.COLUMNS)}|")
    for path in args.clips:
        reel = Reel.read(args.build_dir / "ffmpeg", path, table.FRAMES, table.WIDEST)
        for cells in table.rows(reel):
            print(f"| `{path.stem}` | {' | '.join(cells)} |", flush=True)
