# SPDX-License-Identifier: LGPL-2.1-or-later
"""Speed and arrows over the first image."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D
from rasterio import Affine
from rasterio.windows import Window

from .field import Field
from .scenes import Scene

MOST_SAMPLES = 1200  # along a side
ARROWS = 32  # along the longer side


def _shrunk(height: int, width: int) -> tuple[int, int]:
    factor = math.ceil(max(height, width) / MOST_SAMPLES)
    return math.ceil(height / factor), math.ceil(width / factor)


def _percentiles(values: np.ndarray, low: float, high: float) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    least, most = np.percentile(known, [low, high]) if known.size else (0, 0)
    return float(least), float(most if most > least else least + 1)


def draw(field: Field, first: Scene, overlap: Window, path: Path) -> None:
    units, (height, width) = field.units, field.file.shape
    figure = Figure(
        (8, 1 + 6 * np.clip(overlap.height / overlap.width, 0.3, 1.5)), layout="compressed"
    )
    axes = figure.subplots()

    def show(values: np.ndarray, window: Window, place: Affine, **style: object) -> object:
        (top, bottom), (left, right) = np.subtract(window.toranges(), 0.5)
        onto_axes = Affine2D(np.reshape(place, (3, 3))) + axes.transData
        return axes.imshow(values, extent=(left, right, bottom, top), transform=onto_axes, **style)

    image = first.read_inside(overlap, _shrunk(overlap.height, overlap.width))
    image = image.astype(float).filled(np.nan)
    show(image, overlap, units.place, cmap="gray", clim=_percentiles(image, 2, 98))

    vx, vy, speed = field.file.read([1, 2, 3], out_shape=(3, *_shrunk(height, width)))
    fastest = _percentiles(speed, 0, 99.5)[1]
    place = units.place * field.to_pixels
    colours = show(speed, Window(0, 0, width, height), place, alpha=0.7, clim=(0, fastest))
    label = "Speed" if units.velocity != units.length else "Displacement"
    figure.colorbar(colours, label=f"{label} ({units.velocity})", extend="max")

    (top, bottom), (left, right) = np.subtract(overlap.toranges(), 0.5)
    x, y = units.place * np.meshgrid([left, right], [top, bottom])
    every = math.ceil(max(speed.shape) / ARROWS)
    rows, columns = np.mgrid[: speed.shape[0] : every, : speed.shape[1] : every]
    entries = (
        (columns + 0.5) * width / speed.shape[1] - 0.5,
        (rows + 0.5) * height / len(speed) - 0.5,
    )
    longest = 1.2 * max(np.ptp(x), np.ptp(y)) / ARROWS
    arrows = *(place * entries), vx[rows, columns], vy[rows, columns]
    axes.quiver(*arrows, color="white", angles="xy", scale_units="xy", scale=fastest / longest)

    axes.set(xlabel=f"x ({units.length})", ylabel=f"y ({units.length})", xlim=(x.min(), x.max()))
    axes.set_ylim(sorted((y.min(), y.max()), reverse=not first.is_georeferenced))
    axes.ticklabel_format(useOffset=False, scilimits=(-4, 9))
    axes.locator_params(nbins=6)
    figure.savefig(path, dpi=110, bbox_inches="tight")
