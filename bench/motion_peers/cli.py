# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints the table of docs/motion.md."""

import argparse
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.ndimage import map_coordinates

from . import scenes
from .methods import Vectors, autorift, clearframe, openpiv

BORDER = 32
AS_THE_COMMAND = "passes=2:outliers=3"


def _inner(vectors: Vectors, shape: tuple[int, ...]) -> np.ndarray:
    x, y = vectors.x, vectors.y
    return np.asarray(np.minimum.reduce([x, y, shape[1] - 1 - x, shape[0] - 1 - y]) >= BORDER)


def _starts(vectors: Vectors) -> np.ndarray:
    """The row and column of each vector in the first image."""
    return np.array([vectors.y, vectors.x]) - vectors.along * np.nan_to_num(vectors.motion[::-1])


def _print_row(work: str, method: str, vectors: Vectors, errors: np.ndarray) -> None:
    figures = f"{np.nanmean(errors):.3f} | {np.isfinite(errors).mean():.1%} | {vectors.seconds:.2f}"
    print(f"| {work} | {method} | {figures} |", flush=True)


def _score(work: str, method: str, vectors: Vectors, scene: scenes.Scene) -> None:
    truth = [map_coordinates(plane, _starts(vectors), order=1) for plane in scene.flow]
    errors = np.hypot(*(vectors.motion - truth))
    _print_row(work, method, vectors, errors[_inner(vectors, scene.first.shape)])


def _compare_real_pair(ffmpeg: Path, pair: list[np.ndarray]) -> None:
    """It has no ground truth, so the figure is the distance between the two."""
    theirs = openpiv(pair[0], pair[1], (64, 32, 32))
    ours = clearframe(ffmpeg, pair[0], pair[1], f"block=31:radius=12:{AS_THE_COMMAND}", 16)
    grid = RegularGridInterpolator(
        (theirs.y[:, 0], theirs.x[0]), np.moveaxis(theirs.motion, 0, 2), bounds_error=False
    )
    halfway = np.dstack([ours.y, ours.x] + np.nan_to_num(ours.motion[::-1]) / 2)
    distances = np.hypot(*(ours.motion - np.moveaxis(grid(halfway), 2, 0)))
    print(f"| Real particles | OpenPIV | | | {theirs.seconds:.2f} |")
    _print_row("", "Ours, from OpenPIV's", ours, distances[_inner(ours, pair[0].shape)])


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure blockmatch beside OpenPIV and autoRIFT.")
    parser.add_argument("data_dir", type=Path, help="the folder of test data")
    parser.add_argument("--build-dir", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    ffmpeg = given.build_dir / "ffmpeg"
    paths = [given.data_dir / f"motion/{name}.png" for name in ("seaice_1", "piv_a", "piv_b")]
    for path in (ffmpeg, *paths):
        if not path.exists():
            parser.error(f"{path} is missing")
    ice, *real_pair = (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths)

    print("| Pair | Method | Mean error, pixels | Valid | CPU seconds |\n|---|---|---|---|---|")
    scene = scenes.particles(seed=given.seed)
    _score("Drawn particles", "OpenPIV", openpiv(*scene[:2], (64, 32, 16)), scene)
    _score("", "Ours", clearframe(ffmpeg, *scene[:2], f"block=15:{AS_THE_COMMAND}", 8), scene)
    scene = scenes.glacier(ice, seed=given.seed)
    _score("Glacier", "autoRIFT", autorift(*scene[:2], 32, 16, 10), scene)
    options = f"block=31:radius=10:{AS_THE_COMMAND}"
    _score("", "Ours", clearframe(ffmpeg, *scene[:2], options, 16), scene)
    _compare_real_pair(ffmpeg, real_pair)
