# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the user asks of one pair of images."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

GEOTIFF = (".tif", ".tiff")
FIELD_TYPES = (*GEOTIFF, ".csv", ".npz")
PLOT_TYPES = (".png", ".jpg", ".jpeg", ".pdf", ".svg")


@dataclass(frozen=True)
class Request:
    before: str  # a file, or any other name that GDAL knows
    after: str
    output: Path
    plot: Path | None
    options: dict[str, str]  # of the filter
    interval: tuple[float, str] | None  # between the images, and its unit
    scale: float | None  # metres in a pixel
    band: int | None
    mask: str | None
    stable: str | None
    device: int | Literal["auto", "cpu"]
    overwrite: bool
