# SPDX-License-Identifier: LGPL-2.1-or-later
"""A field of any size, kept in a scratch file, and its place and units."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import rasterio
from rasterio import Affine
from rasterio.windows import Window

from ..processes import ToolError
from .request import Request
from .scenes import Scene

BANDS = ("vx", "vy", "speed", "score")
SHORT_UNITS = {"metre": "m", "meter": "m", "foot": "ft", "US survey foot": "ftUS"}
STRIP_ROWS = 256


@dataclass(frozen=True)
class Units:
    place: Affine  # from a pixel's column and row to its x and y
    length: str
    velocity: str  # the length, where no time is given
    from_pixels: np.ndarray  # the matrix from (u, v) to (vx, vy)

    @staticmethod
    def of(first: Scene, request: Request) -> "Units":
        if not first.is_georeferenced:
            place, length = Affine.scale(request.scale or 1), "m" if request.scale else "px"
        elif request.scale:
            raise ToolError(f"{first.name} is georeferenced, which gives its scale. Drop --scale.")
        else:
            place = first.transform * Affine.translation(0.5, 0.5)
            length = first.crs.units_factor[0] if first.crs else "map units"
            length = SHORT_UNITS.get(length, length)
        interval, per = request.interval or (1, "")
        matrix = np.array([[place.a, place.b], [place.d, place.e]]) / interval
        return Units(place, length, f"{length}/{per}" if per else length, matrix)

    def convert(self, vectors: np.ndarray) -> np.ndarray:
        """Along the first axis."""
        return np.tensordot(self.from_pixels, vectors, 1)


class Field:
    """It takes u, v and score, and after `convert` holds the BANDS."""

    def __init__(self, name: str, first: Scene, entries: Window, step: int, units: Units) -> None:
        self.units = units
        # From an entry's column and row to its pixel's.
        self.to_pixels = Affine.scale(step) * Affine.translation(entries.col_off, entries.row_off)
        # The middle of an entry lies on the middle of its pixel.
        half = Affine.translation(0.5, 0.5)
        self.file: Any = rasterio.open(
            name,
            "w+",
            "GTiff",
            entries.width,
            entries.height,
            len(BANDS),
            first.crs if first.is_georeferenced else None,
            first.transform * half * self.to_pixels * ~half,
            "float32",
            nodata=np.nan,
            tiled=True,
            interleave="band",
            photometric="minisblack",
            sparse_ok=True,
        )

    def put(self, entries: Window, planes: np.ndarray) -> None:
        self.file.write(planes, [1, 2, 4], entries)

    def strips(self) -> Iterator[Window]:
        for top in range(0, self.file.height, STRIP_ROWS):
            yield Window(0, top, self.file.width, min(STRIP_ROWS, self.file.height - top))

    def convert(self, offset: np.ndarray, tags: dict[str, str]) -> None:
        """`offset` is taken from each vector, in pixels."""
        for strip in self.strips():
            vx, vy = self.units.convert(
                self.file.read([1, 2], window=strip) - offset[:, None, None]
            )
            self.file.write(np.array([vx, vy, np.hypot(vx, vy)], np.float32), [1, 2, 3], strip)
        self.file.descriptions = BANDS
        self.file.units = [self.units.velocity] * 3 + [""]
        self.file.update_tags(**tags)

    def column(self, name: str, strip: Window) -> np.ndarray:
        """x, y or one of the BANDS."""
        if name in BANDS:
            return np.asarray(self.file.read(BANDS.index(name) + 1, window=strip))
        rows, columns = np.mgrid[strip.toslices()]
        return np.asarray((self.units.place * self.to_pixels * (columns, rows))["xy".index(name)])
