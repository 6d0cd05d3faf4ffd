# SPDX-License-Identifier: LGPL-2.1-or-later
"""Read and write every kind but the rasters."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pillow_heif
import pyvips
from PIL import Image

from .attachments import png_code_points
from .metadata import Metadata
from .page import BT709, SRGB, Page, check_size, from_vips, white_of, with_type

MM_PER_INCH = 25.4
BY_PILLOW = ("BMP", "QOI", "TGA")
OPERATIONS = {"JPEG": "jpeg", "PNG": "png", "WEBP": "webp", "GIF": "gif", "AVIF": "heif"}
# At which a second generation is hard to tell from the first.
QUALITY = {"JPEG": 95, "WEBP": 92, "AVIF": 85, "HEIF": 75}
DEEPEST = {"PNG": 16, "AVIF": 12, "HEIF": 10}
KEEP_PROFILE_AND_TEXT = pyvips.enums.ForeignKeep.ICC | pyvips.enums.ForeignKeep.OTHER


def page_of(image: pyvips.Image) -> Page:
    fields = image.get_fields()
    pixels = from_vips(image)
    colours = 4 if image.interpretation == "cmyk" else 1 if image.bands < 3 else 3
    return Page(
        pixels,
        colours,
        white_of(pixels.dtype),
        icc=image.get("icc-profile-data") if "icc-profile-data" in fields else None,
        # With no unit, libvips says one pixel a millimetre.
        dpi=(image.xres * MM_PER_INCH, image.yres * MM_PER_INCH) if image.xres > 1 else None,
        hints={
            name: image.get(name) for name in fields if name.startswith(("png-comment", "jpeg-"))
        },
    )


def _take_heif_facts(page: Page, info: dict[str, Any]) -> None:
    tags = info.get("nclx_profile", {})
    page.primaries = tags.get("color_primaries", BT709)
    page.transfer = tags.get("transfer_characteristics", SRGB)
    page.hints |= {"chroma": info.get("chroma"), "bits": info["bit_depth"]}
    if info.get("depth_images") or info.get("aux"):
        page.notes.append("the depth map, gain map or matte is left out")


def _read_heif(name: str, path: Path) -> Iterator[Page]:
    file = pillow_heif.open_heif(name, convert_hdr_to_8bit=False)
    for index in sorted(range(len(file)), key=lambda index: index != file.primary_index):
        check_size(path, *file[index].size)
        # An opening of its own, since a file keeps all that it has decoded.
        image = pillow_heif.open_heif(name, convert_hdr_to_8bit=False)[index]
        pixels = np.atleast_3d(np.array(image))
        colours = 1 if pixels.shape[2] < 3 else 3
        page = Page(pixels, colours, white_of(pixels.dtype), image.info.get("icc_profile"))
        _take_heif_facts(page, image.info)
        page.hints["premultiplied"] = image.premultiplied_alpha
        del image, pixels
        yield page


def _read_by_pillow(name: str, path: Path) -> Page:
    with Image.open(name) as image:
        check_size(path, *image.size)
        mode = "L" if image.mode in ("1", "L") else "RGB"
        pixels = np.array(image.convert(mode + "A" * image.has_transparency_data))
        dpi = image.info.get("dpi", (0, 0))
    return Page(np.atleast_3d(pixels), len(mode), 255, dpi=dpi if min(dpi) > 1 else None)


def _read_by_vips(name: str, path: Path, kind: str) -> Page:
    load = getattr(pyvips.Image, f"{OPERATIONS[kind]}load_source")
    unlimited = {"unlimited": True} if kind in ("JPEG", "PNG", "AVIF") else {}
    image = load(
        pyvips.Source.new_from_file(name), access="sequential", fail_on="error", **unlimited
    )
    check_size(path, image.width, image.height)
    if kind != "AVIF":
        page = page_of(image)
        if kind == "PNG" and (code_points := png_code_points(name)):
            page.primaries, page.transfer = code_points
        return page
    header = pillow_heif.open_heif(name, convert_hdr_to_8bit=False)
    if header.mode.startswith(("L", "I")) or not header.info.get("chroma"):
        image = image[0].bandjoin(image[3]) if image.bands == 4 else image[0]
        # libheif widens the range of colour pictures only.
        if not header.info.get("nclx_profile", {}).get("full_range_flag", 1):
            step, white = (256, 65535) if image.format == "ushort" else (1, 255)
            gray = ((image[0] - 16 * step) * (white / (219 * step)) + 0.5).cast(image.format)
            image = gray.bandjoin(image[1]) if image.bands == 2 else gray
    page = page_of(image)
    _take_heif_facts(page, header.info)
    return page


def read_photo(name: str, path: Path, kind: str) -> Iterator[Page]:
    if kind == "HEIF":
        yield from _read_heif(name, path)
    else:
        yield _read_by_pillow(name, path) if kind in BY_PILLOW else _read_by_vips(name, path, kind)


def _write_heif(
    page: Page, image: pyvips.Image, name: str, quality: int, metadata: Metadata
) -> None:
    if image.bands == 2:
        image = image[0].bandjoin([image[0], image[0], image[1]])
    mode = {1: "L", 3: "RGB", 4: "RGBA"}[image.bands] + ";16" * (image.format == "ushort")
    file = pillow_heif.from_bytes(mode, (image.width, image.height), bytes(image.write_to_memory()))
    if page.icc:
        file.info["icc_profile"] = page.icc
    file.save(
        name,
        quality=quality,
        chroma=page.hints.get("chroma") or 420,
        exif=metadata.exif_bytes() or None,
        xmp=metadata.xmp_bytes() or None,
        color_primaries=page.primaries,
        transfer_characteristics=page.transfer,
        matrix_coefficients=6,
        full_range_flag=1,
    )


def write_photo(page: Page, name: str, kind: str, quality: int | None, metadata: Metadata) -> None:
    """Only HEIF and AVIF get their metadata here, since Exiv2 cannot add it to them."""
    depth = DEEPEST.get(kind, 8) if page.bits > 8 else 8
    if depth < (bits := page.hints.get("bits", page.bits)):
        page.notes.append(f"the input's {bits} bits were cut to {depth}")
    image = with_type(page, np.uint16 if depth > 8 else np.uint8).copy()
    if page.has_alpha and kind in ("JPEG", "BMP"):
        page.notes.append("the output has no alpha channel")
        image = image[: page.colours]
    quality = quality or QUALITY.get(kind, 0)
    if kind == "HEIF":
        _write_heif(page, image, name, quality, metadata)
        return
    if kind in BY_PILLOW:
        picture = Image.fromarray(
            from_vips(image)[..., 0] if image.bands == 1 else from_vips(image)
        )
        picture = picture.convert("RGB" + "A" * page.has_alpha) if kind == "QOI" else picture
        picture.save(name, kind, dpi=page.dpi or (72, 72))
        return

    across, down = page.dpi or (72, 72)
    image = image.copy(xres=across / MM_PER_INCH, yres=down / MM_PER_INCH)
    blobs = {"icc-profile-data": page.icc}
    if kind == "AVIF":
        blobs |= {"exif-data": metadata.exif_bytes(), "xmp-data": metadata.xmp_bytes()}
    for field, blob in blobs.items():
        if blob:
            image.set_type(pyvips.GValue.blob_type, field, blob)
    for field, text in page.hints.items():
        if field.startswith("png-comment") and "Raw profile" not in field:
            image.set_type(pyvips.GValue.gstr_type, field, text)
    is_subsampled = (
        page.hints.get("jpeg-chroma-subsample") == "4:2:0" or page.hints.get("chroma") == 420
    )
    lossy = {"Q": quality, "subsample_mode": "on" if is_subsampled else "off"}
    options: dict[str, Any] = {
        "JPEG": lossy,
        "PNG": {"filter": "paeth", "compression": 3},
        "WEBP": {"Q": quality, "lossless": quality == 100, "smart_subsample": True, "exact": True},
        "AVIF": {**lossy, "compression": "av1", "bitdepth": min(depth, max(bits, 10)), "effort": 3},
    }
    keep = (
        pyvips.enums.ForeignKeep.ALL
        if blobs.get("exif-data") or blobs.get("xmp-data")
        else KEEP_PROFILE_AND_TEXT
    )
    save = getattr(image, f"{OPERATIONS[kind]}save_target")
    save(pyvips.Target.new_to_file(name), keep=keep, **options[kind])
