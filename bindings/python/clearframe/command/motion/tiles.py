# SPDX-License-Identifier: LGPL-2.1-or-later
"""Cuts a field into tiles whose vectors are those of the whole."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from rasterio.windows import Window

TILE_SIDE = 3072
# Margins and alignment give way beyond this, so that any step fits in memory.
MOST_MARGIN = 2048


@dataclass(frozen=True)
class Search:
    """The options that decide how far from a vector the images matter."""

    block: int
    step: int
    radius: int
    levels: int
    passes: int
    clean: bool

    @property
    def reach(self) -> int:
        return self.radius * ((1 << self.levels) - 1)

    def layout(self) -> tuple[int, int]:
        """What a tile's corner must be a multiple of, and its margin. See docs/blockmatch.md."""
        neighbour = math.ceil((self.block // 2 + 1) / self.step) * self.step
        near = (5 + 2 * self.passes) * neighbour + self.clean * (
            self.reach + 4 * max(self.step, 16)
        )
        alignment, own = neighbour, self.block + self.reach + 16
        if self.levels > 1:
            square = min(math.ceil(self.block / 16) * 32, 256) << self.levels - 2
            near += 2 * square + (self.block << self.levels - 1)
            if math.lcm(neighbour, square) <= MOST_MARGIN:
                alignment = math.lcm(neighbour, square)
        return alignment, min(near, MOST_MARGIN) + own


@dataclass(frozen=True)
class Tile:
    pixels: Window  # of the first image, with the margin
    kept: Window  # of the entries of its own field
    entries: Window  # where those go in the whole field


def entries_in(pixels: Window, step: int) -> Window:
    (top, bottom), (left, right) = (
        [math.ceil(edge / step) for edge in edges] for edges in pixels.toranges()
    )
    return Window(left, top, right - left, bottom - top)


def tiles_over(entries: Window, frame: Window, search: Search) -> Iterator[Tile]:
    alignment, margin = search.layout()
    step = search.step
    count = max(TILE_SIDE // step, 1)

    def spans(ends: tuple[int, int], length: int) -> Iterator[tuple[slice, slice, slice]]:
        start, stop = ends
        for first in range(start, stop, count):
            end = min(first + count, stop)
            low = max(first * step - margin, 0) // alignment * alignment
            yield (
                slice(low, min((end - 1) * step + margin + 1, length)),
                slice(first - low // step, end - low // step),
                slice(first - start, end - start),
            )

    rows, columns = entries.toranges()
    for down, across in product(spans(rows, frame.height), spans(columns, frame.width)):
        yield Tile(*map(Window.from_slices, down, across))
