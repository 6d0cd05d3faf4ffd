# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the net learns from: each scene in three views, and some pixels to judge its answer by."""

import random

import torch
from torch import Tensor, lerp
from torch.nn.functional import avg_pool2d, interpolate

from . import rule, scenes
from .dice import Dice
from .photographs import Photographs
from .weather import hazed

# In blocks: those of wide, square and upright footage, and of small pictures.
SIZES = [(176, 256)] * 3 + [(180, 320), (168, 240), (200, 300), (320, 180), (120, 160), (48, 72)]
JUDGED_PIXELS = 16, 24
REAL_SHARE, CLEAR_SHARE = 0.02, 0.4

Examples = dict[str, Tensor]


def judged(planes: Tensor) -> Tensor:
    return interpolate(planes, JUDGED_PIXELS, mode="nearest-exact").flatten(2).mT


def recorded(dice: Dice, picture: Tensor) -> Tensor:
    """With a sensor's noise and a codec's blotches, in steps of one code or, averaged, finer."""
    noise = torch.randn_like(picture[:, :1]) * dice.uniform() ** 3 * 0.008
    blotches = dice.noise(20, 30, channels=3) * dice.uniform() ** 2 * 0.005
    steps = 255 + 765 * dice.chance(0.6)
    return ((picture + (noise + blotches) * dice.chance(0.8)).clamp(0, 1) * steps).round() / steps


def trimmed(picture: Tensor) -> Tensor:
    """By a few pixels, or by what a bar would hide."""
    height, width = picture.shape[2:]
    top, bottom = (random.randint(0, height // 7 if random.random() < 0.25 else 2) for _ in "tb")
    left, right = (random.randint(0, width // 10 if random.random() < 0.1 else 2) for _ in "lr")
    return picture[..., top : height - bottom, left : width - right]


def blank(picture: Tensor, wanted: Tensor) -> Tensor:
    """Where clearing would bring out nothing but noise."""
    light = rule.luma(wanted)
    detail = avg_pool2d(
        (light - avg_pool2d(light, 5, 1, 2, count_include_pad=False)).abs(), 5, 1, 2
    )
    return rule.ramp(0.006, 0.002, detail) * rule.ramp(
        0.12, 0.04, (light - rule.luma(picture)).abs()
    )


def batch(photographs: Photographs, count: int) -> Examples:
    dice = Dice(count, *random.choice(SIZES), photographs.planes.device)
    kind = dice.uniform()
    is_real, is_hazed = (kind < REAL_SHARE).float(), (kind > REAL_SHARE + CLEAR_SHARE).float()
    is_clear, freedom = 1 - is_real - is_hazed, 1 - is_real
    chosen = torch.where(
        is_real.flatten() > 0, dice.pick(photographs.hazy), dice.pick(photographs.clear)
    )
    upper, lower = (
        scenes.framed(dice, photographs.planes[indices], freedom, is_clear)
        for indices in (chosen, dice.pick(photographs.clear))
    )
    scene, distance, sky = scenes.joined(dice, upper, lower, freedom).split([3, 1, 1], 1)
    scene = scenes.graded(dice, scene, freedom, is_clear)
    scene = lerp(scene, scenes.deepened(dice, scene), is_hazed)
    scene = lerp(scene, scenes.artwork(dice, scene), dice.chance(0.14) * is_clear)
    is_night = dice.chance(0.1) * freedom
    scene = lerp(scene, scene ** dice.uniform(1.3, 3) * dice.uniform(0.5, 1.2), is_night).clamp(
        0, 1
    )
    weather = hazed(
        dice, scene, distance, sky, is_hazed, is_night, photographs.is_country[chosen].view_as(kind)
    )

    near = scenes.dashboard(dice)
    inside = scenes.sharpened(scene, -dice.uniform()).roll(1, 0) * dice.uniform(
        0.1, 0.5
    ) + dice.uniform(0, 0.08)
    dusk = 1 - dice.chance(0.15) * dice.uniform(0, 0.8) * (1 - is_night)
    lens = dusk * (1 - dice.uniform(-0.1, 0.1).relu() * (dice.x**2 + dice.y**2))
    picture, wanted = (lerp(p, inside, near) * lens for p in (weather.picture, weather.wanted))

    # The second view must get the same answer, and the third, a little more veiled, a near one.
    moved = interpolate(trimmed(picture), dice.size, mode="bicubic")
    moved = scenes.sharpened(moved, dice.uniform(-0.2, 0.4)) * dice.normal(0.02).exp()
    first = recorded(dice, picture)
    added_veil = dice.uniform(0.005, 0.05)
    views = [
        first,
        scenes.with_graphics(dice, recorded(dice, moved)),
        lerp(first, dice.uniform(0.75, 0.95) * dusk, added_veil),
    ]
    grids = [rule.grid_of(view) for view in views]
    pixels = judged(picture)
    before = rule.luma(pixels, -1).mean(1, keepdim=True)
    examples = {
        "features": torch.stack([rule.features(grid) for grid in grids], 1),
        "airlight": torch.stack([grid.airlight.flatten(1) for grid in grids], 1),
        "pixels": pixels,
        "veils": judged(rule.refined_veils(grids[0])),
        "wanted": lerp(
            rule.lifted(judged(wanted), before, 0), judged(wanted), weather.is_even[:, 0]
        ).clamp(0, 1),
        "blank": judged(blank(picture, wanted)),
        "transmission": judged(lerp(weather.transmission, torch.ones_like(near), near)),
        "level": weather.level.flatten(),
        "added_veil": added_veil.flatten(),
        "is_real": is_real.flatten(),
        "is_clear": is_clear.flatten(),
    }
    return {name: values.half() for name, values in examples.items()}


def make(photographs: Photographs, count: int, at_once: int) -> Examples:
    examples: Examples = {}
    for start in range(0, count, at_once):
        for name, values in batch(photographs, min(at_once, count - start)).items():
            if name not in examples:
                examples[name] = values.new_empty(count, *values.shape[1:])
            examples[name][start : start + at_once] = values
    return examples
