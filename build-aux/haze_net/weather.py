# SPDX-License-Identifier: LGPL-2.1-or-later
"""Haze of many kinds, laid over clear scenes."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, lerp
from torch.nn.functional import avg_pool2d

from .dice import Dice, sometimes
from .pixels import power, resized
from .rule import luma


@dataclass(frozen=True)
class Scenes:
    picture: Tensor
    distance: Tensor
    sky: Tensor
    is_night: Tensor
    is_country: Tensor
    is_indoors: Tensor
    is_aerial: Tensor


@dataclass(frozen=True)
class Hazed:
    picture: Tensor
    wanted: Tensor  # the scene, with the haze that is too thick to take out
    transmission: Tensor  # from the one to the other
    is_even: Tensor  # a gray veil, on a picture whose exposure it did not change
    is_subtle: Tensor  # it lies beside deep shadows: mist, or haze at night or from above
    level: Tensor  # the root mean square of the veil, with little weight on the sky


def mean(values: Tensor) -> Tensor:
    return values.mean((1, 2, 3), keepdim=True)


def deepened(dice: Dice, picture: Tensor) -> Tensor:
    """With truer blacks. A photograph's own faint haze would teach the net to leave some."""
    darkest = avg_pool2d(picture.amin(1, keepdim=True), 4).amin((2, 3), keepdim=True)
    black = darkest.clamp(0, 0.15) * dice.uniform()
    return ((picture - black) / (1 - black)).clamp(0, 1)


def optical_depth(dice: Dice, distance: Tensor, sky: Tensor, is_even: Tensor) -> Tensor:
    """About 1 in the mean: a far view, a room, a flat veil or drifting smoke."""
    blurred = resized(avg_pool2d(distance, 8), dice.size, "bilinear")
    distance = lerp(distance, blurred, dice.uniform(0, 1.5).clamp(max=1))
    view = dice.uniform() ** 2 * 0.5 + power(distance.clamp(min=1e-3), dice.uniform(1, 3))
    view = view / (mean(view * (1 - sky)) / (mean(1 - sky) + 0.01) + 0.02).clamp(
        min=0.4 * mean(view)
    )
    view = view + sky * dice.uniform(0.5, 5) * dice.chance(0.85 - 0.6 * is_even)
    room = 1 + ((distance + 0.1) / mean(distance + 0.1) - 1) * dice.uniform(-0.3, 0.8)
    room = room.clamp(min=0.2) * (dice.x * dice.normal(0.15) + dice.y * dice.normal(0.2)).exp()
    depth = lerp(room, view, dice.chance(0.3 + 0.45 * (mean(sky) > 0.06)))
    drift = dice.noise(3, 4, "bicubic") + 0.5 * dice.noise(7, 10, "bicubic")
    # A program's guess of the distances is flatter than they are.
    depth = lerp(depth, torch.ones_like(depth), is_even * dice.chance(0.7) * dice.uniform(0.4, 0.9))
    # Haze that lies low leaves the sky blue.
    depth = depth * (1 - sky * dice.chance(0.1 + 0.25 * is_even) * dice.uniform(0.3, 0.95))
    depth = depth * (drift * (dice.uniform(0, 0.2) + dice.chance(0.1) * dice.uniform(0, 0.4))).exp()
    return lerp(depth, torch.ones_like(depth), dice.chance(0.06))


def mist(dice: Dice, scene: Tensor, distance: Tensor) -> Tensor:
    """The optical depth of a bank or a lane of mist, behind clear ground, trunks and leaves."""
    across = (dice.x - dice.uniform(-0.5, 0.5)) / dice.uniform(0.4, 1.6)
    down = (dice.y - dice.uniform(-0.7, 0.2)) / dice.uniform(0.6, 1.4)
    far = (-(across**2 + down**2).sqrt() * dice.uniform(1.5, 3)).exp()
    far = far * (0.5 + distance) * (dice.noise(6, 9, "bicubic") * dice.uniform(0, 0.35)).exp()
    leaves = (
        dice.noise(5, 7, "bicubic") + dice.noise(20, 30) + dice.noise(60, 90) * dice.uniform(0, 1.5)
    )
    shapes = lerp(leaves, 1.5 * dice.noise(2, 30), dice.chance(0.3)) + 4 * (
        mean(scene) - luma(scene)
    )
    is_near = ((shapes - 8 * far - dice.uniform(-0.7, 2)) * 3).clamp(0, 1)
    return (far * dice.uniform(1.5, 7) + dice.uniform(0, 0.15)) * (
        1 - is_near * dice.uniform(0.6, 1)
    )


def airlight(dice: Dice, scene: Tensor, is_even: Tensor, is_night: Tensor) -> Tensor:
    """An even gray; or tinted, and brighter towards the light; or the glow of lamps."""
    level = lerp(dice.uniform(0.79, 1), dice.uniform(0.45, 0.85), dice.chance(0.6) * (1 - is_even))
    own = scene.mean((2, 3), keepdim=True) + 0.1
    tint = dice.tint(0.06 + 0.1 * dice.chance(0.2), -0.01)
    tint = tint * (own / luma(own)) ** (dice.chance(0.5) * dice.uniform())
    glow = dice.noise(2, 3, "bicubic") * dice.uniform(0, 0.16) - dice.y * dice.uniform(0, 0.12)
    day = level * ((tint.log() + glow) * (1 - is_even)).exp()
    night = dice.uniform(0.07, 0.28)
    for _ in range(2):
        away = 2 * (dice.x - dice.uniform(-1, 1)) ** 2 + (dice.y - dice.uniform(-1, 0.3)) ** 2
        night = night + dice.uniform() ** 2 * 0.9 / (1 + away * dice.uniform(3, 40))
    return lerp(day, night * dice.tint(0.4, 0.15), is_night).clamp(0.02, 1)


def hazed(dice: Dice, clear: Scenes, is_hazy: Tensor) -> Hazed:
    scene, distance, sky, is_aerial = clear.picture, clear.distance, clear.sky, clear.is_aerial
    is_even = dice.chance((0.3 + 0.3 * (mean(sky) > 0.06)) * (1 - 0.3 * clear.is_night))
    is_even = is_even * (1 - is_aerial)
    is_night = clear.is_night * (1 - is_even)
    # A veil that a program lays on leaves the air that was there.
    aired = lerp(scene, dice.uniform(0.7, 0.9), (0.3 + distance) * dice.uniform(-0.03, 0.1).relu())
    scene = lerp(scene, lerp(deepened(dice, scene), aired, is_even), is_hazy)
    # Real haze mixes light; a veil that a program lays on mixes the coded values.
    gamma = 1 + 1.2 * dice.chance(0.5) * (1 - is_even)
    density = dice.uniform(math.log(0.17), math.log(2.2)).exp()
    density = lerp(density, dice.uniform(0.2, 0.9), is_even * dice.chance(0.5))
    density = lerp(density, dice.uniform(0, 0.25), dice.chance(0.08)) * is_hazy / gamma**0.6
    depth = optical_depth(dice, distance, sky, is_even) * density
    depth = lerp(depth, distance / mean(distance + 1e-3) * density * 0.7, is_aerial)
    is_misty = sometimes(0.6) * clear.is_country * (1 - is_even)
    if is_misty.any():
        depth = lerp(depth, mist(dice, scene, distance) * is_hazy / gamma**0.6, is_misty)
    scattering = dice.tint(0, -0.2) ** (
        dice.chance(0.3 + is_aerial) * dice.uniform() * (1 - is_even)
    )
    through = (-depth * scattering).exp()
    # A far sky has nothing behind it but noise.
    undone = lerp(power(through**3 + 0.006 * (1 - through**3), 1 / 3), through.clamp(min=0.5), sky)

    air = airlight(dice, scene, is_even, is_night) * dice.tint(0, -0.25) ** (
        is_aerial * dice.uniform()
    )
    light, air = power(scene.clamp(min=1e-4), gamma), power(air.clamp(max=1), gamma)
    picture, wanted = (power(lerp(air, light, t), 1 / gamma) for t in (through, through / undone))
    # A camera that meters the haze exposes less.
    metered = ((mean(scene) * dice.uniform(1, 1.3) + 0.05) / mean(picture)).clamp(0.6, 1)
    metered = metered ** (dice.chance(0.65) * (1 - is_even))

    def veil(t: Tensor) -> Tensor:
        """In coded values, over a shadow."""
        shadow = 0.3
        return (power(1 - t.mean(1, keepdim=True) * (1 - shadow**gamma), 1 / gamma) - shadow) / (
            1 - shadow
        )

    counted = 1 - 0.85 * sky
    level = is_hazy * (mean(counted * veil(through) ** 2) / mean(counted)).sqrt()
    is_subtle = (is_misty + is_night + is_aerial).clamp(max=1)
    return Hazed(
        picture * metered, wanted * metered**0.25, 1 - veil(undone), is_even, is_subtle, level
    )
