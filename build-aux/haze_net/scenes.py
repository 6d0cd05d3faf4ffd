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
from .pixels import power, resized, window_mean
from .rule import luma


def framed(dice: Dice, planes: Tensor, freedom: Tensor, pale: Tensor) -> Tensor:
    """A part of each photograph. With no `freedom`, it is upright and nearly the whole.

    Where `pale` is 1, it may be mostly sky, or a texture with no shadows.
    """
    zoom = 1 - dice.uniform() ** 2 * (0.15 + 0.45 * freedom)
    zoom = zoom * (1 - dice.chance(0.05 + 0.07 * pale) * freedom * dice.uniform(0.3, 0.8))
    across, down = (zoom * (1 - dice.chance(0.3) * dice.uniform(0, 0.4) * freedom) for _ in "xy")
    # Past its edges the photograph is mirrored, which gives finer detail than it has.
    across = across * (1 + dice.chance(0.3) * freedom * dice.uniform(0, 0.9))
    skyward = dice.chance(0.12) * pale
    down = lerp(down, dice.uniform(0.4, 0.8), skyward)
    turned = dice.chance(0.05) * freedom
    x, y = dice.x * dice.sign(), dice.y
    tiled = dice.chance(0.06) * pale
    x, y = (
        lerp(v, (v * dice.uniform(4, 14)).sin().asin() * dice.uniform(0.05, 0.2), tiled)
        for v in (x, y)
    )
    places = [
        lerp(x, y, turned) * across + dice.uniform(-1, 1) * (1 - across),
        lerp(y, x, turned) * down + lerp(dice.uniform(-1, 1), -skyward, skyward) * (1 - down),
    ]
    grid = (1 - ((torch.cat(places, 1) + 1).remainder(4) - 2).abs()).permute(0, 2, 3, 1)
    parts = [
        grid_sample(part / 255, grid, mode, "border", align_corners=True)
        for part, mode in zip(planes.split(3, 1), ("bicubic", "bilinear"), strict=True)
    ]
    return torch.cat(parts, 1).clamp(0, 1)


def from_above(dice: Dice, planes: Tensor) -> Tensor:
    """Land as a drone sees it: the ground of each photograph many times over, receding upwards."""
    ground = planes[..., planes.shape[2] * 5 // 9 :, :]
    for axis in (2, 3, 2):
        ground = torch.cat([ground, ground.flip(axis)], axis)
    nothing = torch.zeros_like(dice.uniform())
    land = framed(dice, ground, nothing + 1, nothing)[:, :3]
    distance = ((dice.y + 1) * dice.uniform(-1.3, -0.1)).exp().expand_as(land[:, :1])
    return torch.cat([land, distance, 0 * distance], 1)


def joined(dice: Dice, upper: Tensor, lower: Tensor) -> Tensor:
    """Some pictures get another's ground, so that the net cannot learn the photographs by heart."""
    line = dice.y - dice.uniform(-0.4, 0.7) + dice.noise(1, 6) * dice.uniform(0, 0.25)
    return lerp(upper, lower, (line * dice.uniform(8, 60)).clamp(0, 1))


def sharpened(picture: Tensor, amount: Tensor) -> Tensor:
    return lerp(picture, window_mean(picture, 1), -amount)


def blurred(dice: Dice, picture: Tensor, side: int) -> Tensor:
    return resized(sharpened(avg_pool2d(picture, side), -dice.uniform()), dice.size, "bicubic")


def close_up(dice: Dice, picture: Tensor, distance: Tensor) -> Tensor:
    """With the distance out of focus, which is as smooth as mist."""
    is_far = ((distance - distance.mean((2, 3), keepdim=True) + dice.uniform(0, 0.2)) * 8).clamp(
        0, 1
    )
    return lerp(picture, blurred(dice, picture, random.choice([3, 5, 8])), is_far).clamp(0, 1)


def backlit(dice: Dice, picture: Tensor, sky: Tensor) -> Tensor:
    """With a sky that is nearly or wholly blown, over darker ground."""
    ground = power(picture, dice.uniform(1, 1.5)) * dice.uniform(0.6, 1)
    return lerp(
        ground,
        lerp(picture * dice.uniform(1, 1.4), torch.ones_like(picture), dice.uniform(0, 0.6)),
        sky,
    ).clamp(0, 1)


def graded(dice: Dice, picture: Tensor, freedom: Tensor, pale: Tensor) -> Tensor:
    """Another camera's look. Where `pale` is 1, also high keys and a film's raised blacks."""
    picture = sharpened(picture, dice.uniform(-0.3, 0.7) - dice.chance(0.12) * dice.uniform(0, 0.7))
    picture = lerp(
        picture,
        picture.roll(random.choice([1, 2]), 1),
        dice.chance(0.12) * freedom * dice.uniform(0.3, 1),
    )
    picture = lerp(luma(picture), picture, dice.uniform(0.5, 1.2) * dice.chance(0.98))
    high_key = pale * dice.chance(0.15) * dice.uniform(0, 0.5)
    low_key = dice.chance(0.3) * dice.uniform(0, 0.4)
    picture = power(
        picture.clamp(1e-4, 1), (dice.normal(0.12) + freedom * (low_key - high_key)).exp()
    )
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


def surface(dice: Dice) -> Tensor:
    """A wall, a cloth or a sign that fills the picture, in soft light."""
    grain = dice.noise(random.randint(20, 160), random.randint(20, 240)) * dice.uniform(0.3, 1) ** 2
    slant = (
        dice.y * dice.normal(25) + dice.x * dice.normal(15) + dice.noise(3, 3) * dice.uniform(0, 3)
    )
    joints = (slant.sin() - dice.uniform(0.5, 1.2)).relu() * dice.uniform(-3, 3)
    light = dice.noise(2, 3, "bicubic") * dice.uniform(0.02, 0.15)
    ground = dice.uniform(0.35, 0.85) * dice.tint(dice.uniform() ** 2 * 0.4)
    ground = ground * (0.2 * grain + 0.3 * joints + light).exp()
    words = printed(dice, dice.uniform(-1, 1), dice.uniform(0.04, 0.3)) * (dice.noise(4, 3) > 0.3)
    return (ground * (1 - words * dice.chance(0.4) * dice.uniform(0.4, 0.9))).clamp(0, 1)


def test_card(dice: Dice, picture: Tensor) -> Tensor:
    """Blocks of strong colour, on which a veil is plain to see."""
    blocks = dice.noise(random.choice([1, 2, 6, 12]), random.randint(5, 16), "nearest", 3)
    blocks = (blocks * dice.uniform(0.5, 2.5) ** 3 + 0.2).clamp(0, 1)
    blocks = blocks * (1 - torch.rand_like(blocks[:, :1]) * dice.uniform(-0.5, 0.6).relu())
    return lerp(blocks, picture, (dice.noise(6, 8, "nearest") > dice.uniform(0.5, 2)).float())


def deck(dice: Dice, below: Tensor, beneath: Tensor) -> Tensor:
    """A dashboard's top or a bonnet: it mirrors the sky, has seams, and ends in shadow."""
    light = dice.uniform(0.2, 0.55) * (dice.noise(2, 3, "bicubic") * dice.uniform(0.05, 0.3)).exp()
    light = light * (below.relu() * dice.uniform(-1.5, 0.2)).exp()
    for reach in (0.05, 0.12, 0.4, 0.7):
        bend = (dice.normal(0.3) * dice.x + dice.normal(0.3) * dice.x**2) * reach
        away = (below - dice.uniform(0, reach) + bend) / dice.uniform(0.006, 0.012 + 0.04 * reach)
        light = light * (1 - dice.uniform(-0.5, 1.6).clamp(-0.4, 0.95) * (-(away**2)).exp())
    edge = below - dice.uniform(0.15, 0.9) + dice.noise(1, 3, "bicubic") * dice.uniform(0, 0.25)
    dials = (dice.noise(50, 70) - 1.2).relu() * (dice.noise(5, 6) - 0.8).clamp(0, 1)
    shadow = beneath * dice.uniform() ** 2 + dials * dice.uniform(-0.5, 1).relu() * dice.tint(0.4)
    return lerp(light, shadow, (edge * dice.uniform(3, 60)).clamp(0, 1))


def dashboard(dice: Dice, scene: Tensor, below: Tensor) -> Tensor:
    """Something near, and so free of haze. `below` is each pixel's distance from its rim."""
    plain = dice.uniform(0.03, 0.15) * (dice.noise(6, 12) * dice.uniform(0, 0.5)).exp()
    curve = dice.y * dice.uniform(2, 8) + dice.noise(3, 3, "bicubic") * dice.uniform(0, 1.2)
    ledges = power(
        ((curve + (curve * dice.uniform(1, 4)).sin()) / 3).remainder(1), dice.uniform(0.3, 1.8)
    )
    ledges = ledges * dice.uniform(0.2, 0.65) * (0.7 + 0.4 * dice.noise(3, 4)).clamp(0, 1)
    things = lerp(scene, blurred(dice, scene, 8), dice.uniform(-0.5, 1).relu()).roll(1, 0)
    things = lerp(luma(things), things, dice.uniform() ** 2).clamp(0, 1) ** 2
    shapes = lerp(ledges, things * dice.uniform(0.1, 0.6), dice.uniform(-0.6, 1.2).clamp(0, 1))
    shading = lerp(plain, shapes + dice.uniform() ** 2 * 0.05, dice.uniform(-0.5, 3.5).clamp(0, 1))
    shading = lerp(shading, deck(dice, below, shading), dice.chance(0.5))
    glints = (dice.noise(30, 40) - 2.2).relu() * dice.noise(3, 3).relu() * dice.chance(0.3)
    grain = torch.randn_like(glints) * dice.uniform() ** 2 * 0.01
    return (shading * dice.tint(0.08, -0.04) + glints + grain).clamp(0, 1)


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
        half_width = lerp(dice.uniform(0.1, 1.2).clamp(max=0.95), dice.uniform(0.04, 0.2), is_logo)
        half_height = lerp(dice.uniform(0.025, 0.11), dice.uniform(0.05, 0.22), is_logo)
        middle = dice.sign() * (1 - dice.uniform() ** 2 * 0.8) * (1 - half_height)
        box = ((dice.x - dice.uniform(-1, 1) * (1 - half_width)).abs() < half_width) * dice.chance(
            0.65
        )
        box = box * ((dice.y - middle).abs() < half_height)
        is_filled = dice.chance(0.45 + 0.45 * is_logo)
        opacity = dice.uniform(0.4, 3).clamp(max=1)
        picture = lerp(picture, paint(), box * is_filled * opacity)
        ink = printed(dice, middle, half_height * dice.uniform(0.5, 1.6).clamp(max=1))
        picture = lerp(picture, paint(), box * ink * (1 - is_filled * dice.chance(0.6)))
    # What is transparent reaches the net as black.
    corner = dice.x * dice.normal(1) + dice.y * dice.normal(1) > dice.uniform(0.9, 1.6)
    return picture * (1 - corner * dice.chance(0.05))
