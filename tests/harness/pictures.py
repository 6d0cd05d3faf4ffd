# SPDX-License-Identifier: LGPL-2.1-or-later
"""Test pictures. An RGB picture is a float64 array of height by width by 3, from 0 to 1."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from .formats import FORMATS
from .frame import Frame, Tags

Rgb = NDArray[np.float64]

RED_AND_BLUE_WEIGHTS = {
    "unknown": (0.299, 0.114),
    "bt470bg": (0.299, 0.114),
    "smpte170m": (0.299, 0.114),
    "bt709": (0.2126, 0.0722),
    "bt2020nc": (0.2627, 0.0593),
}


def noise(format_name: str, width: int, height: int, seed: int = 0, **tags: str) -> Frame:
    """Every sample is uniform over all the values that the format can hold."""
    format = FORMATS[format_name]
    random = np.random.default_rng(seed)
    shapes = [format.shape(component, width, height) for component in format.components]
    planes: list[NDArray[Any]] = [
        random.random(shape, np.float32)
        if format.is_float
        else random.integers(0, format.peak + 1, shape, np.int32)
        for shape in shapes
    ]
    return Frame(format, planes, Tags(**tags))


def hazy_scene(width: int, height: int, seed: int = 0, density: float = 1.5) -> Rgb:
    """Textured, coloured blocks under a sky, in haze that thickens towards the horizon."""
    random = np.random.default_rng(seed)
    y, x = np.meshgrid(np.arange(height) / height, np.arange(width) / width, indexing="ij")
    cell = (y * 12).astype(int), (x * 16).astype(int)
    scene = random.random((12, 16, 3))[cell] ** 2 * random.uniform(0.5, 1, (height, width, 1))
    distance = np.where(y < random.uniform(0.1, 0.35, 16)[cell[1]], 4, 1.3 - y)
    transmission = np.exp(-density * distance)[..., None]
    airlight = random.uniform(0.8, 0.9, 3)
    return np.asarray(scene * transmission + airlight * (1 - transmission))


def load_rgb(path: Path, long_side: int | None = None) -> Rgb:
    """Read a picture file, shrunk to at most `long_side` if that is given."""
    picture = cv2.imread(str(path), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    assert picture is not None, f"cannot read {path}"
    if long_side and (scale := long_side / max(picture.shape[:2])) < 1:
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return np.asarray(picture[..., ::-1] / np.iinfo(picture.dtype).max)


def _block_means(plane: Rgb, across: int, down: int) -> Rgb:
    padded = np.pad(plane, ((0, -plane.shape[0] % down), (0, -plane.shape[1] % across)), "edge")
    return np.asarray(padded.reshape(-1, down, padded.shape[1] // across, across).mean((1, 3)))


def from_rgb(rgb: Rgb, format_name: str, **tags: str) -> Frame:
    """Encode by the matrix and range in `tags`; untagged YUV is limited-range BT.601.

    Alpha is a ramp, so that a filter that disturbs it shows.
    """
    format, tagged = FORMATS[format_name], Tags(**tags)
    red, green, blue = np.moveaxis(rgb, 2, 0)
    if format.is_rgb:
        planes = [red * format.peak, green * format.peak, blue * format.peak]
    else:
        red_weight, blue_weight = RED_AND_BLUE_WEIGHTS[tagged.matrix]
        luma = red_weight * red + (1 - red_weight - blue_weight) * green + blue_weight * blue
        step = 1 << (format.depth - 8)
        limited = format.is_yuv and tagged.range != "pc" and not format.name.startswith("yuvj")
        planes = [(16 + 219 * luma) * step if limited else luma * format.peak]
        if format.is_yuv:
            span = 224 * step if limited else format.peak
            for chroma in ((blue - luma) / (1 - blue_weight), (red - luma) / (1 - red_weight)):
                planes.append(128 * step + span / 2 * _block_means(chroma, *format.chroma_step))
    if format.has_alpha:
        planes.append(np.linspace(0, format.peak, red.size).reshape(red.shape))
    if format.is_float:
        return Frame(format, [plane.astype(np.float32) for plane in planes], tagged)
    rounded = [np.rint(plane).clip(0, format.peak).astype(np.int32) for plane in planes]
    return Frame(format, rounded, tagged)
