# SPDX-License-Identifier: LGPL-2.1-or-later
"""Drawn footage, and the means to compare clips."""

import re
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from .pictures import from_rgb

BORDER = 48


@cache
def landscape(width, height, seed=0):
    """RGB with detail at every scale, and BORDER pixels more on each side."""
    random = np.random.default_rng(seed)
    shape = (height + 2 * BORDER, width + 2 * BORDER)

    def blurred(sigma):
        layer = cv2.GaussianBlur(random.standard_normal(shape), (0, 0), sigma)
        return layer / layer.std()

    light = 0.5 + 0.1 * np.tanh(3 * blurred(4)) + 0.07 * blurred(9) + 0.035 * blurred(1.3)
    return np.dstack([light + 0.05 * blurred(6) for _ in range(3)]).clip(0.02, 0.98)


def seen_from(scene, x=0.0, y=0.0, degrees=0.0):
    """The middle of a landscape, moved right and down and turned clockwise."""
    height, width = (side - 2 * BORDER for side in scene.shape[:2])
    centre = (scene.shape[1] - 1) / 2, (scene.shape[0] - 1) / 2
    motion = cv2.getRotationMatrix2D(centre, -degrees, 1)
    motion[:, 2] += x - BORDER, y - BORDER
    return cv2.warpAffine(scene, motion, (width, height), flags=cv2.INTER_LANCZOS4).clip(0, 1)


def view_of_size(width, height, *move):
    """OpenCV warps no very long side, so there the picture repeats."""
    part = seen_from(landscape(min(width, 4096), min(height, 4096)), *move)
    return np.pad(
        part, [(0, height - part.shape[0]), (0, width - part.shape[1]), (0, 0)], "reflect"
    )


def with_noise(frame, sigma, seed, shape=lambda noise, plane: noise):
    """`sigma` is in 8-bit codes. `shape` may colour the noise, or scale it by the plane."""
    random, format = np.random.default_rng(seed), frame.format
    scale = sigma / 255 if format.is_float else sigma * 2 ** (format.depth - 8)

    def noisy(plane):
        values = plane + scale * shape(random.standard_normal(plane.shape), plane / format.peak)
        if format.is_float:
            return values.astype(np.float32)
        return np.rint(values).clip(0, format.peak).astype(np.int32)

    return replace(frame, planes=[*map(noisy, frame.planes[:3]), *frame.planes[3:]])


def read_clip(ffmpeg, path, count, filters="null"):
    """Its first frames, as yuv420p."""
    graph = f"{filters},format=yuv420p,showinfo"
    frames = ["-frames:v", str(count), "-fps_mode", "passthrough"]
    done = ffmpeg.run("-i", path, "-vf", graph, *frames, "-f", "rawvideo", "-")
    width, height = map(int, re.search(r" s:(\d+)x(\d+) ", done.log).groups())
    blank = from_rgb(np.zeros((height, width, 3)), "yuv420p")

    def frame(samples):
        luma, chroma = np.split(samples.astype(np.int32), [width * height])
        return replace(
            blank, planes=[luma.reshape(height, -1), *chroma.reshape(2, height // 2, -1)]
        )

    return list(map(frame, np.frombuffer(done.stdout, np.uint8).reshape(count, -1)))


def psnr(found, expected):
    """Of one frame, over all its samples."""
    errors = [(a - b).ravel() for a, b in zip(found.planes, expected.planes, strict=True)]
    error = np.mean(np.concatenate(errors).astype(float) ** 2) / expected.format.peak**2
    return -10 * np.log10(max(error, 1e-10))


def assert_rounds_to(frame, planes, slack=0.05):
    """`planes` are exact codes. `slack` is in code values, beyond the rounding."""
    format = frame.format
    for found, exact in zip(frame.planes, planes, strict=True):
        expected = exact if format.is_float else np.clip(exact, 0, format.peak)
        rounding = 0 if format.is_float else 0.5
        np.testing.assert_allclose(found, expected, 0, rounding + slack * format.code_value)
