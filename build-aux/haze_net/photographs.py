# SPDX-License-Identifier: LGPL-2.1-or-later
"""The training photographs, each with a guess of its distances and of its sky."""

import csv
import io
import tarfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import interpolate, max_pool2d

CREDITS = Path(__file__).with_name("credits.tsv")
# Streets are what cameras see most, and the photographs least.
STREET_REPEATS = {"-city-": 4, "udacity": 4, "-road-": 2, "coco": 2}
LAND = "flickr-forest", "flickr-field"
COUNTRY = *LAND, "flickr-road", "flickr-mountain", "flickr-lake"


@dataclass(frozen=True)
class Photographs:
    planes: Tensor  # bytes: R, G, B, distance and sky
    is_country: Tensor  # 1 or 0
    shadow: Tensor  # the dark channel that a tenth of each lies below
    clear: Tensor  # indices into them
    hazy: Tensor
    land: Tensor  # the clear ones of woods and fields
    bare: Tensor  # the clear ones of near things, with much that is pale and smooth


def is_held_out(name: str) -> bool:
    return zlib.crc32(name.encode()) % 10 == 0


def is_bare(planes: Tensor) -> Tensor:
    small = planes[:, :, ::2, ::2] / 255
    brightest = max_pool2d(small[:, :3].amax(1), 3)
    darkest = -max_pool2d(-small[:, :3].amin(1), 3)
    is_pale = (darkest > 0.6 * brightest) & (darkest > 0.2) & (darkest < 0.95)
    return (is_pale.float().mean((1, 2)) > 0.25) & (small[:, 4].mean((1, 2)) < 0.08)


def load(folder: Path, device: str) -> tuple[Photographs, Photographs]:
    """Those to train on, and the tenth that is held out."""
    files: dict[str, bytes] = {}
    for path in sorted(folder.glob("*.tar.gz")):
        with tarfile.open(path) as archive:
            files |= {m.name: file.read() for m in archive if (file := archive.extractfile(m))}
    with CREDITS.open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))

    def planes_of(name: str) -> Tensor:
        def read(ending: str, mode: str) -> Tensor:
            if name + ending not in files:
                raise SystemExit(f"No *.tar.gz in {folder} holds {name}{ending}.")
            return torch.from_numpy(
                np.array(Image.open(io.BytesIO(files[name + ending])).convert(mode))
            )

        colour = read(".jpg", "RGB").permute(2, 0, 1)
        maps = read(".depth.jpg", "L").unflatten(0, (2, -1))
        maps = interpolate(maps[None].float(), colour.shape[1:], mode="bilinear")
        return torch.cat([colour, maps[0].byte()])

    def indices(label: str, held_out: bool) -> Tensor:
        chosen = []
        for i, row in enumerate(rows):
            if row["label"] == label and is_held_out(row["name"]) == held_out:
                chosen += [i] * next(
                    (n for key, n in STREET_REPEATS.items() if key in row["name"]), 1
                )
        return torch.tensor(chosen, device=device)

    planes = torch.stack([planes_of(row["name"]) for row in rows]).to(device)
    is_country = torch.tensor([float(row["name"].startswith(COUNTRY)) for row in rows]).to(device)
    darkest = planes[:, :3, ::4, ::4].amin(1).flatten(1)
    shadow = darkest.sort().values[:, darkest.shape[1] // 10]
    bare = is_bare(planes) & (is_country == 0)

    def part(held_out: bool) -> Photographs:
        clear, hazy = indices("clear", held_out), indices("hazy", held_out)
        land = clear[[rows[i]["name"].startswith(LAND) for i in clear.tolist()]]
        return Photographs(planes, is_country, shadow, clear, hazy, land, clear[bare[clear]])

    return part(False), part(True)
