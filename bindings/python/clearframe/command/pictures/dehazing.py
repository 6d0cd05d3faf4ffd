# SPDX-License-Identifier: LGPL-2.1-or-later
"""One picture file, from input to output."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import exiv2
import numpy as np
import pyvips
from PIL import Image

from ..containers import PICTURE_KINDS
from ..destination import draft_of
from ..processes import ToolError
from ..request import Report, Request, mean_haze
from .attachments import JpegAttachments, attach_to_png
from .clearing import clear_page
from .clearing import filters_for as filters_for
from .colour import fit_colours, to_rgb_or_gray
from .kinds import plain_name
from .metadata import Metadata
from .page import Page, from_vips, to_vips, with_type
from .photos import BY_PILLOW, read_photo, write_photo

RASTERS = ("TIFF", "JP2")
LIBRARY_ERRORS = (
    pyvips.Error,
    exiv2.Exiv2Error,
    OSError,
    ValueError,
    EOFError,
    RuntimeError,
    SyntaxError,
    IndexError,
)


@contextmanager
def _explained(failure: str, advice: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise ToolError(f"{failure}: there is not enough memory.") from None
    except Exception as error:
        # GDAL's own errors have no public base class.
        if not (isinstance(error, LIBRARY_ERRORS) or type(error).__module__.startswith("rasterio")):
            raise
        cause = getattr(error, "detail", None) or error.__cause__ or error
        raise ToolError(f"{failure}: {' '.join(str(cause).split())}\n{advice}") from None


def read_pages(name: str, path: Path, kind: str) -> Iterator[Page]:
    with _explained(
        f"Cannot decode {path}", f"It is damaged or cut short, or no kind of {kind} that we read."
    ):
        if kind in RASTERS:
            from .rasters import read_raster  # which takes as long to load as all the rest

            yield from read_raster(name, path, kind)
        else:
            yield from read_photo(name, path, kind)


def turn(page: Page, orientation: int) -> None:
    if orientation == 1:
        return
    image = to_vips(page.pixels, page.colours)
    image.set_type(pyvips.GValue.gint_type, "orientation", orientation)
    page.pixels = from_vips(image.autorot())
    page.dpi = page.dpi[::-1] if page.dpi and orientation > 4 else page.dpi
    if page.raster:
        page.raster.holes = []


def _losses_of_raster(page: Page) -> list[str]:
    raster, notes = page.raster, []
    if raster and raster.others:
        notes.append(f"this output does not hold band {', '.join(map(str, raster.others))}")
    if raster and (raster.has_mask or "nodata" in raster.profile):
        notes.append("this output does not mark the no-data pixels")
    return notes


class Conversion:
    def __init__(self, request: Request, source: Path, name: str, kind: str) -> None:
        self.request, self.source, self.name, self.kind = request, source, name, kind
        self.target = PICTURE_KINDS[request.output.suffix.lower()]
        self.quality = request.settings.quality
        self.metadata = Metadata(name)
        self.levels: list[float | None] = []
        self.notes: list[str] = []
        self.has_changed = False
        self.georeferencing: bytes | None = None  # for a kind that cannot hold it

    def run(self, output: str) -> None:
        may_copy = self.kind == self.target and not self.quality
        pages = read_pages(self.name, self.source, self.kind)
        page = next(pages)
        # libheif leaves missing tiles blank, but Exiv2 sees that a box is cut off.
        if self.kind == "HEIF" and self.metadata.is_damaged:
            raise ToolError(f"Cannot decode {self.source}: it is damaged or cut short.")
        attachments = JpegAttachments(self.name) if self.kind == "JPEG" else None
        has_tail = bool(attachments and attachments.tail)
        # What lies beside the pixels would not turn with them.
        stays = (has_tail and self.target == "JPEG") or (page.raster and self.target in RASTERS)
        orientation = 1 if stays or self.kind in ("HEIF", "AVIF") else self.metadata.orientation
        self._clear(page, orientation)
        if not stays:
            self.metadata.describe_upright(page.pixels.shape[1], page.pixels.shape[0])
        if self.kind != self.target:
            self.metadata.drop_links_to_attachments()
            self.notes += ["the further pictures or the video in the JPEG are left out"] * has_tail

        if self.target in RASTERS:
            self._write_raster(page, pages, output)
        elif self.has_changed or not may_copy:
            self._write_photo(page, output, orientation)
            if self.kind == self.target == "PNG":
                attach_to_png(self.name, output)
            if attachments and self.target == "JPEG":
                attachments.attach_to(output)
        if next(pages, None):
            self.notes.append("only the first page is written: a TIFF would hold them all")
        if may_copy and not self.has_changed:
            shutil.copyfile(self.name, output)
            self.notes = []
        else:
            self.notes += self.metadata.notes

    def _clear(self, page: Page, orientation: int = 1) -> None:
        page.icc = page.icc or (self.metadata.icc if not self.levels else None)
        to_rgb_or_gray(page)
        turn(page, orientation)
        gpu = self.request.device if isinstance(self.request.device, int) else None
        level, has_changed = clear_page(page, self.request.settings, gpu)
        self.levels.append(level)
        self.has_changed |= has_changed

    def _write_photo(self, page: Page, output: str, orientation: int) -> None:
        if page.hints.get("premultiplied") and page.has_alpha:
            straight = to_vips(page.pixels, page.colours).unpremultiply(max_alpha=page.white)
            page.pixels = from_vips(
                (straight + 0.5 * (page.white > 1)).cast(to_vips(page.pixels, 3).format)
            )
        if not (self.target == "HEIF" or self.kind == self.target == "PNG"):
            fit_colours(page, self.target not in BY_PILLOW, self.target in ("JPEG", "PNG"))
        write_photo(page, output, self.target, self.quality, self.metadata)
        self.notes += page.notes + _losses_of_raster(page)
        if page.raster and page.raster.is_georeferenced:
            if "transform" in page.raster.profile and orientation == 1:
                self.georeferencing = page.raster.as_sidecar()
            else:
                self.notes.append("this output does not hold the georeferencing")
        page.pixels = None  # Exiv2 needs the room
        if self.target not in ("HEIF", "AVIF"):
            self.metadata.write_into(
                output, self.target, page.dpi if self.target in ("JPEG", "WEBP") else None
            )

    def _write_raster(self, first: Page, later: Iterator[Page], output: str) -> None:
        from .rasters import convert_tiff, finish_tiff, write_tiff

        def write(page: Page) -> None:
            fit_colours(page, holds_profile=self.target == "TIFF", holds_gray=True)
            if self.target == "JP2" and page.pixels.dtype.kind == "f":
                page.notes.append(f"the input's {page.bits} bits were cut to 16")
                page.pixels = from_vips(with_type(page, np.uint16))
            write_tiff(page, output, self.quality, append=page is not first)
            self.notes += page.notes
            page.pixels = None

        raster = first.raster
        write(first)
        self.metadata.write_into(output, self.target)
        if self.target == "JP2":
            convert_tiff(output, "JP2OpenJPEG", raster, self.quality)
            return
        if raster:
            finish_tiff(output, raster)
        for page in later:
            self._clear(page)
            write(page)
        is_cog = raster and raster.structure.get("LAYOUT") == "COG"
        if is_cog and len(self.levels) == 1 and self.metadata.is_empty:
            convert_tiff(output, "COG", raster, self.quality)


def filter_picture(request: Request, source: Path, kind: str) -> Report:
    filters_for(request.settings)
    with draft_of(request.output, request.overwrite) as draft:
        written = draft.path.with_name("picture" + request.output.suffix.lower())
        with (
            plain_name(source) as name,
            plain_name(written) as output,
            _explained(f"Cannot write {request.output}", "Check the disk's room, or try .tif."),
        ):
            conversion = Conversion(request, source, name, kind)
            conversion.run(output)
        written.replace(draft.path)
        if conversion.georeferencing:
            Path(f"{draft.path}.aux.xml").write_bytes(conversion.georeferencing)
        draft.deliver()
    return Report(mean_haze(conversion.levels), list(dict.fromkeys(conversion.notes)))


def carry_metadata(source: Path, written: Path) -> list[str]:
    """Into a picture that ffmpeg has written, and turned. Returns notes."""
    with (
        plain_name(source) as name,
        plain_name(written) as output,
        _explained(
            f"Cannot copy the metadata of {source}", "Add -- -map_metadata -1 to leave it out."
        ),
    ):
        metadata = Metadata(name)
        if not metadata.is_empty:
            with Image.open(output) as image:
                metadata.describe_upright(*image.size)
            metadata.drop_links_to_attachments()
            metadata.write_into(output, PICTURE_KINDS[written.suffix.lower()])
    return metadata.notes
