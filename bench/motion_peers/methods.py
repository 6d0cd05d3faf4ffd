# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each matcher, on one thread, with its vectors in the same terms."""

import contextlib
import io
import os
import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

import numpy as np

Result = TypeVar("Result")
RUNS = 5


class Vectors(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    motion: np.ndarray  # right and down; NaN for none
    seconds: float  # of the CPU, in the quickest run
    # Where on its way a vector is placed: 0 in the first image, and 0.5 halfway.
    along: float = 0


def _timed(work: Callable[[], Result]) -> tuple[Result, float]:
    times = []
    for _ in range(RUNS):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return result, min(times)


def clearframe(
    ffmpeg: Path, first: np.ndarray, second: np.ndarray, options: str, step: int
) -> Vectors:
    """The time is ffmpeg's own count, which leaves out its start as the peers' leave out theirs."""
    height, width = first.shape
    with TemporaryDirectory() as folder:
        command = [str(ffmpeg), "-benchmark", "-nostdin", "-filter_complex_threads", "1"]
        for name, image in (("first", first), ("second", second)):
            image.tofile(path := os.path.join(folder, name))
            command += ["-f", "rawvideo", "-pix_fmt", "gray", "-s", f"{width}x{height}", "-i", path]
        graph = f"blockmatch=inputs=2:output=field:step={step}:{options}"
        command += ["-lavfi", graph, "-f", "rawvideo", "-"]
        runs = [subprocess.run(command, capture_output=True, check=True) for _ in range(RUNS)]
    seconds = min(sum(map(float, re.findall(rb" [us]time=([\d.]+)", run.stderr))) for run in runs)
    raw = runs[0].stdout
    y, x = np.mgrid[:height:step, :width:step]
    return Vectors(x, y, np.frombuffer(raw, "<f4").reshape(4, *x.shape)[[2, 0]], seconds)


def openpiv(first: np.ndarray, second: np.ndarray, windows: tuple[int, ...]) -> Vectors:
    """A pass for each window, at half overlap. It replaces its outliers, so none is missing."""
    from openpiv import windef

    settings = windef.PIVSettings(
        windowsizes=windows, overlap=tuple(w // 2 for w in windows), num_iterations=len(windows)
    )
    pair = [image.astype(np.int32) for image in (first, second)]
    with contextlib.redirect_stdout(io.StringIO()):
        (x, y, u, v, _), seconds = _timed(lambda: windef.simple_multipass(*pair, settings))
    # Its y is up, and it counts from the corner of a pixel.
    return Vectors(x - 0.5, y[::-1] - 0.5, np.array([u, -v]), seconds, along=0.5)


def autorift(first: np.ndarray, second: np.ndarray, chip: int, step: int, search: int) -> Vectors:
    """With one chip size, floats, 32-fold oversampling, and no high-pass filter."""
    import cv2
    from autoRIFT import autoRIFT

    cv2.setNumThreads(1)
    border = chip // 2 + search + 2

    def run() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        job = autoRIFT()
        job.I1, job.I2 = first.astype(np.float32), second.astype(np.float32)
        job.DataType = 1
        grid = np.mgrid[
            border : first.shape[0] - border : step, border : first.shape[1] - border : step
        ]
        job.yGrid, job.xGrid = grid.astype(np.float32)
        job.ChipSizeMinX = job.ChipSizeMaxX = job.ChipSize0X = chip
        job.GridSpacingX = step
        job.sparseSearchSampleRate = 2  # at its own 4, the coarse check rejects the whole stream
        job.SearchLimitX = job.SearchLimitY = search
        job.OverSampleRatio = 32
        job.runAutorift()
        return job.xGrid, job.yGrid, np.array([job.Dx, -job.Dy])

    with contextlib.redirect_stdout(io.StringIO()):
        (x, y, motion), seconds = _timed(run)
    return Vectors(x, y, motion, seconds)
