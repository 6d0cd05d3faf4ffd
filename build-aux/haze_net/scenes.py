# SPDX-License-Identifier: LGPL-2.1-or-later
"""Clear pictures as cameras and programs make them, and the graphics that are laid over them."""

import random
import string
from functools import cache

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor, lerp
from torch.nn.functional import avg_pool2d, grid_sample

from .dice import Dice
from .rule import luma


def framed(dice: Dice, planes: Tensor, freedom: Tensor, pale: Tensor) -> Tensor:
    """A part of each photograph. With no `freedom`, it is upright and nearly the whole.

    Where `pale` is 1, it may be mostly sky, or a texture with no shadows.
    """
    zoom = 1 - dice.uniform() ** 2 * (0.15 + 0.45 * freedom)
    zoom = zoom * (1 - dice.chance(0.08) * freedom * dice.uniform(0.3, 0.7))
    across, down = (zoom * (1 - dice.chance(0.3) * dice.uniform(0, 0.4) * freedom) for _ in "xy")
    # Past its edges the photograph is mirrored, which gives finer detail than it has.
    across = across * (1 + dice.chance(0.3) * freedom * dice.uniform(0, 0.9))
    skyward = dice.chance(0.12) * pale
    down = lerp(down, dice.uniform(0.4, 0.8), skyward)
    turned = dice.chance(0.1) * freedom
    x, y = dice.x * dice.sign(), dice.y * (1 - 2 * dice.chance(0.03) * freedom)
    tiled = dice.chance(0.06) * pale
    x, y = (
        lerp(v, (v * dice.uniform(4, 14)).sin().asin() * dice.uniform(0.05, 0.2), tiled)
        for v in (x, y)
    )
    places = [
        lerp(x, y, turned) * across + dice.uniform(-1, 1) * (1 - across),
        lerp(y, x, turned) * down + lerp(dice.uniform(-1, 1), -skyward, skyward) * (1 - down),
    ]
    grid = torch.cat(places, 1).permute(0, 2, 3, 1)
    return grid_sample(planes / 255, grid, "bicubic", "reflection", align_corners=True).clamp(0, 1)


def joined(dice: Dice, upper: Tensor, lower: Tensor, freedom: Tensor) -> Tensor:
    """Some pictures get another's ground, so that the net cannot learn the photographs by heart."""
    line = dice.y - dice.uniform(-0.4, 0.7) + dice.noise(1, 6) * dice.uniform(0, 0.25)
    return lerp(
        upper, lower, (line * dice.uniform(8, 60)).clamp(0, 1) * dice.chance(0.35) * freedom
    )


def deepened(dice: Dice, picture: Tensor) -> Tensor:
    """With truer blacks. A photograph's own faint haze would teach the net to leave some."""
    darkest = avg_pool2d(picture.amin(1, keepdim=True), 4).amin((2, 3), keepdim=True)
    black = darkest.clamp(0, 0.15) * dice.uniform()
    return ((picture - black) / (1 - black)).clamp(0, 1)


def sharpened(picture: Tensor, amount: Tensor) -> Tensor:
    return lerp(picture, avg_pool2d(picture, 3, 1, 1, count_include_pad=False), -amount)


def graded(dice: Dice, picture: Tensor, freedom: Tensor, pale: Tensor) -> Tensor:
    """Another camera's look. Where `pale` is 1, also high keys and a film's raised blacks."""
    picture = sharpened(picture, dice.uniform(-0.3, 0.7) - dice.chance(0.12) * dice.uniform(0, 0.7))
    picture = lerp(
        picture,
        picture.roll(random.choice([1, 2]), 1),
        dice.chance(0.12) * freedom * dice.uniform(0.3, 1),
    )
    picture = lerp(luma(picture), picture, dice.uniform(0.55, 1.2) * dice.chance(0.96))
    high_key = pale * dice.chance(0.15) * dice.uniform(0, 0.5)
    low_key = dice.chance(0.3) * dice.uniform(0, 0.4)
    picture = picture.clamp(1e-4, 1) ** (dice.normal(0.12) + freedom * (low_key - high_key)).exp()
    film = pale * dice.chance(0.17) * dice.uniform(0.02, 0.1) * dice.tint(0.3)
    picture = lerp(
        picture, torch.ones_like(picture), dice.uniform() ** 2 * (0.02 + 0.03 * pale) + film
    )
    exposure = (dice.normal(0.08) + dice.chance(0.12) * dice.uniform(0, 0.35)).exp()
    return (picture * exposure * dice.tint(0.04 + 0.08 * dice.chance(0.15))).clamp(0, 1)


def artwork(dice: Dice, picture: Tensor) -> Tensor:
    """Screens, cartoons, gradients and things on a plain ground: pale, but with no air in them."""
    ground = lerp(dice.uniform(channels=3), dice.uniform(0.6, 1), dice.uniform(0, 1.4).clamp(max=1))
    shaded = ground + dice.noise(2, 3, channels=3) * 0.03 * dice.chance(0.5)
    shaded = shaded + dice.noise(3, 3) * dice.uniform(0, 0.1) * dice.chance(0.5)
    panels = shaded + dice.noise(4, 5, "nearest") * dice.uniform(0, 0.2)
    lines = ((dice.y * dice.uniform(30, 100)).sin() > 0.2) * (dice.noise(5, 6) > 0.3)
    screen = panels * (1 - lines * torch.rand_like(panels[:, :1]) * dice.uniform(0.3, 1))
    cartoon = (sharpened(picture, -dice.uniform(1, 1)) * 4).round() / 4
    outline = (dice.noise(4, 5, "bicubic") - dice.uniform(0, 1.2)) * 20
    on_ground = lerp(shaded, lerp(picture, cartoon, dice.chance(0.3)), outline.clamp(0, 1))
    drawn = lerp(lerp(screen, cartoon, dice.chance(0.2)), on_ground, dice.chance(0.5))
    waves = dice.noise(3, 4, "bicubic") * dice.uniform(0.5, 3)
    waves = lerp(waves, waves.floor(), dice.uniform(0.3, 2).clamp(max=1))
    abstract = shaded + waves * (dice.normal(0.06, 3) + dice.normal(0.05))
    return lerp(lerp(drawn, abstract, dice.chance(0.2)), shaded, dice.chance(0.1)).clamp(0, 1)


def dashboard(dice: Dice) -> Tensor:
    """Where something near, and so free of haze, fills the bottom of some pictures."""
    rim = dice.uniform(0, 0.8) + dice.normal(0.12) * dice.x**2 + dice.normal(0.06) * dice.x
    return dice.chance(0.1) * ((dice.y - rim) * 30).clamp(0, 1)


@cache
def lines_of_print(device: str) -> Tensor:
    """Each is 32 times as wide as it is high."""
    lines = []
    for i in range(96):
        line, letters = Image.new("L", (1536, 48)), string.ascii_letters + string.digits + " " * 12
        text = "".join(random.choices(letters, k=90))
        font = ImageFont.load_default(40)
        ImageDraw.Draw(line).text((0, 0), text, 255, font, stroke_width=i % 4, stroke_fill=255)
        lines.append(np.array(line.reduce(4)))
    return torch.from_numpy(np.stack(lines)).to(device)[:, None] / 255


def printed(dice: Dice, middle: Tensor, half_height: Tensor) -> Tensor:
    lines = lines_of_print(dice.device)
    down = (dice.y - middle) / half_height
    across = dice.x * dice.size[1] / dice.size[0] / (32 * half_height)
    places = torch.cat(torch.broadcast_tensors(across, down), 1).permute(0, 2, 3, 1)
    chosen = lines[dice.pick(torch.arange(len(lines), device=dice.device))]
    return grid_sample(chosen, places, padding_mode="reflection", align_corners=False)


def with_graphics(dice: Dice, picture: Tensor) -> Tensor:
    """Captions, logos and banners, of any colour, on most pictures."""

    def paint() -> Tensor:
        gray = dice.uniform(-0.8, 1.5).clamp(0, 1)
        return lerp(dice.uniform(-1, 2, 3).clamp(0, 1), gray, dice.uniform(-1, 2).clamp(0, 1))

    for _ in range(2):
        is_logo = dice.chance(0.35)
        half_width = lerp(dice.uniform(0.1, 0.9), dice.uniform(0.04, 0.2), is_logo)
        half_height = lerp(dice.uniform(0.025, 0.11), dice.uniform(0.05, 0.22), is_logo)
        middle = dice.sign() * (1 - dice.uniform() ** 2 * 0.8) * (1 - half_height)
        box = ((dice.x - dice.uniform(-1, 1) * (1 - half_width)).abs() < half_width) * dice.chance(
            0.65
        )
        box = box * ((dice.y - middle).abs() < half_height)
        is_filled = dice.chance(0.3 + 0.6 * is_logo)
        opacity = dice.uniform(0.4, 3).clamp(max=1)
        picture = lerp(picture, paint(), box * is_filled * opacity)
        ink = printed(dice, middle, half_height * dice.uniform(0.5, 1.6).clamp(max=1))
        picture = lerp(picture, paint(), box * ink * (1 - is_filled * dice.chance(0.6)))
    # What is transparent reaches the net as black.
    corner = dice.x * dice.normal(1) + dice.y * dice.normal(1) > dice.uniform(0.9, 1.6)
    return picture * (1 - corner * dice.chance(0.05))
