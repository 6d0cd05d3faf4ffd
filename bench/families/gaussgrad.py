# SPDX-License-Identifier: LGPL-2.1-or-later
"""gaussgrad and gaussgrad_cuda, beside separable filters in NPP and OpenCV."""

from importlib.util import find_spec
from typing import TypeAlias

import numpy as np
from benchmark import FULL_HD, UHD, Bench, Clip, Result, Row, Size, npp, time_on_cpu
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]

RADII = {1: 4, 2: 7, 8: 26}  # of our taps, by sigma
VOLUME_SIDE = 512
ROTATION = 7  # enough 4K frames to fill the cache four times


def taps(sigma: int) -> tuple[Floats, Floats]:
    """A sampled Gaussian and its derivative, as long as ours."""
    k = np.arange(-RADII[sigma], RADII[sigma] + 1, dtype=np.float32)
    g = np.exp(-0.5 * (k / sigma) ** 2)
    return g / g.sum(), k * g / (k * k * g).sum()


def samples(clip: Clip) -> Floats:
    return np.fromfile(clip.path, np.float32).reshape(clip.size[::-1])


def npp_ms(clip: Clip, sigma: int) -> float | None:
    """A row pass and a column pass for each of the two components."""
    library = npp.load("nppif")
    if not library:
        return None
    import cupy

    smooth, derivative = map(cupy.array, taps(sigma))
    frames = [cupy.array(samples(clip)) for _ in range(ROTATION)]
    between, across, down = (cupy.empty_like(frames[0]) for _ in range(3))
    size = npp.Pair(*clip.size)

    def one_pass(axis: str, source: npp.Array, result: npp.Array, kernel: npp.Array) -> None:
        args = *npp.image(source), size, npp.Pair(0, 0), *npp.image(result), size
        mask = npp.address(kernel), len(kernel), len(kernel) // 2, npp.BORDER_REPLICATE
        npp.call(library, f"nppiFilter{axis}Border_32f_C1R", *args, *mask)

    def gradient(frame: npp.Array) -> None:
        for result, row, column in ((across, derivative, smooth), (down, smooth, derivative)):
            one_pass("Row", frame, between, row)
            one_pass("Column", between, result, column)

    return npp.time_in_rotation(gradient, frames)


def field(sigma: int, copies: float | None) -> Row:
    def measure(bench: Bench, result: Result) -> None:
        clip = bench.clip("grayf32", UHD)
        graph = f"gaussgrad_cuda=sigma={sigma}:output=field"
        bench.gpu_filter(result, graph, clip, output_format="gbrapf32")
        result.target = copies and result.copy and copies * result.copy
        result.peers["NPP"] = npp_ms(clip, sigma)

    return Row(f"gaussgrad_cuda, field, sigma {sigma}, grayf32, {UHD}", measure)


def magnitude(bench: Bench, result: Result) -> None:
    result.target = 0.025
    bench.gpu_filter(result, "gaussgrad_cuda", bench.clip("nv12", UHD))
    result.peers["NPP, float components"] = npp_ms(bench.clip("grayf32", UHD), 1)


def volume(bench: Bench, result: Result) -> None:
    result.target = 10 / VOLUME_SIDE
    clip = bench.clip("grayf32", Size(VOLUME_SIDE, VOLUME_SIDE))
    bench.gpu_filter(result, "gaussgrad_cuda=dims=3:output=field", clip, output_format="gbrapf32")


def on_one_thread(bench: Bench, result: Result) -> None:
    clip = bench.clip("grayf32", FULL_HD)
    bench.cpu_filter(result, "gaussgrad=output=field", clip, output_format="gbrapf32")
    result.peers["OpenCV"] = None
    if find_spec("cv2"):
        import cv2

        cv2.setNumThreads(1)
        picture, (smooth, derivative) = samples(clip), taps(1)
        across, down = np.empty_like(picture), np.empty_like(picture)

        def gradient() -> None:
            for out, row, column in ((across, derivative, smooth), (down, smooth, derivative)):
                cv2.sepFilter2D(picture, -1, row, column, out, borderType=cv2.BORDER_REPLICATE)

        result.peers["OpenCV"] = peer = time_on_cpu(gradient, count=20)
        result.target = peer / 1.3


ROWS = [
    field(1, copies=1.3),
    field(2, copies=1.3),
    field(8, copies=None),
    Row(f"gaussgrad_cuda, magnitude, sigma 1, nv12, {UHD}", magnitude),
    Row(f"gaussgrad_cuda, 3D field, sigma 1, grayf32, a slice of {VOLUME_SIDE} cubed", volume),
    Row(
        f"gaussgrad, field, sigma 1, grayf32, {FULL_HD}, one thread", on_one_thread, needs_gpu=False
    ),
]
