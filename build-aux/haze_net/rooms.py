# SPDX-License-Identifier: LGPL-2.1-or-later
"""Rooms, of which the photographs have few. A bare wall is as pale and as smooth as fog."""

import random

from torch import Tensor, lerp
from torch.nn.functional import avg_pool2d

from .dice import Dice
from .pixels import power, resized
from .rule import luma, ramp


def slanted(dice: Dice) -> tuple[Tensor, Tensor]:
    """Each pixel's place across and down, seen a little askew."""
    slant = 0.04 + 0.4 * dice.uniform() ** 2
    return dice.x + dice.y * dice.normal(1) * slant, dice.y + dice.x * dice.normal(1) * slant


def box(dice: Dice, least: float, most: float) -> Tensor:
    """1 inside, with edges a pixel or two wide."""
    inside = [
        dice.uniform(least, most) - (place - dice.uniform(-1, 1)).abs() for place in slanted(dice)
    ]
    return (inside[0].minimum(inside[1]) * dice.uniform(25, 120)).clamp(0, 1)


def shelves(dice: Dice) -> Tensor:
    """Or legs, or frames."""
    waves = (random.choice(slanted(dice)) * dice.uniform(8, 40)).sin()
    return box(dice, 0.15, 0.5) * ramp(0.6, 0.8, waves)


def softened(dice: Dice, plane: Tensor) -> Tensor:
    return resized(avg_pool2d(plane, random.choice([6, 10, 16])), dice.size, "bilinear")


def wall(dice: Dice) -> Tensor:
    """Planes that meet in corners, with doors and folds."""
    light = dice.noise(3, 3, "bicubic") * dice.uniform(0.03, 0.22)
    for place in slanted(dice):
        away = place - dice.uniform(-1, 1)
        light = light + (away * 60).clamp(-1, 1) * dice.normal(0.08)
        light = light - dice.uniform(0, 0.2) / (1 + (away * dice.uniform(4, 30)) ** 2)
    for _ in range(2):
        light = light + box(dice, 0.05, 0.5) * dice.normal(0.15)
    rows, columns = random.sample([2, random.randint(20, 60)], 2)
    folds = dice.noise(rows, columns)
    light = light + folds * box(dice, 0.2, 0.7) * dice.chance(0.4) * dice.uniform(0, 0.3)
    return dice.uniform(0.45, 0.9) * dice.tint(0.05) * light.exp()


def washed_out(dice: Dice, scene: Tensor) -> Tensor:
    """As if all were pale cloth and plaster in soft light: only the shadows are left."""
    light = luma(scene) + 1e-3
    knee = light.mean((2, 3), keepdim=True) * dice.uniform(0.5, 1)
    pale = 1 - (-power(light / knee, dice.uniform(1.2, 2.2))).exp()
    colour = lerp(light, scene, 1 - pale * dice.uniform(0.3, 0.95)) / light
    return pale * colour * dice.uniform(0.65, 0.95)


def furnished(dice: Dice, ground: Tensor, things: Tensor) -> Tensor:
    """With parts of another photograph before it, many of them dark, and their shadows."""
    light = luma(things)
    outlines = (dice.noise(4, 5, "bicubic") + dice.uniform(-1, 0.5)) * 0.5
    stands = ramp(0.2, 0.5, outlines + 1 - light / light.mean((2, 3), keepdim=True))
    stands = stands * dice.chance(0.6)
    for _ in range(3):
        stands = stands.maximum(box(dice, 0.08, 0.5) * dice.chance(0.7))
    things = power(lerp(light, things, dice.uniform(0.2, 1)), dice.uniform(1, 1.7))
    seats = [box(dice, 0.04, 0.3) for _ in range(3)]
    for shape in [*seats, shelves(dice), shelves(dice)]:
        piece = shape * dice.chance(0.55)
        dark = dice.uniform(0.01, 0.1) * dice.tint(0.2) * (1 + light * dice.uniform(0, 3))
        things, stands = lerp(things, dark, piece), stands.maximum(piece)
    return lerp(ground * (1 - softened(dice, stands) * dice.uniform(0, 0.6)), things, stands)


def room(dice: Dice, bare: Tensor, things: Tensor) -> Tensor:
    """From a photograph of pale things and from any other, in the light of a lamp or a window."""
    is_walled = dice.chance(0.4)
    things = lerp(things, washed_out(dice, things), dice.chance(0.4))
    ground = lerp(bare, washed_out(dice, bare), dice.chance(0.3))
    ground = lerp(ground, wall(dice), is_walled * box(dice, 0.6, 2))
    inside = lerp(ground, furnished(dice, ground, things), dice.chance(0.5).maximum(is_walled))
    lamp = dice.uniform(0.6, 1.2) * (dice.noise(2, 3, "bicubic") * dice.uniform(0, 0.25)).exp()
    return (inside * lamp * dice.tint(dice.uniform() ** 2 * 0.2)).clamp(0, 1)
