# SPDX-License-Identifier: LGPL-2.1-or-later
"""One picture of a file, in memory."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyvips
from numpy.typing import DTypeLike

from ..processes import ToolError

if TYPE_CHECKING:
    from .rasters import Raster

LONGEST_SIDE = 32768  # the library's
# H.273's numbers.
BT709, BT2020, DISPLAY_P3, SRGB, LINEAR, PQ, HLG = 1, 9, 12, 13, 8, 16, 18

# Its cache would hold on to whole pictures.
pyvips.cache_set_max(0)


@dataclass
class Page:
    pixels: Any  # height x width x channels: the colours, then any alpha
    colours: int  # 1, 3, or 4 for CMYK
    white: float  # the value of white
    icc: bytes | None = None
    primaries: int = BT709  # these two hold where there is no profile
    transfer: int = SRGB
    dpi: tuple[float, float] | None = None
    raster: "Raster | None" = None  # what else a TIFF holds
    hints: dict[str, Any] = field(default_factory=dict)  # to write it as it was
    notes: list[str] = field(default_factory=list)

    @property
    def has_alpha(self) -> bool:
        return bool(self.pixels.shape[2] > self.colours)

    @property
    def bits(self) -> int:
        if self.pixels.dtype.kind == "f":
            return int(8 * self.pixels.itemsize)
        return int(self.white).bit_length()


def white_of(dtype: DTypeLike) -> float:
    return 1 if np.dtype(dtype).kind == "f" else int(np.iinfo(dtype).max)


def check_size(name: Path, width: int, height: int) -> None:
    if max(width, height) > LONGEST_SIDE:
        raise ToolError(
            f"{name} is {width}x{height}, and a side may be {LONGEST_SIDE} pixels at most. "
            "Cut it into tiles, or scale it down."
        )


def to_vips(pixels: np.ndarray, colours: int) -> pyvips.Image:
    """It shares the memory."""
    height, width, bands = pixels.shape
    format = pyvips.vimage.TYPESTR_TO_FORMAT[pixels.dtype.str]
    image = pyvips.Image.new_from_memory(
        np.ascontiguousarray(pixels).data, width, height, bands, format
    )
    spaces = {1: "grey16", 3: "rgb16"} if format == "ushort" else {1: "b-w", 3: "srgb"}
    return image.copy(interpretation=spaces.get(colours, "cmyk"))


def from_vips(image: pyvips.Image) -> np.ndarray:
    """Into NumPy's own memory, whose huge pages fault far less often than libvips's."""
    height, width, bands = shape = image.height, image.width, image.bands
    pixels = np.empty(shape, pyvips.vimage.FORMAT_TO_TYPESTR[image.format])
    image.write(pyvips.Image.new_from_memory(pixels.data, width, height, bands, image.format))
    return pixels


def with_type(page: Page, dtype: DTypeLike) -> pyvips.Image:
    """As an image of libvips, in uint8 or uint16."""
    image, white = to_vips(page.pixels, page.colours), white_of(dtype)
    if page.pixels.dtype == dtype and page.white == white:
        return image
    like = to_vips(np.zeros((1, 1, 1), dtype), page.colours)
    scaled = image.linear(white / page.white, 0.5).cast(like.format)
    return scaled.copy(interpretation=like.interpretation)
