# SPDX-License-Identifier: LGPL-2.1-or-later
"""Find and read the hazy and clear pictures of a folder."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from .metrics import SSIM_SIDE, Picture

ENDINGS = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm"}
ROLES = {"hazy": "hazy", "clear": "clear", "gt": "clear"}
NAMING = "Name them NAME.hazy.png and NAME.clear.png, or hazy/NAME.png and clear/NAME.png."


class ScoreError(Exception):
    """A failure whose message tells the user the cause and the way out."""


@dataclass(frozen=True)
class Pair:
    name: str
    hazy: Path
    clear: Path

    @property
    def group(self) -> str:
        """The name without its number: ihaze for ihaze-02, revide for revide-C005."""
        return re.sub(r"(^|-)[^-]*\d[^-]*", "", self.name).strip("-") or "numbered"

    def read(self, long_side: int) -> tuple[Picture, Picture]:
        hazy, clear = read_picture(self.hazy), read_picture(self.clear)
        if hazy.shape != clear.shape:
            raise ScoreError(f"{self.hazy} and {self.clear} differ in size. Crop or scale one.")
        hazy, clear = shrunk(hazy, long_side), shrunk(clear, long_side)
        if min(hazy.shape[:2]) < SSIM_SIDE:
            raise ScoreError(f"{self.hazy} is too small: SSIM needs {SSIM_SIDE} pixels a side.")
        return hazy, clear


def read_picture(path: Path) -> Picture:
    data = np.frombuffer(path.read_bytes(), np.uint8)
    picture = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
    if picture is None:
        raise ScoreError(f"{path} is not a picture that can be read. Convert it to PNG.")
    return np.ascontiguousarray(picture[..., ::-1])


def shrunk(picture: Picture, long_side: int) -> Picture:
    scale = long_side / max(picture.shape[:2])
    if scale >= 1:
        return picture
    size = [max(1, round(side * scale)) for side in picture.shape[1::-1]]
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))


def find_pairs(folder: Path) -> list[Pair]:
    """The last of the words hazy, clear and gt in a picture's path gives its role."""
    found: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() not in ENDINGS or path.name.startswith("."):
            continue
        words = re.split(r"[-._ /]+", path.relative_to(folder).with_suffix("").as_posix().lower())
        role = next((ROLES[word] for word in reversed(words) if word in ROLES), None)
        if role is None:
            raise ScoreError(f"{path} is marked neither hazy nor clear. {NAMING}")
        name = "-".join(word for word in words if word not in ROLES)
        if (other := found[name].setdefault(role, path)) != path:
            raise ScoreError(f"{other} and {path} are both the {role} picture. Rename one.")
    for roles in found.values():
        if len(roles) == 1:
            raise ScoreError(f"{next(iter(roles.values()))} has no partner. {NAMING}")
    if not found:
        raise ScoreError(f"{folder} is not a folder with pictures in it. {NAMING}")
    return [Pair(name, **roles) for name, roles in sorted(found.items())]
