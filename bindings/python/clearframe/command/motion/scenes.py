# SPDX-License-Identifier: LGPL-2.1-or-later
"""Rasters as gray samples on the first image's grid, read a window at a time."""

import os
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import numpy as np
import rasterio
from rasterio import Affine
from rasterio.enums import ColorInterp, Resampling
from rasterio.vrt import WarpedVRT
from rasterio.warp import transform_bounds
from rasterio.windows import Window, intersect

from ..._filters import grayscale
from ..pictures.kinds import plain_name
from ..processes import ToolError

warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)

RGB = [ColorInterp.red, ColorInterp.green, ColorInterp.blue]
GRAY_FORMATS = {"uint8": "gray", "uint16": "gray16", "float32": "grayf32"}
SAME_PLACE = 1e-3  # pixels
USUAL_FILL = float(np.finfo(np.float32).min)  # which files often hold without naming it


@contextmanager
def explained(failure: str, advice: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # GDAL's own errors have no public base class.
        if not type(error).__module__.startswith(("rasterio", "pyogrio")):
            raise
        cause = " ".join(str(error.__cause__ or error).split())
        raise ToolError(f"{failure}: {cause}\n{advice}") from None


def name_for_gdal(name: str, stack: ExitStack) -> str:
    return stack.enter_context(plain_name(Path(name))) if os.path.exists(name) else name


class Scene:
    """It stays open as long as `stack`."""

    def __init__(
        self, name: str, stack: ExitStack, band: int | None = None, nodata: float | None = None
    ) -> None:
        self.name, self._stack, self._nodata = name, stack, nodata
        self.notes: list[str] = []
        with self._reading():
            self._file = file = stack.enter_context(rasterio.open(name_for_gdal(name, stack)))
        self.crs, self.transform = file.crs, file.transform
        self.window = Window(0, 0, file.width, file.height)  # where it lies on the grid
        self._bands = self._choose_bands(band)
        is_indexed = file.colorinterp[self._bands[0] - 1] == ColorInterp.palette
        self._palette = np.array([*file.colormap(self._bands[0]).values()]) if is_indexed else None
        if not self.is_georeferenced and (file.gcps[0] or file.rpcs):
            self.notes.append(
                f"{name} has control points but no grid, so motion is in its pixels. For a map, "
                "project both images first, as with gdalwarp"
            )

    @property
    def is_georeferenced(self) -> bool:
        return not self.transform.is_identity

    def _reading(self) -> AbstractContextManager[None]:
        return explained(f"Cannot read {self.name}", "Give a whole raster that GDAL can open.")

    def _choose_bands(self, band: int | None) -> list[int]:
        file, meanings = self._file, list(self._file.colorinterp)
        if not file.count:
            raise ToolError(
                "\n  ".join([f"{self.name} has no bands. Give one of:", *file.subdatasets])
            )
        if band is not None:
            if band not in file.indexes:
                raise ToolError(f"{self.name} has no band {band}. Give 1 to {file.count}.")
            return [band]
        if set(RGB) <= set(meanings):
            return [meanings.index(colour) + 1 for colour in RGB]
        if file.count - meanings.count(ColorInterp.alpha) > 1:
            self.notes.append(f"band 1 of {self.name} is used; --band chooses another")
        return [1]

    def place_on(self, first: "Scene", resampling: Resampling = Resampling.lanczos) -> None:
        """From now on, windows are in the pixels of `first`."""
        if not (self.is_georeferenced and first.is_georeferenced):
            if self.window != first.window:
                sizes = [f"{s.name} is {s.window.width}x{s.window.height}" for s in (first, self)]
                raise ToolError(
                    f"{' and '.join(sizes)}. Give images of one size, or georeference both."
                )
            if self.is_georeferenced != first.is_georeferenced:
                self.notes.append(f"{self.name} is taken to lie exactly on {first.name}")
            return
        has_same_map = self.crs == first.crs or not (self.crs and first.crs)
        to_first = ~first.transform * self.transform
        left, top = round(to_first.c), round(to_first.f)
        if has_same_map and all(
            np.allclose(to_first * (x, y), (left + x, top + y), rtol=0, atol=SAME_PLACE)
            for x, y in self._corners()
        ):
            self.window = Window(left, top, self.window.width, self.window.height)
        else:
            with self._reading():
                self._resample(first, has_same_map, resampling)
        if not intersect(self.window, first.window):
            raise ToolError(f"{first.name} and {self.name} do not overlap. Check their places.")

    def _corners(self) -> list[tuple[int, int]]:
        return [(x, y) for x in (0, self.window.width) for y in (0, self.window.height)]

    def _resample(self, first: "Scene", has_same_map: bool, resampling: Resampling) -> None:
        points = np.array([self.transform * corner for corner in self._corners()])
        if not has_same_map:
            box = transform_bounds(self.crs, first.crs, *points.min(0), *points.max(0))
            points = np.array([(x, y) for x in box[::2] for y in box[1::2]])
        pixels = np.array(~first.transform * points.T).T
        size = np.array([first.window.width, first.window.height])
        # A map of the whole world has no bounds in a local projection.
        low, high = (
            (pixels.min(0), pixels.max(0)) if np.isfinite(pixels).all() else (0 * size, size)
        )
        low, high = np.floor(low).clip(0, size), np.ceil(high).clip(0, size)
        self.window = Window(*map(int, low), *map(int, high - low))
        if (high == low).any():
            return
        crs = first.crs or self.crs or "EPSG:3857"  # any, where neither names its map
        dtype = self._file.dtypes[0]
        nodata = self._file.nodata if self._nodata is None else self._nodata
        warped = WarpedVRT(
            self._file,
            src_crs=self.crs or crs,
            crs=crs,
            transform=first.transform * Affine.translation(*low),
            width=self.window.width,
            height=self.window.height,
            resampling=resampling if self._palette is None else Resampling.nearest,
            tolerance=SAME_PLACE,
            src_nodata=USUAL_FILL if nodata is None and dtype.startswith("float") else nodata,
            nodata=np.nan,
            dtype="complex64" if "complex" in dtype else "float32",
        )
        self._file = self._stack.enter_context(warped)
        self.notes.append(f"{self.name} is resampled to the grid of {first.name}")

    def read(self, window: Window) -> np.ma.MaskedArray:
        if not intersect(window, self.window):
            return np.ma.masked_all((window.height, window.width), np.uint8)
        part = window.intersection(self.window)
        gray = self.read_inside(part)
        if part == window:
            return gray
        whole = np.ma.masked_array(np.zeros((window.height, window.width), gray.dtype), True)
        whole[relative(part, window).toslices()] = gray
        return whole

    def read_inside(self, part: Window, shape: tuple[int, int] | None = None) -> np.ma.MaskedArray:
        """`shape` shrinks it."""
        with self._reading():
            bands = self._file.read(
                self._bands,
                window=relative(part, self.window),
                out_shape=shape and (len(self._bands), *shape),
                masked=True,
            )
        samples, holes = bands.data, np.ma.getmaskarray(bands)
        if self._nodata is not None:
            holes = holes | (samples == self._nodata)
        if samples.dtype.kind == "c":
            samples = np.abs(samples)
        if samples.dtype.kind == "f":
            holes = holes | ~(np.abs(samples) < -USUAL_FILL)
        if self._palette is not None:
            indices = np.where(holes[0], 0, samples[0]).astype(np.intp)
            samples = np.moveaxis(self._palette[:, :3].astype(np.uint8)[indices], 2, 0)
        return np.ma.masked_array(_gray(samples), holes.all(0))


def _gray(bands: np.ndarray) -> np.ndarray:
    if len(bands) == 3:
        bands = bands if bands.dtype.name in GRAY_FORMATS else bands.astype(np.float32)
        bands = grayscale(bands, layout="chw", format=GRAY_FORMATS[bands.dtype.name])
    return bands.reshape(bands.shape[-2:])


def relative(part: Window, whole: Window) -> Window:
    return Window(
        part.col_off - whole.col_off, part.row_off - whole.row_off, part.width, part.height
    )
