# SPDX-License-Identifier: LGPL-2.1-or-later
"""TIFF and JPEG 2000, with their georeferencing, further bands and pages."""

import base64
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import rasterio
import rasterio.shutil
from PIL import TiffImagePlugin
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.windows import Window

from ..processes import ToolError
from .page import Page, check_size, white_of

warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)

RGB = [ColorInterp.red, ColorInterp.green, ColorInterp.blue]
# GDAL's own cache would hold a second copy of the picture.
SETTINGS = {"GDAL_CACHEMAX": 8 << 20, "GDAL_TIFF_INTERNAL_MASK": True}
DERIVED_TAGS = ("IMAGE_STRUCTURE", "DERIVED_SUBDATASETS", "SUBDATASETS", "COLOR_PROFILE", "EXIF")
KEPT_PROFILE = ("crs", "transform", "nodata", "tiled", "blockxsize", "blockysize", "interleave")
BAND_FACTS = ("descriptions", "units", "scales", "offsets")
LOSSLESS = ("lzw", "deflate", "zstd", "lzma", "packbits")
ROWS_AT_ONCE = 256
ASSOCIATED_ALPHA = 1


@dataclass
class Raster:
    order: list[int]  # the band of each of the page's channels, counted from 1
    meanings: list[Any]  # of every band
    others: dict[int, Any] = field(default_factory=dict)  # the bands that are not in the page
    holes: list[Any] = field(default_factory=list)  # of each colour, in bits; none without no-data
    has_mask: bool = False  # the holes are a band of their own
    profile: dict[str, Any] = field(default_factory=dict)
    structure: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, Any] = field(default_factory=dict)
    tags: dict[tuple[int, str | None], dict[str, str]] = field(default_factory=dict)
    overviews: list[int] = field(default_factory=list)

    @property
    def is_georeferenced(self) -> bool:
        return "transform" in self.profile or bool({"gcps", "rpcs"} & self.attributes.keys())

    def as_sidecar(self) -> bytes:
        """The georeferencing, as the NAME.aux.xml that GIS programs look for beside a picture."""
        texts = {"GeoTransform": ", ".join(map(repr, self.profile["transform"].to_gdal()))}
        texts |= {"SRS": self.profile["crs"].to_wkt()} if "crs" in self.profile else {}
        root = ElementTree.Element("PAMDataset")
        for name, text in texts.items():
            ElementTree.SubElement(root, name).text = text
        return bytes(ElementTree.tostring(root))


def _channels(meanings: list[Any]) -> tuple[list[int], int]:
    """The bands to dehaze and any alpha, and how many are colours."""
    bands = [number for number, meaning in enumerate(meanings, 1) if meaning != ColorInterp.alpha]
    if set(RGB) <= set(meanings):
        colours = [meanings.index(meaning) + 1 for meaning in RGB]
    else:
        colours = bands[: 3 if len(bands) >= 3 else 1]
    alpha = [meanings.index(ColorInterp.alpha) + 1] if ColorInterp.alpha in meanings else []
    return colours + alpha, len(colours)


def _describe(dataset: rasterio.DatasetReader, raster: Raster) -> None:
    raster.profile = {
        k: v for k, v in dataset.profile.items() if k in KEPT_PROFILE and v is not None
    }
    if dataset.transform.is_identity:
        del raster.profile["transform"]
    raster.structure = dataset.tags(ns="IMAGE_STRUCTURE") | dataset.tags(1, ns="IMAGE_STRUCTURE")
    raster.overviews = dataset.overviews(1)
    raster.attributes = {"gcps": dataset.gcps} if dataset.gcps[0] else {}
    raster.attributes |= {"rpcs": dataset.rpcs} if dataset.rpcs else {}
    for space in [None, *dataset.tag_namespaces()]:
        if not space or not (space in (*DERIVED_TAGS, "RPC") or space.startswith("xml:")):
            raster.tags[0, space] = dataset.tags(ns=space)
    if len(raster.meanings) == dataset.count:
        raster.attributes |= {name: getattr(dataset, name) for name in BAND_FACTS}
        for band in dataset.indexes:
            tags = dataset.tags(band).items()
            raster.tags[band, None] = {k: v for k, v in tags if not k.startswith("STATISTICS_")}


def _through_palette(dataset: rasterio.DatasetReader) -> Page:
    entries = dataset.colormap(1)
    table = np.zeros(
        (max(len(entries), 1 << 8 * np.dtype(dataset.dtypes[0]).itemsize), 4), np.uint8
    )
    table[list(entries)] = list(entries.values())
    channels = [0] if (table[:, :1] == table[:, :3]).all() else [0, 1, 2]
    meanings = RGB.copy() if channels[1:] else [ColorInterp.gray]
    colours = len(channels)
    if dataset.nodata is not None:
        channels, meanings = [*channels, 3], [*meanings, ColorInterp.alpha]
    page = Page(table[:, channels][dataset.read(1)], colours, 255)
    page.raster = Raster(list(range(1, len(channels) + 1)), meanings)
    _describe(dataset, page.raster)
    page.raster.profile.pop("nodata", None)
    page.raster.structure.pop("NBITS", None)
    return page


def _read_bands(dataset: rasterio.DatasetReader, is_cmyk: bool) -> Page:
    meanings = RGB.copy() if is_cmyk else list(dataset.colorinterp)
    order, colours = ([1, 2, 3, 4], 4) if is_cmyk else _channels(meanings)
    pixels = np.empty((dataset.height, dataset.width, len(order)), dataset.dtypes[0])
    dataset.read(order, out=pixels.transpose(2, 0, 1))
    raster = Raster(order[:3] if is_cmyk else order, meanings)
    _describe(dataset, raster)
    if not is_cmyk:
        raster.others = {band: dataset.read(band) for band in dataset.indexes if band not in order}
        flags = dataset.mask_flag_enums[order[0] - 1]
        raster.has_mask = flags == [MaskFlags.per_dataset]
        if MaskFlags.all_valid not in flags and (
            MaskFlags.alpha not in flags or raster.is_georeferenced
        ):
            raster.holes = [~np.packbits(dataset.read_masks(band)) for band in order[:colours]]
    bits = int(raster.structure.get("NBITS", 0)) if pixels.dtype.kind == "u" else 0
    return Page(pixels, colours, (1 << bits) - 1 if bits else white_of(pixels.dtype), raster=raster)


def _is_premultiplied(dataset: rasterio.DatasetReader, path: Path) -> bool:
    """GDAL does not say."""
    if not (offset := dataset.get_tag_item("IFD_OFFSET", "TIFF", bidx=1)):
        return False
    with path.open("rb") as file:
        start = file.read(16)
        tags = TiffImagePlugin.ImageFileDirectory_v2(start if b"+" in start[2:3] else start[:8])
        file.seek(int(offset))
        tags.load(file)
    return ASSOCIATED_ALPHA in tags.get(TiffImagePlugin.EXTRASAMPLES, ())


def _read_page(name: str, path: Path) -> Page:
    with rasterio.open(name) as dataset:
        check_size(path, dataset.width, dataset.height)
        if "complex" in dataset.dtypes[0]:
            raise ToolError(f"{path} holds complex numbers. Take their magnitude first.")
        if dataset.tags(ns="IMAGE_STRUCTURE").get("SOURCE_COLOR_SPACE") == "CMYK":
            with rasterio.open(f"GTIFF_RAW:{name}") as inks:
                page = _read_bands(inks, is_cmyk=True)
                page.notes += ["the bands beyond C, M, Y and K are left out"] * (inks.count > 4)
        elif dataset.colorinterp[0] == ColorInterp.palette:
            page = _through_palette(dataset)
        else:
            page = _read_bands(dataset, is_cmyk=False)
            page.hints["premultiplied"] = page.has_alpha and _is_premultiplied(dataset, path)
            if dataset.tags(ns="IMAGE_STRUCTURE").get("MINISWHITE"):
                np.subtract(page.white, page.pixels[..., 0], out=page.pixels[..., 0])
        profile, tags = dataset.tags(ns="COLOR_PROFILE").get("SOURCE_ICC_PROFILE"), dataset.tags()
    page.icc = base64.b64decode(profile) if profile else None
    if inch := {"2": 1, "3": 2.54}.get(tags.get("TIFFTAG_RESOLUTIONUNIT", "")[:1]):
        across, down = (inch * float(tags.get(f"TIFFTAG_{axis}RESOLUTION", 72)) for axis in "XY")
        page.dpi = across, down
    return page


def read_raster(name: str, path: Path, kind: str) -> Iterator[Page]:
    with rasterio.Env(**SETTINGS):
        with rasterio.open(name, driver="GTiff" if kind == "TIFF" else "JP2OpenJPEG") as dataset:
            count = len(dataset.subdatasets)
            listed = dataset.tags(ns="SUBDATASETS")
        later = [listed[f"SUBDATASET_{number}_NAME"] for number in range(2, count + 1)]
        for page in [name, *later]:
            yield _read_page(page, path)


def _creation_options(page: Page, raster: Raster, quality: int | None) -> dict[str, Any]:
    compression = raster.structure.get("COMPRESSION", "none" if page.raster else "deflate").lower()
    options = dict(raster.profile)
    if not options.get("tiled"):
        options = {key: value for key, value in options.items() if not key.startswith("block")}
    if raster.meanings[:3] == RGB:
        options["photometric"] = "rgb"
    else:
        options["photometric"] = "minisblack"
    # Lossy codes would blur the no-data value into its neighbours.
    if (
        compression in ("jpeg", "ycbcr jpeg")
        and page.bits == 8
        and "nodata" not in options
        and len(raster.meanings) in (1, 3)
    ):
        options |= {"compress": "jpeg", "jpeg_quality": quality or 95, "interleave": "pixel"}
        options |= {"photometric": "ycbcr"} if raster.meanings == RGB else {}
    elif compression != "none":
        options["compress"] = compression if compression in LOSSLESS else "deflate"
        if options["compress"] != "packbits" and "NBITS" not in raster.structure:
            options["predictor"] = 3 if page.pixels.dtype.kind == "f" else 2
    if "NBITS" in raster.structure:
        options["nbits"] = raster.structure["NBITS"]
    if page.hints.get("premultiplied"):
        options["alpha"] = "premultiplied"
    return options | {"bigtiff": "if_safer"}


def _plain(page: Page) -> Raster:
    meanings = RGB.copy() if page.colours == 3 else [ColorInterp.gray]
    meanings += [ColorInterp.alpha] * page.has_alpha
    raster = Raster(list(range(1, len(meanings) + 1)), meanings)
    if page.dpi:
        across, down = (str(round(value, 2)) for value in page.dpi)
        raster.tags[0, None] = {
            "TIFFTAG_XRESOLUTION": across,
            "TIFFTAG_YRESOLUTION": down,
            "TIFFTAG_RESOLUTIONUNIT": "2",
        }
    return raster


def write_tiff(page: Page, name: str, quality: int | None, append: bool) -> None:
    raster, (height, width, _) = page.raster or _plain(page), page.pixels.shape
    options = _creation_options(page, raster, quality)
    options |= {"append_subdataset": True} if append else {}
    shape = width, height, len(raster.meanings)
    with (
        rasterio.Env(**SETTINGS, GDAL_PAM_ENABLED=False),
        rasterio.open(name, "w", "GTiff", *shape, dtype=page.pixels.dtype, **options) as dataset,
    ):
        dataset.colorinterp = raster.meanings
        for attribute, value in raster.attributes.items():
            setattr(dataset, attribute, value)
        for (band, space), tags in raster.tags.items():
            dataset.update_tags(band, space, **tags)
        if page.icc:
            profile = base64.b64encode(page.icc).decode()
            dataset.update_tags(ns="COLOR_PROFILE", SOURCE_ICC_PROFILE=profile)
        bands = {band: page.pixels[..., c] for c, band in enumerate(raster.order)} | raster.others
        rows = max(ROWS_AT_ONCE // dataset.block_shapes[0][0], 1) * dataset.block_shapes[0][0]
        for top in range(0, height, rows):
            strip = np.stack([bands[band][top : top + rows] for band in dataset.indexes])
            dataset.write(strip, window=Window(0, top, width, strip.shape[1]))


def finish_tiff(name: str, raster: Raster) -> None:
    """Add what Exiv2 might not keep: the first page's mask and overviews."""
    if not (raster.has_mask or raster.overviews):
        return
    with rasterio.Env(**SETTINGS, GDAL_PAM_ENABLED=False), rasterio.open(name, "r+") as dataset:
        if raster.has_mask:
            valid = np.unpackbits(~raster.holes[0], count=dataset.height * dataset.width)
            dataset.write_mask(valid.reshape(dataset.shape).view(bool))
        if raster.overviews:
            dataset.build_overviews(raster.overviews, Resampling.average)


def convert_tiff(name: str, driver: str, raster: Raster | None, quality: int | None) -> None:
    """To COG or JP2OpenJPEG, which GDAL writes only as copies."""
    if driver == "COG" and raster:
        compression = raster.structure.get("COMPRESSION", "none").split()[-1]
        options = {"compress": compression, "blocksize": raster.profile["blockxsize"]}
        options |= {"quality": quality or 95} if compression in ("JPEG", "WEBP") else {}
    else:
        options = {"codec": "JP2", "quality": quality or 100, "reversible": not quality}
    with rasterio.Env(**SETTINGS, GDAL_PAM_ENABLED=False):
        rasterio.shutil.copy(name, f"{name}.copy", driver=driver, **options)
    os.replace(f"{name}.copy", name)
