# SPDX-License-Identifier: LGPL-2.1-or-later
"""blockmatch and blockmatch_cuda, beside correlation by box sums in CuPy and in OpenCV."""

from collections.abc import Callable
from importlib.util import find_spec
from itertools import product
from types import ModuleType
from typing import Any

import numpy as np
from benchmark import FULL_HD, Bench, Clip, Result, Row, Size, time_on_cpu, time_with_cupy
from motion_peers.scenes import particles

Plane = Any  # an array of NumPy or CuPy
BoxMean = Callable[[Plane, int], Plane]

LANDSAT = Size(14941, 15661)
SCENE_OPTIONS = "block=31:radius=3:step=2:nodata=0"


def scratch_limit_mb(size: Size) -> float:
    return 64 * size.width * size.height / 1e6


def sides(largest: int, smallest: int = 0) -> range:
    return range(smallest or largest, largest + 1, 2)


def box_sum_match(
    xp: ModuleType, box_mean: BoxMean, images: list[Plane], blocks: range, radius: int
) -> Plane:
    """The index of each pixel's best offset, in float32 and with no sub-pixel fit."""

    def moments(image: Plane, block: int) -> tuple[Plane, Plane]:
        mean = box_mean(image, block)
        return mean, 1 / xp.sqrt(xp.maximum(box_mean(image * image, block) - mean * mean, 1e-3))

    first = images[0].astype(xp.float32)
    second = xp.pad(images[1], radius, "edge").astype(xp.float32)
    height, width = first.shape
    top = xp.full(first.shape, -xp.inf, xp.float32)
    best = xp.zeros(first.shape, xp.int16)
    for block in blocks:
        (first_mean, first_scale), second_moments = moments(first, block), moments(second, block)
        for index, (y, x) in enumerate(product(range(2 * radius + 1), repeat=2)):
            moved, moved_mean, scale = (
                plane[y : y + height, x : x + width] for plane in (second, *second_moments)
            )
            score = box_mean(first * moved, block)
            score -= first_mean * moved_mean
            score *= scale
            if len(blocks) > 1:  # otherwise it scales all of a pixel's scores alike
                score *= first_scale
            xp.copyto(best, xp.int16(index), where=score > top)
            xp.maximum(top, score, out=top)
    return best


def box_sum_match_with_opencv(images: list[Plane], blocks: range, radius: int) -> Plane:
    import cv2

    cv2.setNumThreads(1)
    return box_sum_match(np, lambda p, side: cv2.blur(p, (side, side)), images, blocks, radius)


def pair(bench: Bench, format: str, size: Size) -> list[Plane]:
    """The scene, and the same moved by a fraction of a pixel, so that every peak is fitted."""
    first = bench.picture(size)[..., 1].astype(np.uint16) * 256
    second = np.roll(first, (1, 2), (0, 1)) // 4 * 3 + np.roll(first, (1, 1), (0, 1)) // 4
    return [(i >> 8).astype(np.uint8) if format == "gray" else i for i in (first, second)]


def clips(bench: Bench, format: str, images: list[Plane]) -> list[Clip]:
    size = Size(images[0].shape[1], images[0].shape[0])
    made = [Clip(bench.folder / f"pair{i}.raw", size, format) for i in range(len(images))]
    for clip, image in zip(made, images, strict=True):
        image.tofile(clip.path)
    return made


def graph_for(bench: Bench, options: str) -> str:
    lighter = ":block=3:min_block=3:radius=1:step=16" if bench.smoke else ""
    return f"blockmatch_cuda=inputs=2:output=field:{options}{lighter}"


def cupy_ms(images: list[Plane], blocks: range, radius: int) -> float | None:
    if not find_spec("cupy"):
        return None
    import cupy
    from cupyx.scipy.ndimage import uniform_filter

    uploaded = [cupy.asarray(image) for image in images]
    ms = time_with_cupy(lambda: box_sum_match(cupy, uniform_filter, uploaded, blocks, radius), 3)
    uploaded.clear()
    cupy.get_default_memory_pool().free_all_blocks()
    return ms


def on_gpu(format: str, size: Size, blocks: range, radius: int, target: float) -> Row:
    smallest = f":min_block={blocks[0]}" if len(blocks) > 1 else ""
    options = f"block={blocks[-1]}{smallest}:radius={radius}"

    def measure(bench: Bench, result: Result) -> None:
        result.target, result.scratch_limit_mb = target, scratch_limit_mb(size)
        images = pair(bench, format, size)
        graph = graph_for(bench, options)
        bench.gpu_filter(result, graph, *clips(bench, format, images), output_format="gbrapf32le")
        result.peers["CuPy"] = cupy_ms(images, blocks, radius)

    return Row(f"blockmatch_cuda, {format}, {size}, {options}", measure)


def variant(options: str, target: float | None = None) -> Row:
    """The first row with more options, to show what they save or cost. The mask has a sixteenth."""

    def measure(bench: Bench, result: Result) -> None:
        result.target, result.scratch_limit_mb = target, scratch_limit_mb(FULL_HD)
        images = pair(bench, "gray", FULL_HD)
        if "mask" in options:
            height, width = images[0].shape
            images.append(np.zeros_like(images[0]))
            images[2][height // 4 : height // 2, width // 4 : width // 2] = 1
        bench.heavy_gpu_filter(result, graph_for(bench, options), *clips(bench, "gray", images))

    return Row(f"blockmatch_cuda, gray, {FULL_HD}, {options}", measure)


def whole_scene(bench: Bench, result: Result) -> None:
    """Like a Landsat scene, it is a tilted square with no data around it."""
    images = pair(bench, "gray16le", FULL_HD)
    height, width = images[0].shape if bench.smoke else LANDSAT[::-1]
    images = [np.pad(i, [(0, height - len(i)), (0, width - len(i[0]))], "wrap") for i in images]
    for y, down in enumerate(np.linspace(0, 1, height)):
        left = max(0.18 - 0.22 * down, 4.56 * (down - 0.82), 0)
        right = min(0.18 + 4.56 * down, 1.04 - 0.22 * down)
        for image in images:
            image[y, : int(left * width)] = image[y, int(right * width) :] = 0
    result.target, result.scratch_limit_mb = 200, scratch_limit_mb(LANDSAT)
    graph = graph_for(bench, SCENE_OPTIONS)
    bench.heavy_gpu_filter(result, graph, *clips(bench, "gray16le", images))
    result.peers["CuPy, every pixel"] = cupy_ms(images, sides(31), 3)


def with_passes(size: Size, options: str, target: float) -> Row:
    """The work of bench/motion. The target is a 300th of the peer's time there."""
    options += ":passes=2:outliers=3"

    def measure(bench: Bench, result: Result) -> None:
        result.target, result.scratch_limit_mb = target, scratch_limit_mb(size)
        scene = particles(64 if bench.smoke else size.width)
        bench.heavy_gpu_filter(
            result, graph_for(bench, options), *clips(bench, "gray", [*scene[:2]])
        )

    return Row(f"blockmatch_cuda, gray, {size}, {options}", measure)


def on_one_thread(format: str, times_the_peer: float) -> Row:
    def measure(bench: Bench, result: Result) -> None:
        images = pair(bench, format, FULL_HD)
        graph = "blockmatch=inputs=2:output=field"
        bench.cpu_filter(result, graph, *clips(bench, format, images), count=3)
        result.peers["OpenCV"] = None
        if find_spec("cv2"):
            peer = time_on_cpu(lambda: box_sum_match_with_opencv(images, sides(15), 8), count=1)
            result.target, result.peers["OpenCV"] = peer / times_the_peer, peer

    return Row(f"blockmatch, {format}, {FULL_HD}, one thread", measure, needs_gpu=False)


ROWS = [
    on_gpu("gray", FULL_HD, sides(15), 8, target=0.55),
    on_gpu("gray16le", FULL_HD, sides(15), 8, target=1.5),
    on_gpu("gray", FULL_HD, sides(15, 9), 8, target=4),
    on_gpu("gray16le", Size(4096, 4096), sides(31), 3, target=3.5),
    on_gpu("gray16le", Size(2048, 2048), sides(61), 9, target=12),
    Row(f"blockmatch_cuda, gray16le, {LANDSAT}, {SCENE_OPTIONS}", whole_scene),
    *map(variant, ["step=4", "mask=1", "block=61"]),
    variant("block=9:clean=1", target=1.6),
    with_passes(Size(768, 768), "step=8", target=2.7),
    with_passes(Size(1536, 1536), "block=31:step=16:radius=10", target=7.7),
    on_one_thread("gray", 12),
    on_one_thread("gray16le", 1),
]
