# SPDX-License-Identifier: LGPL-2.1-or-later
"""A hazy picture made from nothing: rows of houses that fade with distance."""

import filecmp
import math
import random
import tempfile
from pathlib import Path

from PIL import Image

from .destination import free_name
from .job import run_job
from .media import Source
from .request import Request

WIDTH, HEIGHT, HORIZON = 960, 540, 300
AIRLIGHT = (218, 222, 228)
WALLS = ((176, 64, 40), (206, 150, 48), (44, 96, 150), (60, 124, 84), (150, 110, 80), (120, 50, 80))
WINDOW, SKY, GRASS = (10, 14, 22), (90, 150, 225), (50, 110, 28)

Colour = tuple[int, int, int]


def hazy_town() -> Image.Image:
    rows = [bytearray(3 * WIDTH) for _ in range(HEIGHT)]

    def paint(left: int, top: int, width: int, height: int, scene: Colour, distance: float) -> None:
        t = math.exp(-distance)
        pixel = bytes(round(j * t + a * (1 - t)) for j, a in zip(scene, AIRLIGHT, strict=True))
        start, end = max(left, 0), min(left + width, WIDTH)
        for row in rows[max(top, 0) : top + height] if start < end else []:
            row[3 * start : 3 * end] = pixel * (end - start)

    def distance_at(y: int) -> float:
        return 0.45 + 1.2 * (HEIGHT - y) / (HEIGHT - HORIZON)

    for y in range(HEIGHT):
        paint(0, y, WIDTH, 1, *((SKY, 2 + y / 100) if y < HORIZON else (GRASS, distance_at(y))))

    chance = random.Random(1)
    for ground, cell in ((310, 6), (360, 9), (430, 13), (515, 18)):
        distance = distance_at(ground)
        left = -chance.randrange(3 * cell)
        while left < WIDTH:
            columns, floors = chance.randint(3, 6), chance.randint(4, 200 // cell)
            top = ground - floors * cell
            paint(
                left, top, columns * cell + cell // 2, floors * cell, chance.choice(WALLS), distance
            )
            for y in range(top + cell // 3, ground - cell // 2, cell):
                for x in range(left + cell // 2, left + columns * cell, cell):
                    paint(x, y, cell // 2, cell // 2, WINDOW, distance)
            left += (columns + chance.randint(1, cell // 2)) * cell
    return Image.frombytes("RGB", (WIDTH, HEIGHT), b"".join(rows))


def demonstrate() -> None:
    with tempfile.TemporaryDirectory() as folder:
        hazy, clear, both = (Path(folder, f"dehaze-sample{p}.png") for p in ("-hazy", "-clear", ""))
        town, sheet = hazy_town(), Image.new("RGB", (2 * WIDTH, HEIGHT))
        town.save(hazy)
        run_job(Request(Source(str(hazy)), clear))
        sheet.paste(town)
        sheet.paste(Image.open(clear), (WIDTH, 0))
        sheet.save(both)
        for picture in (hazy, clear, both):
            name = Path(picture.name)
            if not (name.is_file() and filecmp.cmp(name, picture, shallow=False)):
                name = free_name(name)
                name.write_bytes(picture.read_bytes())
    print(f"Before and after: {name}")
