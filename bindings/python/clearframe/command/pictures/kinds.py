# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a file is, by its contents."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pillow_heif
from PIL import Image, TiffImagePlugin

from ..containers import PICTURE_KINDS

# We have a limit of our own.
Image.MAX_IMAGE_PIXELS = None
warnings.filterwarnings("ignore", module="PIL")
pillow_heif.register_heif_opener()

PILLOWS_NAMES = {"MPO": "JPEG", "JPEG2000": "JP2", "GIF": "GIF"}


def still_kind(path: Path) -> str | None:
    """One of PICTURE_KINDS, or GIF. None for an animation, and for all that is left to FFmpeg.

    A file that nothing recognises is what its name says, so that its reader names the fault.
    """
    with path.open("rb") as file:
        if file.read(4) in TiffImagePlugin.PREFIXES:
            return "TIFF"
    try:
        with Image.open(path) as image:
            if image.format not in ("MPO", "HEIF") and getattr(image, "is_animated", False):
                return None
            name = image.format or ""
    except (OSError, ValueError, SyntaxError):
        return PICTURE_KINDS.get(path.suffix.lower())
    return PILLOWS_NAMES.get(name, name if name in PICTURE_KINDS.values() else None)


@contextmanager
def plain_name(path: Path) -> Iterator[str]:
    """The libraries take only UTF-8, and would read some relative names as URLs."""
    name = str(path.absolute())
    if name == name.encode(errors="replace").decode():
        yield name
        return
    has_plain_end = path.name.isascii()
    handle = os.open(path.parent if has_plain_end else path, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{handle}" + f"/{path.name}" * has_plain_end
    finally:
        os.close(handle)
