# SPDX-License-Identifier: LGPL-2.1-or-later
"""Two scenes on one grid, matched tile by tile."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window
from tqdm import tqdm

from .matching import Matcher
from .regions import open_region
from .request import Request
from .scenes import Scene
from .tiles import Search, entries_in, tiles_over

# The filter's defaults, but for the passes and the median test.
DEFAULTS = {
    "block": "15",
    "step": "1",
    "radius": "8",
    "levels": "1",
    "passes": "2",
    "outliers": "3",
}


@dataclass(frozen=True)
class Piece:
    """A part of a field."""

    entries: Window
    field: np.ndarray  # u, v and score
    is_wanted: np.ndarray  # both scenes have data there, and the mask allows it
    on_stable_ground: np.ndarray  # the u and v of each vector that is


def search_of(options: Mapping[str, str]) -> Search:
    names = ("block", "step", "radius", "levels", "passes")
    block, step, radius, levels, passes = (int(float(options[name])) for name in names)
    return Search(block | 1, step, radius, levels, passes, options.get("clean", "0") != "0")


class Pair:
    def __init__(self, request: Request, stack: ExitStack) -> None:
        text = request.options.get("nodata", "none")
        nodata = None if text.lower() == "none" else float(text)
        self.first, self.second = (
            Scene(name, stack, request.band, nodata) for name in (request.before, request.after)
        )
        self.second.place_on(self.first)
        self.overlap = self.first.window.intersection(self.second.window)
        self._mask, self._stable = (
            open_region(name, self.first, stack) if name else None
            for name in (request.mask, request.stable)
        )
        self.matcher = Matcher(request.device, self.overlap.width * self.overlap.height)

    def pieces(self, options: Mapping[str, str], activity: str) -> Iterator[Piece]:
        """Those that have nothing to match are left out."""
        search = search_of(options)
        tiles = list(tiles_over(entries_in(self.overlap, search.step), self.first.window, search))
        for tile in tqdm(tiles, activity, unit="tile", leave=False, disable=None):
            rows, columns = tile.kept.toslices()

            def at_entries(plane: np.ndarray, kept: Window = tile.kept) -> np.ndarray:
                return plane[:: search.step, :: search.step][kept.toslices()]

            mask, stable = (region and region(tile.pixels) for region in (self._mask, self._stable))
            matched = mask if mask is None or stable is None else mask | stable
            if matched is not None and not at_entries(matched).any():
                continue
            images = [scene.read(tile.pixels) for scene in (self.first, self.second)]
            if any(image.mask.all() for image in images):
                continue
            field = self.matcher.match(images, matched, options)[:, rows, columns]
            is_measured = np.isfinite(field[0]) & (field[2] != 0)  # and not filled in
            still = field[:2, is_measured & (stable is not None and at_entries(stable))]
            is_wanted = ~(at_entries(images[0].mask) | at_entries(images[1].mask))
            if mask is not None:
                is_wanted &= at_entries(mask)
                field[:, ~at_entries(mask)] = np.nan
            yield Piece(tile.entries, field, is_wanted, still)
