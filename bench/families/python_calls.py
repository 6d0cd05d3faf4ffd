# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Python package as programs call it, beside Kornia, CuPy and OpenCV."""

import importlib
import os
import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from types import ModuleType
from typing import Any
from unittest import mock

import numpy as np
from benchmark import FULL_HD, UHD, Bench, Result, Row, time_on_cpu

from .blockmatch import box_sum_match_with_opencv, pair, sides
from .dehaze import cupy_ms, opencv_ms

Array = Any
Peer = Callable[[ModuleType, Array], object]

MAY_ADD_MS = 0.02
CALLS = 200


def package(bench: Bench) -> ModuleType:
    """The installed one, or else the build's."""
    sources = Path(__file__).resolve().parents[2] / "bindings/python"
    sys.path += [str(sources), str(bench.build_dir / "bindings/python")]
    return importlib.import_module("clearframe")


def kernel_ms(torch: ModuleType, call: Callable[[], object]) -> float:
    """By events, behind a kernel that keeps the GPU busy until all is queued."""
    times = []
    for _ in range(30):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(1 << 20)
        start.record()
        call()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return float(median(times))


def on_gpu(name: str, kind: str, kornia: Peer | None = None, **options: object) -> Row:
    """Each time is from the call until the GPU is idle again."""

    def measure(bench: Bench, result: Result) -> None:
        if bench.smoke or not (find_spec("torch") and find_spec("cupy")):
            result.peers["PyTorch with CuPy"] = None
            return
        import cupy
        import torch

        def until_done(call: Callable[[], object], count: int) -> float:
            return time_on_cpu(lambda: (call(), cupy.cuda.runtime.deviceSynchronize()), count)

        pixels = torch.from_numpy(np.ascontiguousarray(bench.picture(UHD))).cuda()
        planes = (pixels.permute(2, 0, 1) / 255).contiguous()
        image = {"torch": pixels, "torch float chw": planes, "cupy": cupy.asarray(pixels)}[kind]
        function = getattr(package(bench), name)
        call = partial(function, image, **options, layout="chw" if image is planes else "hwc")
        result.alone = until_done(call, CALLS)
        result.peers["Our kernels"] = kernels = kernel_ms(torch, call)
        result.peers["An empty launch"] = until_done(lambda: torch.cuda._sleep(1), CALLS)
        result.target = kernels + MAY_ADD_MS
        if name == "dehaze":
            result.peers["CuPy"] = cupy_ms(bench, UHD)
        elif kornia:
            result.peers["Kornia"] = None
            if find_spec("kornia"):
                module = importlib.import_module("kornia")
                result.peers["Kornia"] = until_done(lambda: kornia(module, planes[None]), 5)

    return Row(f"Python on a GPU: {name}, {kind}, {UHD}", measure)


def on_cpu(name: str, opencv: Callable[[Bench, Array], float | None], **options: object) -> Row:
    def measure(bench: Bench, result: Result) -> None:
        images = [np.ascontiguousarray(bench.picture(FULL_HD))]
        images = pair(bench, "gray", FULL_HD) if name == "blockmatch" else images
        function = getattr(package(bench), name)
        with mock.patch.dict(os.environ, CLEARFRAME_THREADS="1"):
            count = 3 if name == "blockmatch" else 20
            result.alone = time_on_cpu(lambda: function(*images, **options), count)
        result.peers["OpenCV"] = None
        if find_spec("cv2"):
            importlib.import_module("cv2").setNumThreads(1)
            result.peers["OpenCV"] = opencv(bench, images)

    return Row(f"Python: {name}, NumPy, {FULL_HD}, one thread", measure, needs_gpu=False)


def opencv_gray(_bench: Bench, images: list[Array]) -> float:
    import cv2

    return time_on_cpu(lambda: cv2.cvtColor(images[0], cv2.COLOR_RGB2GRAY), 20)


def opencv_gradient(_bench: Bench, images: list[Array]) -> float:
    import cv2

    offsets = np.arange(-4, 5, dtype=np.float32)
    smooth = cv2.getGaussianKernel(len(offsets), 1, cv2.CV_32F).ravel()

    def gradient() -> list[Array]:
        gray, taps = cv2.cvtColor(images[0], cv2.COLOR_RGB2GRAY), [offsets * smooth, smooth]
        return [cv2.sepFilter2D(gray, cv2.CV_32F, *each) for each in (taps, taps[::-1])]

    return time_on_cpu(gradient, 20)


def opencv_match(_bench: Bench, images: list[Array]) -> float:
    return time_on_cpu(lambda: box_sum_match_with_opencv(images, sides(15), 8), 1)


def kornia_gradient(kornia: ModuleType, rgb: Array) -> object:
    smooth = kornia.filters.gaussian_blur2d(kornia.color.rgb_to_grayscale(rgb), 9, (1, 1))
    return kornia.filters.sobel(smooth)


ROWS = [
    on_gpu("dehaze", "torch"),
    on_gpu("dehaze", "torch float chw"),
    on_gpu("dehaze", "cupy"),
    on_gpu(
        "bilateral",
        "torch",
        lambda k, rgb: k.filters.bilateral_blur(rgb, 9, 0.2, (10, 10), color_distance_type="l2"),
        sigmaS=10,
        sigmaR=50,
        window_size=9,
    ),
    on_gpu(
        "guided",
        "torch",
        lambda k, rgb: k.filters.guided_blur(rgb[0, :, None], rgb[0, :, None], 7, 0.01),
        radius=3,
        planes=7,
    ),
    on_gpu("gaussgrad", "torch float chw", kornia_gradient),
    on_gpu(
        "grayscale",
        "torch float chw",
        lambda k, rgb: k.color.rgb_to_grayscale(rgb),
        format="grayf32",
    ),
    on_cpu("dehaze", lambda bench, _: opencv_ms(bench, FULL_HD)),
    on_cpu("blockmatch", opencv_match),
    on_cpu("gaussgrad", opencv_gradient, output="field"),
    on_cpu("grayscale", opencv_gray, format="gray"),
]
