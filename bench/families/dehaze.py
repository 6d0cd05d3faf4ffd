# SPDX-License-Identifier: LGPL-2.1-or-later
"""dehaze and dehaze_cuda, beside the dark channel and guided filter in CuPy and in OpenCV."""

from collections.abc import Callable
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np
from benchmark import FULL_HD, UHD, Bench, Result, Row, Size, time_on_cpu, time_with_cupy

Plane = Any  # an array of NumPy or CuPy
Window = Callable[[Plane], Plane]

PATCH = 15
GUIDED_SIDE = 31
STREAMS = 14  # two for each decoder of an H100


def dark_channel_dehaze(
    xp: ModuleType, least: Window, mean: Window, rgb: list[Plane]
) -> list[Plane]:
    """The steps of mode=classic on 8-bit planes, in float32."""

    def darkest(planes: list[Plane]) -> Plane:
        return least(xp.minimum(xp.minimum(planes[0], planes[1]), planes[2]))

    haziest = darkest(rgb).argmax()
    image = [plane.astype(xp.float32) for plane in rgb]
    airlight = [plane.ravel()[haziest] for plane in image]
    coarse = 1 - 0.95 * darkest([plane / a for plane, a in zip(image, airlight, strict=True)])

    guide = 0.299 * image[0] + 0.587 * image[1] + 0.114 * image[2]
    mean_guide, mean_coarse = mean(guide), mean(coarse)
    variance = mean(guide * guide) - mean_guide * mean_guide
    # The filter's own eps of 1e-6 is below the noise of these float32 sums.
    slope = (mean(guide * coarse) - mean_guide * mean_coarse) / (variance + 1)
    transmission = xp.maximum(mean(slope) * guide + mean(mean_coarse - slope * mean_guide), 0.1)
    return [
        ((plane - a) / transmission + (a + 0.5)).clip(0, 255).astype(xp.uint8)
        for plane, a in zip(image, airlight, strict=True)
    ]


def planes(bench: Bench, size: Size) -> list[Plane]:
    return [np.ascontiguousarray(bench.picture(size)[..., channel]) for channel in range(3)]


def cupy_ms(bench: Bench, size: Size) -> float | None:
    if not find_spec("cupy"):
        return None
    import cupy
    from cupyx.scipy import ndimage

    rgb = [cupy.asarray(plane) for plane in planes(bench, size)]
    return time_with_cupy(
        lambda: dark_channel_dehaze(
            cupy,
            lambda plane: ndimage.minimum_filter(plane, PATCH),
            lambda plane: ndimage.uniform_filter(plane, GUIDED_SIDE),
            rgb,
        )
    )


def opencv_ms(bench: Bench, size: Size) -> float | None:
    if not find_spec("cv2"):
        return None
    import cv2

    cv2.setNumThreads(1)
    rgb = planes(bench, size)
    return time_on_cpu(
        lambda: dark_channel_dehaze(
            np,
            lambda plane: cv2.erode(plane, np.ones((PATCH, PATCH), np.uint8)),
            lambda plane: cv2.blur(plane, (GUIDED_SIDE, GUIDED_SIDE)),
            rgb,
        )
    )


def on_gpu(mode: str, format: str, size: Size, target: float | None, scratch_mb: float) -> Row:
    def measure(bench: Bench, result: Result) -> None:
        result.target, result.scratch_limit_mb = target, scratch_mb
        bench.gpu_filter(result, f"dehaze_cuda=mode={mode}", bench.clip(format, size))
        result.peers["CuPy"] = cupy_ms(bench, size)

    return Row(f"dehaze_cuda, {mode}, {format}, {size}", measure)


def after_decoder(bench: Bench, result: Result) -> None:
    result.peers["NVDEC alone"] = decoding = bench.after_nvdec("null", UHD)
    result.target = decoding / 0.98
    result.in_ffmpeg = bench.after_nvdec("dehaze_cuda", UHD)


def many_streams(size: Size, seconds: int) -> Row:
    """The clip must outlast the start of all the processes."""

    def measure(bench: Bench, result: Result) -> None:
        result.peers["NVDEC alone"] = bench.after_nvdec("null", size, STREAMS, seconds)
        result.in_ffmpeg = bench.after_nvdec("dehaze_cuda", size, STREAMS, seconds)

    return Row(f"NVDEC and dehaze_cuda, {STREAMS} processes, H.264, {size}", measure)


def on_one_thread(bench: Bench, result: Result) -> None:
    bench.cpu_filter(result, "dehaze", bench.clip("yuv420p", FULL_HD))
    result.peers["OpenCV"] = peer = opencv_ms(bench, FULL_HD)
    result.target = peer and peer / 40


ROWS = [
    on_gpu("auto", "nv12", UHD, target=0.035, scratch_mb=16),
    on_gpu("auto", "nv12", FULL_HD, target=0.02, scratch_mb=16),
    # The same grid with hardly any pixels: what the chain of launches takes by itself.
    on_gpu("auto", "nv12", Size(320, 180), target=None, scratch_mb=16),
    on_gpu("auto", "p010", UHD, target=0.05, scratch_mb=16),
    on_gpu("classic", "nv12", UHD, target=0.22, scratch_mb=150),
    Row(f"NVDEC and dehaze_cuda, H.264, {UHD}", after_decoder),
    many_streams(FULL_HD, seconds=60),
    many_streams(UHD, seconds=16),
    Row(f"dehaze, auto, yuv420p, {FULL_HD}, one thread", on_one_thread, needs_gpu=False),
]
