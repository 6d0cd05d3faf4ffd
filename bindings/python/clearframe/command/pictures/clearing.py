# SPDX-License-Identifier: LGPL-2.1-or-later
"""Filter a page's pixels where they lie."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ... import _native
from ..._arrays import DeviceArray
from ..._filters import Dehazer
from ..._video import Denoiser
from ..processes import ToolError
from ..settings import Settings
from .page import HLG, PQ, Page

TRANSFERS = {PQ: "pq", HLG: "hlg"}


def filters_for(
    settings: Settings, bits: int | None = None, transfer: str = "sdr", **more: Any
) -> list[Dehazer | Denoiser]:
    """One picture has no shake, so stabilize is left out. `more` is for the last filter."""
    filters: list[Dehazer | Denoiser] = []
    try:
        for step in settings.steps:
            # As in ffmpeg, one word may hold several options.
            words = (word.partition("=") for word in ":".join(step.options).split(":") if word)
            given: dict[str, Any] = {name: value.strip("'") for name, _, value in words}
            if step.name == "dehaze":
                filters.append(Dehazer(bits=bits, transfer=transfer))
                filters[-1].set(**given | {"stats": True})
            elif step.name == "denoise":
                filters.append(Denoiser(bits=bits))
                filters[-1].set(**given | {"temporal": 0})
        for last in filters[-1:]:
            last.set(**more)
    except (TypeError, ValueError) as error:
        raise ToolError(str(error)) from None
    return filters


def _on_gpu(filters: list[Dehazer | Denoiser], pixels: np.ndarray, gpu: int) -> None:
    try:
        owner, host = _native.Filter("dehaze", gpu), np.ascontiguousarray(pixels)
        shape, dtype = list(host.shape), host.dtype.name
        memory = owner.allocate(shape, dtype, None)
        owner.transfer(host, memory)
        array = DeviceArray(owner, memory, shape, dtype)
        for each in filters:
            each(array, out=array)
        owner.transfer(memory, host)
    except (ValueError, RuntimeError, MemoryError) as error:
        raise ToolError(
            f"Cannot use GPU {gpu}: {error}\nWithout --gpu, the CPU does the work."
        ) from None
    if host is not pixels:
        pixels[...] = host


def _strips(page: Page) -> list[slice]:
    """Small enough for arithmetic in doubles to take little memory."""
    height, width, _ = page.pixels.shape
    rows = max((1 << 18) // width, 1)
    return [slice(top, top + rows) for top in range(0, height, rows)]


@contextmanager
def _holes_kept(page: Page) -> Iterator[None]:
    """No-data pixels stay as they are, and no other pixel becomes one."""
    holes = page.raster.holes if page.raster else []
    nodata = page.raster.profile.get("nodata") if page.raster else None
    height, width, _ = page.pixels.shape

    def bands() -> Iterator[tuple[Any, Any]]:
        for c, bits in enumerate(holes):
            yield (
                page.pixels[..., c],
                np.unpackbits(bits, count=height * width).view(bool).reshape(height, width),
            )

    kept = [band[missing] for band, missing in bands()]
    yield
    for (band, missing), values in zip(bands(), kept, strict=True):
        if nodata is not None:
            step = np.spacing(band.dtype.type(max(nodata, 1e-30))) if band.dtype.kind == "f" else 1
            beside = nodata + (step if nodata < page.white else -step)
            for strip in _strips(page):
                band[strip][band[strip] == nodata] = beside
        band[missing] = values


@contextmanager
def _as_the_library_takes_it(page: Page) -> Iterator[tuple[Any, int | None]]:
    """The colours, and their significant bits."""
    pixels, is_straight = page.pixels, not (page.hints.get("premultiplied") and page.has_alpha)
    whole = pixels if pixels.shape[2] != 2 else pixels[..., :1]
    if is_straight and (
        pixels.dtype == np.float32 or (pixels.dtype == np.uint8 and page.bits == 8)
    ):
        yield whole, None
    elif is_straight and pixels.dtype == np.uint16 and page.bits > 8:
        yield whole, page.bits
    elif is_straight and pixels.dtype == np.int16:
        negative = pixels < 0
        kept = pixels[negative]
        pixels[negative] = 0
        yield whole.view(np.uint16), 15
        pixels[negative] = kept
    else:
        colours = pixels[..., : page.colours]

        def white_in(strip: slice) -> np.ndarray:
            return (
                page.white if is_straight else np.maximum(pixels[strip, :, -1:], 1e-9).astype(float)
            )

        def as_floats(strip: slice) -> np.ndarray:
            return (colours[strip] / white_in(strip)).clip(-1e30, 1e30).astype(np.float32)

        floats = np.empty(colours.shape, np.float32)
        for strip in _strips(page):
            floats[strip] = as_floats(strip)
        yield floats, None
        # By the change, so that what stays keeps all of its digits.
        for strip in _strips(page):
            change = np.nan_to_num(floats[strip] - as_floats(strip)).astype(float) * white_in(strip)
            moved = colours[strip] + (change if pixels.dtype.kind == "f" else np.rint(change))
            limited = moved if pixels.dtype.kind == "f" else np.minimum(moved, page.white)
            np.copyto(colours[strip], limited, casting="unsafe", where=change != 0)


def clear_page(
    page: Page, settings: Settings, gpu: int | None, **options: Any
) -> tuple[float | None, bool]:
    """Returns the haze level, if it dehazes, and whether any pixel has changed."""
    checksum, few = zlib.crc32(page.pixels), page.pixels[::64].tobytes()
    if page.pixels.dtype.kind == "f" and (page.pixels[::8, ::8, : page.colours] > 1).mean() > 0.5:
        page.notes.append("most values lie above 1, which is white, and so stay as they are")
    with _holes_kept(page), _as_the_library_takes_it(page) as (pixels, bits):
        transfer = TRANSFERS.get(page.transfer, "sdr")
        filters = filters_for(settings, bits=bits, transfer=transfer, **options)
        if gpu is not None:
            _on_gpu(filters, pixels, gpu)
        else:
            try:
                for each in filters:
                    each(pixels, out=pixels)
            except ValueError as error:
                raise ToolError(str(error)) from None
    levels = (each.stats["haze"] for each in filters if isinstance(each, Dehazer))
    has_changed = page.pixels[::64].tobytes() != few or zlib.crc32(page.pixels) != checksum
    return next(levels, None), has_changed
