# SPDX-License-Identifier: LGPL-2.1-or-later
"""Masks: a raster that is not zero, or polygons."""

import os
from collections.abc import Callable
from contextlib import ExitStack

import numpy as np
from rasterio.enums import Resampling
from rasterio.features import geometry_mask
from rasterio.warp import transform_geom
from rasterio.windows import Window, transform

from ..processes import ToolError
from .scenes import Scene, explained, name_for_gdal

# Says which pixels of a window of the first image belong to it.
Region = Callable[[Window], np.ndarray]


def open_region(name: str, first: Scene, stack: ExitStack) -> Region:
    try:
        raster = Scene(name, stack)
    except ToolError:
        if not os.path.exists(name):
            raise
        return _polygons(name, first, stack)
    raster.place_on(first, Resampling.nearest)
    return lambda window: raster.read(window).filled(0) != 0


def _polygons(name: str, first: Scene, stack: ExitStack) -> Region:
    import pyogrio.raw
    import shapely

    with explained(f"Cannot read {name}", "Give a raster, or polygons that GDAL can open."):
        facts, _, geometries, _ = pyogrio.raw.read(name_for_gdal(name, stack), columns=[])
        shapes = shapely.from_wkb([] if geometries is None else geometries)
        shapes = list(shapes[shapely.area(shapes) > 0])
        if not shapes:
            raise ToolError(f"{name} holds no polygon. Give areas, not points or lines.")
        if facts["crs"] and first.crs:
            shapes = transform_geom(facts["crs"], first.crs, shapes)

    def inside(window: Window) -> np.ndarray:
        place = transform(window, first.transform)
        return np.asarray(geometry_mask(shapes, (window.height, window.width), place, invert=True))

    return inside
