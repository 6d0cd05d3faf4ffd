# SPDX-License-Identifier: LGPL-2.1-or-later
"""grayscale and grayscale_cuda, beside NPP and OpenCV."""

from importlib.util import find_spec

import numpy as np
from benchmark import FULL_HD, UHD, Bench, Result, Row, npp, time_on_cpu

NPP_LAYOUTS = {"rgb24": "C3", "rgba": "AC4"}
ROTATION = 9  # enough 4K frames to fill the cache four times


def npp_ms(bench: Bench, format: str) -> float | None:
    library = npp.load("nppicc")
    if not library:
        return None
    import cupy

    clip = bench.clip(format, UHD)
    pixels = np.fromfile(clip.path, np.uint8).reshape(clip.size.height, -1)
    frames = [(cupy.array(pixels), cupy.empty(clip.size[::-1], np.uint8)) for _ in range(ROTATION)]
    name = f"nppiRGBToGray_8u_{NPP_LAYOUTS[format]}C1R"
    size = npp.Pair(*clip.size)
    return npp.time_in_rotation(
        lambda pair: npp.call(library, name, *npp.image(pair[0]), *npp.image(pair[1]), size), frames
    )


def on_gpu(source: str, target: str) -> Row:
    def measure(bench: Bench, result: Result) -> None:
        graph = f"grayscale_cuda=format={target}"
        bench.gpu_filter(result, graph, bench.clip(source, UHD), output_format=target)
        if source in NPP_LAYOUTS and result.copy:
            result.peers["NPP"] = peer = npp_ms(bench, source)
            result.target = min(1.15 * result.copy, peer or np.inf)

    return Row(f"grayscale_cuda, {source} to {target}, {UHD}", measure)


def on_one_thread(bench: Bench, result: Result) -> None:
    clip = bench.clip("rgb24", FULL_HD)
    bench.cpu_filter(result, "grayscale=format=gray", clip, output_format="gray")
    result.peers["OpenCV"] = None
    if find_spec("cv2"):
        import cv2

        cv2.setNumThreads(1)
        rgb = np.ascontiguousarray(bench.picture(FULL_HD))
        gray = np.empty(rgb.shape[:2], np.uint8)
        result.peers["OpenCV"] = peer = time_on_cpu(
            lambda: cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY, gray), count=40
        )
        result.target = peer / 1.1


ROWS = [
    on_gpu("rgb24", "gray"),
    on_gpu("rgba", "gray"),
    on_gpu("nv12", "nv12"),
    on_gpu("gray16", "grayf32"),
    Row(f"grayscale, rgb24 to gray, {FULL_HD}, one thread", on_one_thread, needs_gpu=False),
]
