# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pairs of images for blockmatch, and the comparison of its field with the reference."""

import cv2
import numpy as np
from harness import FORMATS, Frame

from blockmatch import reference


def gray(image, format_name=None):
    by_type = {"uint8": "gray", "uint16": "gray16", "float32": "grayf32"}
    return Frame(FORMATS[format_name or by_type[image.dtype.name]], [image])


def texture(width, height, seed=0, blur=1.0):
    """Smooth noise from 0 to 1."""
    image = cv2.GaussianBlur(np.random.default_rng(seed).random((height, width)), (0, 0), blur)
    return (image - image.min()) / max(np.ptp(image), 1e-9)


def waves(x, y):
    """A texture from 0 to 1 that is known between the pixels."""
    dice = np.random.default_rng(0)
    across, down = dice.normal(0, 0.55, (2, 80, 1, 1))
    return 0.5 + np.cos(across * x + down * y + dice.uniform(0, 7, (80, 1, 1))).sum(0) / 64


def moved_pair(width, height, u, v, dtype=np.uint8, noise=0.05, seed=0):
    """The second image is the first moved by (u, v), with noise. No sample is zero."""
    margin = max(abs(u), abs(v))
    scene = texture(width + 2 * margin, height + 2 * margin, seed)
    first = scene[margin:, margin:][:height, :width]
    second = scene[margin - v :, margin - u :][:height, :width]
    second = (1 - noise) * second + noise * np.random.default_rng(seed + 1).random(second.shape)
    peak = 1 if dtype == np.float32 else np.iinfo(dtype).max - 1
    return [(1 + peak * image).astype(dtype) for image in (first, second)]


def errors_of(field, u, v):
    """NaN where there is no vector."""
    return np.hypot(field[0] - u, field[1] - v)


def run(ffmpeg, backend, *images, output_format="gbrapf32", settings=None, **options):
    options = {"inputs": 2, "output": "field"} | options
    graph = "blockmatch=" + ":".join(f"{name}={value}" for name, value in options.items())
    inputs = [gray(image) if isinstance(image, np.ndarray) else image for image in images]
    return ffmpeg.filter(
        graph, *inputs, backend=backend, output_format=output_format, **(settings or {})
    )


def field_of(ffmpeg, backend, *images, **options):
    """u, v, score and block."""
    return np.array(run(ffmpeg, backend, *images, **options).frame.planes)


def assert_is_best(field, search):
    """Every vector is the reference's, or one whose score is within 1e-5 of it."""
    expected = search.field()
    assert np.array_equal(np.isnan(field), np.isnan(expected))
    assert np.allclose(field[2], expected[2], rtol=0, atol=1e-5, equal_nan=True)
    differs = (field != expected)[[0, 1, 3]].any(0) & ~np.isnan(expected[0])
    for y, x in np.argwhere(differs):
        u, v, _, block = field[:, y, x]
        assert 1e-12 < expected[2, y, x] - search.scores[block, u, v][y, x] < 1e-5


def check_against_reference(ffmpeg, backend, first, second, nodata=None, **options):
    given = options if nodata is None else options | {"nodata": nodata}
    field = field_of(ffmpeg, backend, first, second, subpixel="none", verify=0, **given)
    images = [np.where((i == nodata) | np.isinf(i), np.nan, i) for i in (first, second)]
    assert_is_best(field, reference.search(*images, **options))
    return field
