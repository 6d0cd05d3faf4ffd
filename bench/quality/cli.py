# SPDX-License-Identifier: LGPL-2.1-or-later
"""Print the PSNR and SSIM of a folder's hazy pictures: as they are, and after each mode."""

import argparse
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from .metrics import Picture, psnr, ssim
from .pairs import ScoreError, find_pairs

FILTERS = {"No filter": "null", "`classic`": "dehaze=mode=classic", "`auto`": "dehaze"}


def filtered(ffmpeg: Path, graph: str, picture: Picture) -> Picture:
    height, width = picture.shape[:2]
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24"]
    args = ["-v", "error", *raw, "-s", f"{width}x{height}", "-i", "-", "-vf", graph, *raw, "-"]
    done = subprocess.run(
        [ffmpeg, *args], input=picture.tobytes(), stdout=subprocess.PIPE, check=False
    )
    if done.returncode:
        raise ScoreError(f"ffmpeg failed on -vf {graph}; the cause is above.")
    return np.frombuffer(done.stdout, np.uint8).reshape(picture.shape)


def print_table(args: argparse.Namespace) -> None:
    ffmpeg = args.build_dir / "ffmpeg"
    if not ffmpeg.is_file():
        raise ScoreError(f"{ffmpeg} does not exist. Run tools/setup, or give --build-dir.")
    filters = FILTERS | {f"`{graph}`": graph for graph in args.also}
    rows = defaultdict(list)
    for pair in find_pairs(args.folder):
        hazy, clear = pair.read(args.long_side)
        results = [filtered(ffmpeg, graph, hazy) for graph in filters.values()]
        scores = [(psnr(result, clear), ssim(result, clear)) for result in results]
        rows[pair.name if args.each else pair.group].append(scores)

    print("| Set | Pairs | " + " | ".join(filters) + " |")
    print("|---" * (2 + len(filters)) + "|")
    for name, row in rows.items():
        cells = [f"{decibels:.2f} / {likeness:.3f}" for decibels, likeness in np.mean(row, axis=0)]
        print(f"| {name} | {len(row)} | " + " | ".join(cells) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/score", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME.hazy.png and NAME.clear.png")
    parser.add_argument("--each", action="store_true", help="a row for each pair, not each set")
    parser.add_argument("--long-side", type=int, default=1280, help="shrink to this (1280)")
    parser.add_argument(
        "--also", action="append", default=[], metavar="FILTER", help="such as dehaze=strength=0.8"
    )
    parser.add_argument("--build-dir", type=Path, default=Path(__file__).parents[2] / "build")
    try:
        print_table(parser.parse_args())
    except (ScoreError, OSError) as error:
        sys.exit(f"bench/score: {error}")
